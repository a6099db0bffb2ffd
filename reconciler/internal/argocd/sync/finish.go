package sync

import (
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func (p *syncPass) succeed(detail string) {
	p.deleteHooks(api.HookSucceeded)
	p.Phase, p.Message = api.OperationSucceeded, "successfully synced ("+detail+")"
}

// failWave handles a wave in which a task failed to apply. If other tasks of the wave were applied, the
// attempt keeps running and a later pass ends it.
func (p *syncPass) failWave(wave []*Task) {
	p.fail("one or more objects failed to apply", wave)
	started := filter(wave, (*Task).running)
	switch {
	case len(started) > 0 && p.Phase == api.OperationRunning:
		p.waitFor(append(started, p.syncFailHooks()...), false)
	case len(started) > 0:
		p.waitFor(started, false)
	case p.Phase == api.OperationFailed:
		p.deleteHooks(api.HookFailed)
	}
}

// fail ends the attempt as Failed. If there are SyncFail hooks that have not run yet, it starts them instead.
func (p *syncPass) fail(summary string, tasks []*Task) {
	hooks := p.syncFailHooks()
	if pending := filter(hooks, (*Task).pending); len(pending) > 0 {
		p.run(pending, p.Sync.DryRun)
		p.waitFor(pending, false)
		return
	}
	p.Phase, p.Message = api.OperationFailed, withReasons(summary, tasks)
	if slices.ContainsFunc(hooks, (*Task).syncFailed) {
		p.Message += "\n" + withReasons("one or more SyncFail hooks failed", hooks)
	}
}

func (p *syncPass) syncFailHooks() []*Task {
	return filter(p.tasks, func(t *Task) bool { return t.Phase == api.PhaseSyncFail })
}

func withReasons(summary string, tasks []*Task) string {
	if reasons := messages(filter(tasks, (*Task).syncFailed)); len(reasons) > 0 {
		return summary + ", reason: " + strings.Join(reasons, ",")
	}
	return summary
}
