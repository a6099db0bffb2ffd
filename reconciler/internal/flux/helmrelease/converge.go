package helmrelease

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/storage"
)

// shortestAction is how long an action takes if it has nothing to wait for. Meanwhile its HelmRelease is not ready, so
// that a dependent which is woken at the same time has to wait, as it does in Flux.
const shortestAction = 100 * time.Millisecond

var (
	errRetriesExceeded  = errors.New("exceeded maximum retries")
	errNoRollbackTarget = errors.New("missing target release for rollback: cannot remediate failed release")
)

// converge runs one task after another, until one has to wait or the pass ends.
func (p *pass) converge() controller.Result {
	for {
		var drift []difference
		if p.State.Task == noTask {
			var ended outcome
			if drift, ended = p.startNextTask(); ended != nil {
				return *ended
			}
		}
		delay, err := p.runTask(drift)
		if delay > 0 {
			return controller.Wait(delay)
		}
		if ended := p.endTask(err); ended != nil {
			return *ended
		}
	}
}

// startNextTask also returns the drift, if the task is to correct it.
func (p *pass) startNextTask() ([]difference, outcome) {
	found, drift, err := p.findState()
	if err != nil {
		p.fail(action.StepStorage, stateErrorReason, "Could not determine release state: "+err.Error(), err)
		return nil, end(controller.Backoff(fmt.Errorf("cannot determine release state: %w", err)))
	}
	next := taskFor(p.Object, found, meta.ShouldHandleForceRequest(p.Object))
	p.trimHistory(found, next)
	p.reportState(found, next, drift)
	if next == rollbackTask {
		if next, err = p.checkRollbackTarget(); errors.Is(err, errNoRollbackTarget) {
			p.MarkStalled(noTargetReason, "Failed to perform remediation: "+err.Error())
			return nil, end(controller.Terminal(err))
		} else if err != nil {
			return nil, end(controller.Backoff(err))
		}
	}
	switch {
	case next == stallTask:
		return nil, p.stall()
	case next == noTask:
		p.summarize()
		return nil, p.rest()
	case slices.ContainsFunc(p.State.Finished, next.repeats):
		return nil, p.tryAgain(p.rest)
	}
	p.start(next)
	return drift, nil
}

func (p *pass) findState() (found state, drift []difference, err error) {
	last, err := p.helm().Storage.Last()
	var reason string
	switch {
	case errors.Is(err, storage.ErrNotFound):
		found, reason, err = stateOf(p.Object, nil, p.State.Desired)
	case err == nil:
		found, reason, err = stateOf(p.Object, &last, p.State.Desired)
	default:
		err = fmt.Errorf("failed to retrieve last release from storage: %w", err)
	}
	if found == inSync && p.Object.GetDriftDetection().MustDetectChanges() {
		if drift, err = detectDrift(p.helm(), last.Manifest); hasDrift(drift) {
			if found, reason = drifted, countDrift(drift); err != nil {
				p.Error(err, "diff of release against cluster state completed with error")
			}
			err = nil
		} else if err != nil {
			err = action.Describe(action.StepDrift, fmt.Errorf("unable to determine cluster state: %w", err))
		}
	}
	if err == nil {
		p.Info(strings.TrimSuffix(string(found)+": "+reason, ": "))
	}
	return found, drift, err
}

// trimHistory cuts status.history after the revision that a rollback would restore. With RetryOnFailure there is no
// such revision, and it keeps the newest five.
func (p *pass) trimHistory(found state, next task) {
	switch {
	case found == unmanaged:
		p.status.ClearHistory()
	case activeRetry(p.Object) != nil && (found == inSync || found == failed):
		p.status.History.TruncateIgnoringPreviousSnapshots()
	case found == inSync || next.remediates():
		p.status.History.Truncate(ignoresTestFailures(p.Object))
	}
}

// checkRollbackTarget returns the task that remediates. That is another upgrade if the revision to restore is no longer
// stored as it was.
func (p *pass) checkRollbackTarget() (task, error) {
	previous := p.status.History.Previous(ignoresTestFailures(p.Object))
	if previous == nil {
		return noTask, errNoRollbackTarget
	}
	stored, err := p.helm().Storage.Get(previous.Version)
	const unusable = "unable to verify previous release in storage to roll back to: "
	switch {
	case errors.Is(err, storage.ErrNotFound):
		p.Info(unusable + "release disappeared from storage")
	case err != nil:
		return noTask, fmt.Errorf("cannot verify previous release to roll back to: %w", err)
	case stored.Digest() != previous.Digest:
		p.Info(unusable + "release not observed to be made for object")
	default:
		return rollbackTask, nil
	}
	return upgradeTask, nil
}

