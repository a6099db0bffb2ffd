package ssa

import (
	"errors"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

const (
	// PollInterval is how often Flux looks at a stage that is not healthy yet, or at an object that is being deleted.
	PollInterval = 2 * time.Second
	stageTimeout = time.Minute
	// concurrency is how many objects of a stage Flux dry-runs at once.
	concurrency = 4
)

// Applier applies a Kustomization's objects in stages.
type Applier struct {
	Client target.Client
	Health health.Checker
	// Force deletes and recreates an object whose update is invalid.
	Force  bool
	Ignore IgnoreRules
	// Inventory has what earlier passes have applied.
	Inventory []Entry
}

// Run is the progress of one staged apply. It is plain data, which the caller keeps while the apply waits.
type Run struct {
	// Remaining has the manifests of the stages that have not been applied, ordered by [CompareStaged].
	Remaining []Manifest `json:"remaining,omitempty"`
	// Changes has the outcomes of the stages that have been applied.
	Changes Changes `json:"changes,omitempty"`
	// Stage, if set, is the wait for the health of the stage that was applied last.
	Stage *health.Wait `json:"stage,omitempty"`
	// Replaced has the objects that Force has deleted.
	Replaced []apiserver.Ref `json:"replaced,omitempty"`
	// Deleting has those of them that the next stage is waiting for. This wait has no timeout.
	Deleting []apiserver.Ref `json:"deleting,omitempty"`
}

// Continue applies stages until all are applied, one fails, or it has to wait. In the last case it returns the time
// after which it is to be called again.
func (a Applier) Continue(run *Run, now time.Time) (wait time.Duration, err error) {
	for {
		if run.Stage != nil {
			if pending, err := run.Stage.Poll(a.Health, a.Client, now); err != nil {
				return 0, err
			} else if len(pending) > 0 {
				return run.Stage.Next(PollInterval, now), nil
			}
			run.Stage = nil
		}
		if len(run.Remaining) == 0 {
			return 0, nil
		}
		if len(run.Deleting) > 0 && !slices.ContainsFunc(run.Deleting, a.isGone) {
			return PollInterval, nil
		}
		if err := a.applyStage(run, now); err != nil {
			return 0, err
		}
	}
}

func (a Applier) isGone(ref apiserver.Ref) bool { return a.Client.Get(ref) == nil }

// applyStage applies the first of the remaining stages, unless it has to wait for a deletion. The stage then starts
// again from its dry runs.
func (a Applier) applyStage(run *Run, now time.Time) error {
	current := stageOf(run.Remaining[0].Ref)
	size := slices.IndexFunc(run.Remaining, func(m Manifest) bool { return stageOf(m.Ref) != current })
	if size < 0 {
		size = len(run.Remaining)
	}
	plans, err := a.planStage(run.Remaining[:size], run)
	if err != nil || len(run.Deleting) > 0 {
		return err
	}
	changes := make(Changes, len(plans))
	for i, p := range plans {
		if changes[i] = p.Change; p.Action != Created && p.Action != Configured {
			continue
		}
		if _, err := Apply(a.Client, p.manifest); err != nil {
			return &ObjectError{p.manifest.Ref, "apply failed", err}
		}
	}
	run.Remaining, run.Changes = run.Remaining[size:], slices.Concat(run.Changes, changes)
	if current != resources {
		run.Stage = &health.Wait{Objects: changes.Refs(), Deadline: now.Add(stageTimeout)}
	}
	return nil
}

func (a Applier) planStage(manifests []Manifest, run *Run) ([]plan, error) {
	run.Deleting = nil
	plans := make([]plan, len(manifests))
	for i, m := range manifests {
		var err error
		if plans[i], err = a.plan(m, run); errors.Is(err, errStillDeleting) {
			// Each object that waits for its deletion occupies one of the concurrent dry runs.
			if run.Deleting = append(run.Deleting, plans[i].Ref); len(run.Deleting) == concurrency {
				break
			}
		} else if err != nil {
			return nil, err
		}
	}
	return plans, nil
}
