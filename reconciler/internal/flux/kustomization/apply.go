package kustomization

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
)

// fetchAndBuild builds the objects, and starts to apply them.
func (p *pass) fetchAndBuild() controller.Result {
	if p.State.held = p.HoldSync != nil && p.HoldSync(p.Ref); p.State.held {
		return controller.Held()
	}
	source, err := p.controller.source(p.Object)
	if err != nil || source.Artifact.Revision != p.State.Revision {
		return p.checkPreconditions() // the dependencies were checked for another revision
	}
	p.markFetching()
	dir, err := p.controller.open(p.Object, source)
	if err != nil {
		return p.fail(Fetch, err)
	}
	p.Object.Status.LastAttemptedRevision = p.State.Revision
	p.startStep("Building manifests")
	if err := p.connect(); err != nil {
		return p.fail(Connect, err)
	}
	built, err := p.controller.build(p.Object, dir)
	if err != nil {
		return p.fail(Build, err)
	}
	for _, notice := range built.notices {
		p.Notice(notice)
	}
	p.State.Digest = built.digest
	p.startStep("Detecting drift")
	if err := built.refuseEncryptedSecrets(); err != nil {
		return p.fail(Apply, err)
	}
	p.State.Step, p.State.Apply.Remaining, p.State.JobsWithTTL = Apply, built.manifests, jobsWithTTL(built.manifests)
	return p.continueApply()
}

func jobsWithTTL(manifests []ssa.Manifest) []apiserver.Ref {
	var jobs []apiserver.Ref
	for _, m := range manifests {
		if m.Ref.Group != "batch" || m.Ref.Kind != "Job" {
			continue
		}
		if _, set, _ := unstructured.NestedInt64(m.Object.Object, "spec", "ttlSecondsAfterFinished"); set {
			jobs = append(jobs, m.Ref)
		}
	}
	return jobs
}

func (p *pass) continueApply() controller.Result {
	run := &p.State.Apply
	ignore, err := ssa.CompileIgnoreRules(ignoreRules(p.Object))
	if err != nil {
		return p.failApply(err)
	}
	inventory := staleEntries(p.Object.Status.Inventory, nil)
	wait, err := ssa.Applier{Client: p.target, Health: p.checker, Force: p.Object.Spec.Force, Ignore: ignore, Inventory: inventory}.Continue(run, p.Now())
	if len(run.Replaced) > 0 {
		p.state.Replaced = run.Replaced
	}
	switch {
	case err != nil:
		return p.failApply(err)
	case wait == 0:
		return p.finishApply()
	case run.Stage != nil:
		p.state.Waiting = &Waiting{Step: Apply, Objects: run.Stage.Pending, Deadline: run.Stage.Deadline}
	default:
		p.state.Waiting = waitingForDeletion(Apply, run.Deleting)
	}
	return controller.Wait(wait)
}

func ignoreRules(k *kustomizev1.Kustomization) []ssa.IgnoreRule {
	rules := make([]ssa.IgnoreRule, len(k.Spec.Ignore))
	for i, rule := range k.Spec.Ignore {
		rules[i] = ssa.IgnoreRule(rule)
	}
	return rules
}

// failApply adds the changes of the earlier stages to the message. Those objects do not enter the inventory.
func (p *pass) failApply(err error) controller.Result {
	run := p.State.Apply
	changed := run.Changes.Without(ssa.Unchanged, ssa.Skipped).String()
	if changed != "" {
		changed += "\n"
	}
	err = fmt.Errorf("%w\n%s", err, changed)
	failed := newFailure(Apply, err)
	if i := slices.IndexFunc(run.Remaining, func(m ssa.Manifest) bool { return m.Ref == failed.Object }); i >= 0 {
		err = errorIn(run.Remaining[i], failed.Cause, err)
	}
	return p.fail(Apply, err)
}

// finishApply replaces the inventory, prunes what has left it, and starts the health check.
func (p *pass) finishApply() controller.Result {
	changes := p.State.Apply.Changes
	p.State.Apply = ssa.Run{}
	if len(changes) > 0 {
		p.Info("server-side apply completed", "output", logOutput(changes), "revision", p.State.Revision)
	}
	changed := changes.Without(ssa.Unchanged, ssa.Skipped)
	if len(changed) > 0 {
		p.event(corev1.EventTypeNormal, changed.String())
	}
	stale := staleEntries(p.Object.Status.Inventory, changes)
	p.Object.Status.Inventory = &kustomizev1.ResourceInventory{Entries: make([]kustomizev1.ResourceRef, len(changes))}
	for i, change := range changes {
		p.Object.Status.Inventory.Entries[i] = resourceRef(change.Entry)
	}
	if err := p.prune(stale); err != nil {
		return p.fail(Prune, err)
	}
	return p.startHealthCheck(changes.Without(ssa.Skipped).Refs(), len(changed) > 0)
}

func logOutput(changes ssa.Changes) string {
	actions := make(map[string]ssa.Action, len(changes))
	for _, change := range changes {
		actions[health.Name(change.Ref)] = change.Action
	}
	text, _ := json.Marshal(actions) // a map of strings cannot fail to encode
	return string(text)
}

// prune deletes stale objects. Only one whose deletion fails stays in the inventory.
func (p *pass) prune(stale []ssa.Entry) error {
	if !p.Object.Spec.Prune || len(stale) == 0 {
		return nil
	}
	changes, err := ssa.DeleteAll(p.target, p.Ref, stale)
	if failed, ok := errors.AsType[*ssa.DeleteError](err); ok {
		inventory := p.Object.Status.Inventory
		for _, entry := range failed.Remaining {
			inventory.Entries = append(inventory.Entries, resourceRef(entry))
		}
		return err
	}
	p.Info("garbage collection completed: " + changes.String())
	p.event(corev1.EventTypeNormal, changes.String())
	return nil
}

func resourceRef(entry ssa.Entry) kustomizev1.ResourceRef {
	return kustomizev1.ResourceRef{ID: ssa.ID(entry.Ref), Version: entry.Version}
}

// staleEntries returns the objects of an inventory that are not among the applied ones. The inventory may be nil.
func staleEntries(inventory *kustomizev1.ResourceInventory, applied ssa.Changes) []ssa.Entry {
	if inventory == nil {
		return nil
	}
	kept := make(map[string]bool, len(applied))
	for _, change := range applied {
		kept[ssa.ID(change.Ref)] = true
	}
	var stale []ssa.Entry
	for _, entry := range inventory.Entries {
		if kept[entry.ID] {
			continue
		}
		if ref, ok := ssa.ParseID(entry.ID); ok {
			stale = append(stale, ssa.Entry{Ref: ref, Version: entry.Version})
		}
	}
	return stale
}
