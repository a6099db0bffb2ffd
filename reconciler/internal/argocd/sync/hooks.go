package sync

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Terminate ends an attempt, and deletes the hooks that are still running.
func Terminate(request Request, destination Destination, results []api.ResourceResult) Progress {
	p := newSyncPass(request, destination, results)
	p.Phase, p.Message = api.OperationFailed, "Operation terminated"
	p.removeFinishedHookFinalizers()
	for _, hook := range filter(p.tasks, func(t *Task) bool { return t.isHook() && t.running() }) {
		if !p.terminateHook(hook) {
			p.Phase, p.Message = api.OperationError, "Operation termination had errors"
		}
	}
	return p.Progress
}

// terminateHook ends a hook that was running, and reports whether it succeeded.
func (p *syncPass) terminateHook(hook *Task) bool {
	if hook.Live = p.Client.Get(hook.Ref); hook.Live == nil {
		p.record(hook, api.OperationSucceeded, "Terminated")
		return true
	}
	phase, message := p.hookOutcome(hook)
	if !p.removeHookFinalizer(hook) {
		return false
	}
	if phase == api.OperationRunning || phase == api.OperationError || hook.Annotations.HasDeletePolicy(api.HookFailed) {
		if err := p.delete(hook); err != nil && !apierrors.IsNotFound(err) {
			p.record(hook, api.OperationFailed, "Failed to delete: "+err.Error())
			return false
		}
	}
	if phase == api.OperationRunning {
		phase, message = api.OperationFailed, "Terminated"
	}
	p.record(hook, phase, message)
	return true
}

// hookOutcome derives a hook's phase and message from the health of its object.
func (p *syncPass) hookOutcome(hook *Task) (api.OperationPhase, string) {
	health, err := p.Health(hook.Live)
	if err != nil {
		return api.OperationError, "failed to get resource health: " + err.Error()
	}
	switch ptr.Deref(health, api.HealthStatus{}).Status {
	case api.Healthy:
		return api.OperationSucceeded, health.Message
	case api.Progressing, api.Suspended:
		return api.OperationRunning, health.Message
	case api.Degraded, api.HealthUnknown:
		return api.OperationFailed, health.Message
	}
	return api.OperationSucceeded, hook.Ref.Name + " created"
}

// replacesHook reports whether the hook's object from an earlier sync must be deleted before the hook is
// created.
func (t *Task) replacesHook() bool {
	return t.pending() && t.Live != nil && t.Annotations.HasDeletePolicy(api.BeforeHookCreation)
}

func (p *syncPass) removeFinishedHookFinalizers() {
	for _, task := range p.tasks {
		if task.isHook() && task.done() && !p.Sync.DryRun {
			p.removeHookFinalizer(task)
		}
	}
}

// removeHookFinalizer removes Argo CD's finalizer from a hook, and reports whether it succeeded.
func (p *syncPass) removeHookFinalizer(hook *Task) bool {
	live := p.Client.Get(hook.Ref)
	if live == nil || !slices.Contains(live.GetFinalizers(), api.FinalizerHook) {
		return true
	}
	live = live.DeepCopyObject().(apiserver.Object)
	live.SetFinalizers(slices.DeleteFunc(live.GetFinalizers(), func(f string) bool { return f == api.FinalizerHook }))
	if _, err := p.Client.Update(live); err != nil {
		p.record(hook, api.OperationError, "Failed to remove hook finalizer: failed to update resource: "+err.Error())
		return false
	}
	return true
}

// deleteHooks deletes the hooks that have the given delete policy and are not running.
func (p *syncPass) deleteHooks(policy api.HookDeletePolicy) {
	for _, task := range p.tasks {
		if task.Live == nil || task.running() || !task.Annotations.HasDeletePolicy(policy) {
			continue
		}
		if err := p.delete(task); err != nil && !apierrors.IsNotFound(err) {
			p.record(task, api.OperationError, "failed to delete resource: "+err.Error())
		}
	}
}
