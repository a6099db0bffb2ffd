// Package action does what Helm's library does for Flux: install, upgrade, test, roll back and uninstall a release.
//
// Helm blocks while it waits for hooks and workloads. Here an action is a list of steps, kept as plain data in a
// [Progress]. [Helm.Run] carries out steps until one has to wait, and is called again when the wait is over.
package action

import (
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	release "helm.sh/helm/v4/pkg/release/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// Kind names an action.
type Kind string

// The actions.
const (
	Install   Kind = "install"
	Upgrade   Kind = "upgrade"
	Test      Kind = "test"
	Rollback  Kind = "rollback"
	Uninstall Kind = "uninstall"
)

// Helm runs actions for one HelmRelease, whose spec has their options.
type Helm struct {
	Object  *helmv2.HelmRelease
	Client  target.Client
	Storage storage.Storage
	Chart   Chart
	Checker health.Checker
	Now     time.Time
}

// Chart renders a HelmRelease's chart with its values. Its methods may release the world lock.
type Chart interface {
	CRDs() ([]helm.Document, error)
	Render(Revision) (helm.Rendered, error)
}

// Revision is what a chart is rendered for.
type Revision struct {
	Version   int
	IsUpgrade bool
	// Reuse is set if the values of the current release are preserved.
	Reuse *helm.StoredValues
}

// Progress is the state of an action.
type Progress struct {
	Kind  Kind      `json:"kind"`
	Began time.Time `json:"began"`
	// Steps are those that remain. The first is the one that waits.
	Steps []step `json:"steps,omitempty"`

	// Version is the revision that the action has created, or that it tests or uninstalls. It is 0 until then.
	Version  int      `json:"version,omitempty"`
	Replaces replaced `json:"replaces,omitzero"`
	// RollbackTo is the revision that a rollback restores.
	RollbackTo int  `json:"rollbackTo,omitempty"`
	ServerSide bool `json:"serverSide,omitempty"`
	// Adopts is true if some objects of an install exist already.
	Adopts bool `json:"adopts,omitempty"`
	// Deleted is true once an uninstall has deleted the objects.
	Deleted bool `json:"deleted,omitempty"`
	// Created has the objects that cleanupOnFail would delete.
	Created  []apiserver.Ref `json:"created,omitempty"`
	HookRuns []hookRun       `json:"hookRuns,omitempty"`

	// Written has each revision that the action has written or deleted, as it last was.
	Written []helmv2.Snapshot `json:"written,omitempty"`
	// Inventory lists the objects of the revision that the action has created.
	Inventory *helmv2.ResourceInventory `json:"inventory,omitempty"`
	// Failures has the reason that the action failed, and any later ones.
	Failures []Failure `json:"failures,omitempty"`
}

// replaced is the revision whose objects an upgrade or a rollback replaces. The history limit may remove it from the
// storage before that is done.
type replaced struct {
	Version int `json:"version"`
	// Manifest is dropped once the objects have been replaced.
	Manifest   string `json:"manifest,omitempty"`
	ServerSide bool   `json:"serverSide,omitempty"`
}

// step is one thing that an action does. Its operation says which of the other fields are set.
type step struct {
	Operation operation `json:"operation"`
	// Event is set in every step that belongs to hooks. Hook is an index into the release's hooks.
	Event release.HookEvent `json:"event,omitempty"`
	Hook  int               `json:"hook,omitempty"`
	// Optional means that the action goes on if the step fails.
	Optional bool        `json:"optional,omitempty"`
	Wait     health.Wait `json:"wait,omitzero"`
}

type operation string

const (
	applyCRDs     operation = "applyCRDs"
	awaitCRDs     operation = "awaitCRDs"
	begin         operation = "begin"
	planHooks     operation = "planHooks"
	createHook    operation = "createHook"
	awaitHook     operation = "awaitHook"
	deleteHook    operation = "deleteHook"
	applyObjects  operation = "applyObjects"
	awaitObjects  operation = "awaitObjects"
	deleteObjects operation = "deleteObjects"
	awaitDeletion operation = "awaitDeletion"
	// conclude is always the last step, and also runs after a failure.
	conclude operation = "conclude"
)

func hooksOf(event release.HookEvent) step { return step{Operation: planHooks, Event: event} }

// plans has the steps with which each action starts. A step may add others after itself, such as a wait.
var plans = map[Kind][]step{
	Install:   {{Operation: applyCRDs}, {Operation: begin}, hooksOf(release.HookPreInstall), {Operation: applyObjects}, hooksOf(release.HookPostInstall)},
	Upgrade:   {{Operation: applyCRDs}, {Operation: begin}, hooksOf(release.HookPreUpgrade), {Operation: applyObjects}, hooksOf(release.HookPostUpgrade)},
	Rollback:  {{Operation: begin}, hooksOf(release.HookPreRollback), {Operation: applyObjects}, hooksOf(release.HookPostRollback)},
	Uninstall: {{Operation: begin}, hooksOf(release.HookPreDelete), {Operation: deleteObjects}, hooksOf(release.HookPostDelete)},
	Test:      {{Operation: begin}, hooksOf(release.HookTest)},
}

// Start returns an action that has done nothing yet. Set RollbackTo for a rollback.
func Start(kind Kind, now time.Time) Progress {
	return Progress{Kind: kind, Began: now, Steps: append(slices.Clone(plans[kind]), step{Operation: conclude})}
}

// Done reports whether the action has ended.
func (p Progress) Done() bool { return len(p.Steps) == 0 }

// Failure returns why the action failed, or nil.
func (p Progress) Failure() *Failure {
	if len(p.Failures) == 0 {
		return nil
	}
	return &p.Failures[0]
}

// Pending returns the objects that the action is waiting for, and the time at which it gives up.
func (p Progress) Pending() ([]health.Result, time.Time) {
	if p.Done() {
		return nil, time.Time{}
	}
	return p.Steps[0].Wait.Pending, p.Steps[0].Wait.Deadline
}

// run is one call of [Helm.Run].
type run struct {
	Helm
	Progress
	options options
	// current caches the revision named by Version.
	current *storage.Release
	// delay is set by a step that has to wait.
	delay time.Duration
}

// Run continues an action. Unless the result is done, call Run with it again after the delay.
func (h Helm) Run(progress Progress) (Progress, time.Duration) {
	r := &run{Helm: h, Progress: progress, options: optionsOf(progress.Kind, h.Object)}
	r.Created, r.HookRuns, r.Written, r.Failures = slices.Clone(r.Created), slices.Clone(r.HookRuns), slices.Clone(r.Written), slices.Clone(r.Failures)
	for !r.Done() && r.delay == 0 {
		next := r.Steps[0]
		r.Steps = r.Steps[1:]
		if err := r.do(next); err != nil && !next.Optional {
			r.fail(next, err)
		}
	}
	return r.Progress, r.delay
}

func (r *run) do(s step) error {
	switch s.Operation {
	case applyCRDs:
		return r.applyCRDs()
	case begin:
		return r.begin()
	case planHooks:
		return r.planHooks(s.Event)
	case createHook:
		return r.createHook(s)
	case awaitHook:
		return r.awaitHook(s)
	case deleteHook:
		return r.deleteHook(s)
	case applyObjects:
		return r.applyObjects()
	case deleteObjects:
		return r.deleteObjects()
	case conclude:
		return r.conclude()
	case awaitDeletion:
		return r.awaitDeletion(s)
	default:
		return r.await(s)
	}
}

// then puts steps before those that remain.
func (r *run) then(steps ...step) { r.Steps = slices.Concat(steps, r.Steps) }

// fail records a step's error, and drops the steps that no longer run.
func (r *run) fail(s step, err error) {
	failure := *Describe(s.failedStep(), err)
	failure.Action, failure.Event = r.Kind, s.Event
	failure.Message = hookPrefixes[s.Event] + failure.Message
	if s.Operation == applyCRDs || s.Operation == awaitCRDs {
		failure.Message = "failed to apply CustomResourceDefinitions: " + failure.Message
	}
	r.Failures = append(r.Failures, failure)
	switch {
	case s.Operation == conclude:
	case s.Operation == awaitDeletion && s.Event == "": // an uninstall still runs its post-delete hooks
	case s.Operation == awaitHook:
		r.Steps = append(r.cleanUpAfterFailedHook(s), step{Operation: conclude})
	default:
		r.Steps = []step{{Operation: conclude}}
	}
}

var hookPrefixes = map[release.HookEvent]string{
	release.HookPreInstall:  "failed pre-install: ",
	release.HookPostInstall: "failed post-install: ",
	release.HookPreUpgrade:  "pre-upgrade hooks failed: ",
	release.HookPostUpgrade: "post-upgrade hooks failed: ",
}

// failedStep classifies an error of the step that has no class of its own.
func (s step) failedStep() Step {
	if s.Event != "" {
		return StepHook
	}
	switch s.Operation {
	case applyCRDs, awaitCRDs:
		return StepCRDs
	case applyObjects:
		return StepApply
	case awaitObjects:
		return StepWait
	case deleteObjects, awaitDeletion:
		return StepDelete
	default:
		return StepStorage
	}
}
