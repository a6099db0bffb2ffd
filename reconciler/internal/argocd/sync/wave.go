package sync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/resourceops"
)

// outcome is the result of running tasks. When several outcomes are combined, the greatest wins.
type outcome int

const (
	outcomeDone    outcome = iota
	outcomeBlocked         // waiting for an approval, or for an object to be deleted
	outcomeFailed
)

// run runs tasks in three stages: it prunes, deletes old hooks, and applies. A task that is blocked or fails
// stops the later stages, but not the other tasks of its own stage.
func (p *syncPass) run(tasks []*Task, dryRun bool) outcome {
	if slices.ContainsFunc(tasks, p.unconfirmed) {
		return outcomeBlocked
	}
	if p.ShuffleKey != nil && !dryRun {
		tasks = p.shuffled(tasks)
	}
	for _, stage := range []struct {
		covers func(*Task) bool
		do     func(*Task, bool) outcome
	}{
		{(*Task).isPrune, p.prune},
		{func(t *Task) bool { return t.isHook() && t.pending() && t.Live != nil && !dryRun }, p.deleteOldHook},
		{func(t *Task) bool { return !t.isPrune() && (!dryRun || !t.kindMissing) }, p.apply},
	} {
		result := outcomeDone
		for _, task := range filter(tasks, stage.covers) {
			result = max(result, stage.do(task, dryRun))
		}
		if result != outcomeDone {
			return result
		}
	}
	return outcomeDone
}

// shuffled sorts each run of tasks of the same kind by ShuffleKey. The order of the kinds stays the same.
func (p *syncPass) shuffled(tasks []*Task) []*Task {
	tasks = slices.Clone(tasks)
	keys := make(map[*Task]uint64, len(tasks))
	for start, i := 0, 0; i < len(tasks); i++ {
		keys[tasks[i]] = p.ShuffleKey(tasks[i].Ref)
		if i+1 == len(tasks) || tasks[i+1].Ref.Kind != tasks[i].Ref.Kind {
			slices.SortStableFunc(tasks[start:i+1], func(a, b *Task) int { return cmp.Compare(keys[a], keys[b]) })
			start = i + 1
		}
	}
	return tasks
}

func (p *syncPass) prune(task *Task, dryRun bool) outcome {
	switch {
	case !p.Sync.Prune:
		return p.recordOutcome(task, dryRun, api.ResultPruneSkipped, "ignored (requires pruning)")
	case task.liveOptions.Value("Prune", p.options()) == "false":
		return p.recordOutcome(task, dryRun, api.ResultPruneSkipped, "ignored (no prune)")
	case dryRun:
		return p.recordOutcome(task, dryRun, api.ResultPruned, "pruned (dry run)")
	}
	if task.Live.GetDeletionTimestamp() == nil {
		if err := p.delete(task); err != nil && !apierrors.IsNotFound(err) {
			return p.recordOutcome(task, dryRun, api.ResultSyncFailed, err.Error())
		}
	}
	return p.recordOutcome(task, dryRun, api.ResultPruned, "pruned")
}

func (p *syncPass) deleteOldHook(hook *Task, _ bool) outcome {
	if !p.removeHookFinalizer(hook) {
		return outcomeFailed
	}
	if !hook.replacesHook() {
		return outcomeDone
	}
	switch err := p.delete(hook); {
	case apierrors.IsNotFound(err):
		hook.Live = nil
		return outcomeDone
	case err != nil:
		p.record(hook, api.OperationError, "failed to delete resource: "+err.Error())
		return outcomeFailed
	}
	return outcomeBlocked
}

func (p *syncPass) delete(task *Task) error {
	policy := metav1.DeletePropagationForeground
	switch p.options().Value("PrunePropagationPolicy", nil) {
	case "background":
		policy = metav1.DeletePropagationBackground
	case "orphan":
		policy = metav1.DeletePropagationOrphan
	}
	return p.Client.Delete(task.Ref, metav1.DeleteOptions{PropagationPolicy: &policy})
}

// awaitingRemoval is a task's message while the object that Force=true deleted is still terminating.
const awaitingRemoval = "waiting for the old object to be deleted"

func (t *Task) awaitsRecreation() bool { return t.Result.Message == awaitingRemoval }

func (p *syncPass) apply(task *Task, dryRun bool) outcome {
	message, err := p.runKubectl(task, dryRun)
	switch {
	case errors.Is(err, kubectl.ErrStillDeleting):
		p.record(task, "", awaitingRemoval)
		return outcomeBlocked
	case err != nil:
		return p.recordOutcome(task, dryRun, api.ResultSyncFailed, err.Error())
	case task.awaitsRecreation():
		// The real kubectl would have waited for the deletion, and then reported the whole apply as a patch.
		message = strings.Replace(message, " created", " configured", 1)
	}
	return p.recordOutcome(task, dryRun, api.ResultSynced, message)
}

// runKubectl runs the kubectl command that the sync options ask for.
func (p *syncPass) runKubectl(task *Task, dryRun bool) (string, error) {
	taskOptions := task.Annotations.SyncOptions
	force := p.Sync.SyncStrategy.Force() || taskOptions.Has("Force=true") || task.liveOptions.Has("Force=true")
	switch kind := task.Ref.GroupKind(); {
	case !p.hasOption(task, "Replace=true") && !task.liveOptions.Has("Replace=true"):
		options := resourceops.ApplyOptions{
			ServerSide: p.hasOption(task, "ServerSideApply=true") && !taskOptions.Has("ServerSideApply=false"),
			Force:      force, ClientDryRun: dryRun,
		}
		if !p.options().Has("ClientSideApplyMigration=false") {
			options.MigrateFrom = p.MigrateFrom
		}
		return resourceops.Apply(p.Client, task.Desired, options)
	case task.Live == nil && !task.awaitsRecreation():
		return resourceops.Create(p.Client, task.Desired, dryRun)
	case kind == compare.CRDKind || kind == compare.NamespaceKind:
		return p.update(task, dryRun)
	}
	return resourceops.Replace(p.Client, task.Desired, resourceops.ReplaceOptions{Force: force, ClientDryRun: dryRun})
}

// update is used instead of kubectl replace for CRDs and Namespaces, because deleting one would delete other
// objects too.
func (p *syncPass) update(task *Task, dryRun bool) (string, error) {
	client, object := p.Client, task.Desired.DeepCopy()
	client.DryRun = dryRun
	object.SetResourceVersion(task.Live.GetResourceVersion())
	if _, err := client.Update(object); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s/%s updated", task.Ref.Kind, task.Ref.Name), nil
}

// recordOutcome records the result of a prune or an apply. The dry run that precedes a real sync records only
// failures.
func (p *syncPass) recordOutcome(task *Task, dryRun bool, code api.ResultCode, message string) outcome {
	phase, result := api.OperationSucceeded, outcomeDone
	switch {
	case code == api.ResultSyncFailed:
		phase, result = api.OperationFailed, outcomeFailed
	case dryRun && !p.Sync.DryRun:
		return result
	case code == api.ResultSynced && !dryRun:
		phase = api.OperationRunning
	}
	task.Result.Status = code
	p.record(task, phase, message)
	return result
}
