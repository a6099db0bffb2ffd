package sync

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// Destination is the cluster that a sync applies to.
type Destination struct {
	Client apiserver.Client
	// Health returns the health of a live object, or nil if its kind has no health check. The status is empty if
	// a Lua check returns none.
	Health func(apiserver.Object) (*api.HealthStatus, error)
	// CheckPermitted returns an error if the project forbids an object.
	CheckPermitted func(ref apiserver.Ref, namespaced bool) error
}

// Progress is the state of a sync attempt after a pass.
type Progress struct {
	Phase   api.OperationPhase
	Message string
	Results []api.ResourceResult
	// DelayNextWave asks the caller to wait for the delay between waves before the next pass.
	DelayNextWave bool
	// RejectedUnknownField and RejectedUnknownKind say why [Request.RejectUnknown] failed the attempt, if it did.
	RejectedUnknownField, RejectedUnknownKind bool
	// AwaitsApplication is true if the attempt waits for a child Application to become healthy.
	AwaitsApplication bool
}

// syncPass is one pass over the tasks of a sync attempt.
type syncPass struct {
	Request
	Destination
	Progress
	tasks       []*Task
	resultIndex map[resultKey]int // each task's index in Results
}

func newSyncPass(request Request, destination Destination, results []api.ResourceResult) *syncPass {
	index := indexResults(results)
	p := &syncPass{Request: request, Destination: destination, tasks: plan(request, results, index), resultIndex: index}
	p.Results = slices.Clone(results)
	return p
}

// Step advances a sync attempt as far as it can without waiting, given the results of the earlier passes.
func Step(request Request, destination Destination, results []api.ResourceResult) Progress {
	p := newSyncPass(request, destination, results)
	first := len(results) == 0
	if p.validate(first) && (!first || p.initialDryRun()) {
		p.updateRunningTasks()
		if !p.waiting() {
			p.advance()
		}
	}
	return p.Progress
}

// updateRunningTasks completes the running tasks whose objects have become Healthy or Degraded.
func (p *syncPass) updateRunningTasks() {
	for _, task := range p.tasks {
		if !task.running() || task.Live == nil {
			continue
		}
		if task.isHook() {
			phase, message := p.hookOutcome(task)
			p.record(task, phase, message)
			continue
		}
		switch health, err := p.Health(task.Live); {
		case err != nil:
		case health == nil:
			p.record(task, api.OperationSucceeded, "")
		case health.Status == api.Healthy:
			p.record(task, api.OperationSucceeded, health.Message)
		case health.Status == api.Degraded:
			p.record(task, api.OperationFailed, health.Message)
		}
	}
}

// advance runs the next wave or ends the attempt. Call it only when the attempt is waiting for nothing.
func (p *syncPass) advance() {
	p.removeFinishedHookFinalizers()
	regular := filter(p.tasks, func(t *Task) bool { return t.Phase != api.PhaseSyncFail })
	if slices.ContainsFunc(regular, (*Task).failed) {
		p.deleteHooks(api.HookFailed)
		p.fail("one or more synchronization tasks completed unsuccessfully", regular)
		return
	}
	todo := filter(p.tasks, p.remaining)
	if len(todo) == 0 {
		p.succeed("no more tasks")
		return
	}
	wave := filter(todo, todo[0].sameWave)
	final := len(wave) == len(todo)
	outcome := p.run(wave, p.Sync.DryRun)
	p.DelayNextWave = !final && outcome != outcomeFailed
	switch {
	case outcome == outcomeFailed:
		p.failWave(wave)
	case outcome == outcomeBlocked:
		p.waitFor(filter(wave, func(t *Task) bool { return t.pending() && (t.isPrune() || t.replacesHook() || t.awaitsRecreation()) }), true)
	case final && !slices.ContainsFunc(wave, (*Task).isHook):
		p.succeed("all tasks run")
	default:
		p.waitFor(wave, false)
	}
}

// record stores a task's result. An empty message keeps the previous message.
func (p *syncPass) record(task *Task, phase api.OperationPhase, message string) {
	task.Result.HookPhase = phase
	if message != "" {
		task.Result.Message = message
	}
	key := keyOf(&task.Result)
	if i, ok := p.resultIndex[key]; ok {
		p.Results[i] = task.Result
		return
	}
	if !task.isPrune() {
		task.Result.Images = compare.Images(task.Desired)
	} else if live, err := p.Client.Unstructured(task.Live, ""); err == nil {
		task.Result.Images = compare.Images(live)
	}
	p.resultIndex[key] = len(p.Results)
	p.Results = append(p.Results, task.Result)
}
