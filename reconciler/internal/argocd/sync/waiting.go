package sync

import (
	"fmt"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// Awaited returns the tasks of a plan that the attempt is waiting for.
func Awaited(request Request, tasks []*Task) []*Task {
	if awaited := unfinished(tasks); len(awaited) > 0 {
		return awaited
	}
	if terminating := filter(tasks, (*Task).awaitsDeletion); len(terminating) > 0 {
		return terminating
	}
	todo := filter(tasks, request.remaining)
	return filter(todo, func(t *Task) bool { return t.sameWave(todo[0]) && (request.unconfirmed(t) || t.replacesHook()) })
}

// unfinished returns the running tasks that must finish before the attempt continues. A sync with a single
// phase and wave waits only for its hooks.
func unfinished(tasks []*Task) []*Task {
	severalWaves := len(tasks) > 0 && !tasks[0].sameWave(tasks[len(tasks)-1])
	return filter(tasks, func(t *Task) bool { return t.running() && (severalWaves || t.isHook()) })
}

// awaitsDeletion reports whether the task pruned an object that is still terminating.
func (t *Task) awaitsDeletion() bool {
	return t.Result.Status == api.ResultPruned && t.Live != nil && t.Live.GetDeletionTimestamp() != nil
}

// unconfirmed reports whether a task is a prune that waits for a user's approval.
func (r *Request) unconfirmed(task *Task) bool {
	return task.isPrune() && !r.PruneApproved && task.liveOptions.Value("Prune", r.options()) == "confirm"
}

// needsSync returns false for a task that ApplyOutOfSyncOnly=true skips.
func (r *Request) needsSync(task *Task) bool {
	return !task.unchanged || !r.options().Has("ApplyOutOfSyncOnly=true")
}

// remaining reports whether a task has yet to run, assuming that the sync does not fail.
func (r *Request) remaining(task *Task) bool {
	return task.pending() && task.Phase != api.PhaseSyncFail && r.needsSync(task)
}

// waiting reports whether the attempt must wait for tasks that have already started. If so, it sets the
// attempt's message.
func (p *syncPass) waiting() bool {
	if awaited := unfinished(p.tasks); len(awaited) > 0 {
		for _, task := range awaited {
			p.AwaitsApplication = p.AwaitsApplication || task.Ref.GroupKind() == api.ApplicationKind && task.Live != nil && !task.isHook()
			if task.Live == nil && p.Client.Get(task.Ref) == nil {
				task.Result.Status = api.ResultSyncFailed
				p.record(task, api.OperationError, fmt.Sprintf("Resource %s is missing, it might have been deleted", task))
			}
		}
		p.waitFor(awaited, false)
		return true
	}
	terminating := filter(p.tasks, (*Task).awaitsDeletion)
	if len(terminating) > 0 {
		p.waitFor(terminating, true)
	}
	return len(terminating) > 0
}

// waitFor keeps the attempt Running, with a message that names the tasks it waits for. Set deletion if it
// waits for their objects to be deleted.
func (p *syncPass) waitFor(tasks []*Task, deletion bool) {
	hooks := filter(tasks, (*Task).isHook)
	first, others, noun := tasks[0], len(tasks)-1, "resources"
	if len(hooks) > 0 {
		first = hooks[0]
	}
	if len(hooks) == len(tasks) {
		noun = "hooks"
	}
	var what string
	switch unconfirmed := filter(tasks, p.unconfirmed); {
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
