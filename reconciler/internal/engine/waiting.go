package engine

import "github.com/gitopsim/gitopsim/reconciler/api"

// Awaited returns the tasks of a plan that keep its attempt from going on.
func Awaited(request Request, tasks []*Task) []*Task {
	if awaited := unfinished(tasks); len(awaited) > 0 {
		return awaited
	}
	if lingering := where(tasks, (*Task).lingers); len(lingering) > 0 {
		return lingering
	}
	todo := where(tasks, request.due)
	return where(todo, func(t *Task) bool { return t.sameStep(todo[0]) && (request.unconfirmed(t) || t.replacesHook()) })
}

// unfinished returns the started tasks that must end before anything else
// happens. A sync of one wave in one phase waits only for its hooks.
func unfinished(tasks []*Task) []*Task {
	severalSteps := len(tasks) > 0 && !tasks[0].sameStep(tasks[len(tasks)-1])
	return where(tasks, func(t *Task) bool { return t.running() && (severalSteps || t.isHook()) })
}

// lingers reports whether a pruned object has yet to disappear.
func (t *Task) lingers() bool {
	return t.Result.Status == api.ResultPruned && t.Live != nil && t.Live.GetDeletionTimestamp() != nil
}

// unconfirmed reports whether a task is a prune that waits for a person's approval.
func (r Request) unconfirmed(task *Task) bool {
	return task.isPrune() && !r.PruneApproved && task.liveOptions.Value("Prune", r.options()) == "confirm"
}

// wanted is false for what ApplyOutOfSyncOnly leaves alone.
func (r Request) wanted(task *Task) bool {
	return !task.unchanged || !r.options().Has("ApplyOutOfSyncOnly=true")
}

// due reports whether a task is still to run, if all goes well.
func (r Request) due(task *Task) bool {
	return task.pending() && task.Phase != api.PhaseSyncFail && r.wanted(task)
}
