package sync

import (
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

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

// waiting reports whether something that was started holds the attempt up.
func (p *pass) waiting() bool {
	if awaited := unfinished(p.tasks); len(awaited) > 0 {
		for _, task := range awaited {
			if task.Live == nil && p.Client.Get(task.Ref) == nil {
				task.Result.Status = api.ResultSyncFailed
				p.record(task, api.OperationError, fmt.Sprintf("Resource %s is missing, it might have been deleted", task))
			}
		}
		p.waitFor(awaited, false)
		return true
	}
	lingering := where(p.tasks, (*Task).lingers)
	if len(lingering) > 0 {
		p.waitFor(lingering, true)
	}
	return len(lingering) > 0
}

// waitFor keeps the attempt running, and words what it waits for.
func (p *pass) waitFor(tasks []*Task, deletion bool) {
	hooks := where(tasks, (*Task).isHook)
	first, others, noun := tasks[0], len(tasks)-1, "resources"
	if len(hooks) > 0 {
		first = hooks[0]
	}
	if len(hooks) == len(tasks) {
		noun = "hooks"
	}
	var what string
	switch unconfirmed := where(tasks, p.unconfirmed); {
	case len(unconfirmed) > 0:
		what, first, others = "pruning confirmation of", unconfirmed[0], len(unconfirmed)-1
	case deletion && first.isHook():
		what = "deletion of hook"
	case deletion:
		what = "deletion of"
	case first.isHook():
		what = "completion of hook"
	default:
		what = "healthy state of"
	}
	p.Phase, p.Message = api.OperationRunning, fmt.Sprintf("waiting for %s %s", what, first)
	if others > 0 {
		p.Message += fmt.Sprintf(" and %d more %s", others, noun)
	}
}

// String names the task's object as Argo CD's messages do: "apps/Deployment/web".
func (t *Task) String() string { return t.Ref.Group + "/" + t.Ref.Kind + "/" + t.Ref.Name }