func (p *pass) start(next task) {
	p.State.Task, p.State.Action = next, action.Progress{}
	timeout := p.Object.GetTimeout().Duration
	if next != unlockTask && next != correctTask {
		p.State.Action, timeout = action.Start(action.Kind(next), p.Now()), action.Timeout(action.Kind(next), p.Object)
	}
	if next == rollbackTask {
		p.State.Action.RollbackTo = p.status.History.Previous(ignoresTestFailures(p.Object)).Version
	}
	running := fmt.Sprintf("'%s' action with timeout of %s", next, timeout)
	p.Info("running " + running)
	p.MarkReconciling(meta.ProgressingReason, "Running "+running)
	if next.makesRelease() {
		p.MarkUnknown(meta.ReadyCondition, meta.ProgressingReason, "Running "+running)
	}
}

// runTask returns a delay if the task has to wait. An error means that the task has failed without leaving a trace in
// the storage, so that there is nothing to remediate.
func (p *pass) runTask(drift []difference) (time.Duration, error) {
	switch p.State.Task {
	case unlockTask:
		return 0, p.unlock()
	case correctTask:
		p.correctDrift(drift)
		return 0, nil
	}
	if delay := p.runAction(p.helm()); delay > 0 {
		return delay, nil
	}
	if done := p.State.Action; len(done.Written) > 0 && done.Began.Equal(p.Now()) {
		return shortestAction, nil
	}
	return 0, p.reportAction()
}

func (p *pass) runAction(helm action.Helm) (delay time.Duration) {
	p.State.Action, delay = helm.Run(p.State.Action)
	p.recordWait()
	return delay
}

func (p *pass) endTask(err error) outcome {
	ended := p.State.Task
	p.State.Task, p.State.Finished = noTask, append(slices.Clip(p.State.Finished), ended)
	switch {
	case err != nil && activeRetry(p.Object) == nil:
		return end(controller.Backoff(err))
	case err != nil:
		p.Error(err, fmt.Sprintf("failed to run '%s' action", ended))
		return p.tryAgain(p.stall)
	case ended == uninstallTask && p.status.LastAttemptedReleaseAction == helmv2.ReleaseActionUpgrade:
		return p.tryAgain(p.backOff) // the install that follows has retries of its own
	case ended.remediates():
		return p.tryAgain(p.stall)
	}
	return nil
}

// tryAgain ends a pass that has more to do. If the retries are spent, it ends the pass with whenSpent.
func (p *pass) tryAgain(whenSpent func() outcome) outcome {
	if retry := activeRetry(p.Object); retry != nil {
		p.MarkReconciling(meta.ProgressingWithRetryReason, "retrying after "+retry.GetRetryInterval().String())
		return end(controller.Interval(retry.GetRetryInterval()))
	}
	if remediation := p.Object.GetActiveRemediation(); remediation != nil && remediation.RetriesExhausted(p.Object) {
		return whenSpent()
	}
	return p.backOff()
}

func (p *pass) backOff() outcome {
	var message string
	if ready := p.Condition(meta.ReadyCondition); ready != nil {
		message = ready.Message
	}
	p.MarkReconciling(meta.ProgressingWithRetryReason, message)
	return end(controller.Backoff(nil))
}

// rest ends a pass until the next interval.
func (p *pass) rest() outcome {
	p.DeleteCondition(meta.ReconcilingCondition)
	return end(controller.Interval(p.Object.GetRequeueAfter()))
}

// stall ends a pass without a timer.
func (p *pass) stall() outcome {
	var attempts int64
	if remediation := p.Object.GetActiveRemediation(); remediation != nil {
		attempts = remediation.GetFailureCount(p.Object)
	}
	p.MarkStalled(retriesExceededReason, fmt.Sprintf("Failed to %s after %d attempt(s)", p.status.LastAttemptedReleaseAction, attempts))
	return end(controller.Terminal(errRetriesExceeded))
}
