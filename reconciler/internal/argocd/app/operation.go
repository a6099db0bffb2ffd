package app

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

const timeoutMessage = "operation is terminating due to timeout"

// processOperation advances an Application's operation or, if it has none, its deletion.
func (c *Controller) processOperation(ref apiserver.Ref) {
	app := c.loadManaged(ref)
	if app == nil {
		return
	}
	if app.DeletionTimestamp != nil {
		defer c.markDeletionCached(ref)
	}
	if wait := c.internalStateOf(ref).NextWave.Sub(c.host.Now()); wait > 0 {
		c.host.Schedule(taskFor(operateTask, ref), wait)
		return
	}
	c.updateInternalState(ref, func(s *internalState) { s.NextWave = time.Time{} })
	switch last := app.Status.OperationState; {
	case app.Operation == nil && app.DeletionTimestamp != nil:
		c.finalize(app)
	case app.Operation == nil:
	case last == nil || last.Phase.Completed():
		c.startOperation(app)
	case last.Phase != api.OperationTerminating && c.checkTimeout(app, last):
		state := *last
		state.Phase, state.Message = api.OperationTerminating, timeoutMessage
		c.saveOperationState(app, state)
	case awaitsRetry(last):
		c.retry(app, *last)
	default:
		c.continueAttempt(app, *last)
	}
}

// holdInterval is how long an operation is held before the hook HoldSync is asked again.
const holdInterval = time.Second

// startOperation sets a requested operation to Running, unless the hook HoldSync holds it.
func (c *Controller) startOperation(app *application) {
	if c.holdSync != nil {
		if c.holdSync(app.ref) {
			c.host.Schedule(taskFor(operateTask, app.ref), holdInterval)
			return
		}
		// The hook may have written to the Application or released the world lock. Any such write has scheduled
		// whatever else it calls for.
		if app = c.loadManaged(app.ref); app == nil || app.Operation == nil {
			return
		}
		if last := app.Status.OperationState; last != nil && !last.Phase.Completed() {
			return
		}
	}
	c.saveOperationState(app, api.OperationState{Operation: *app.Operation, Phase: api.OperationRunning, StartedAt: c.timestamp()})
}

// checkTimeout reports whether an operation has exceeded the sync timeout. If it has not yet, checkTimeout
// schedules a task for the moment when it will.
func (c *Controller) checkTimeout(app *application, state *api.OperationState) bool {
	timeout := c.Settings().Timers.SyncTimeout
	left := state.StartedAt.Add(timeout).Sub(c.host.Now())
	if timeout > 0 && left > 0 {
		c.host.SchedulePoll(taskFor(timeoutTask, app.ref), left) // Poll does not keep the world from settling, and the operation usually ends first
	}
	return timeout > 0 && left <= 0
}

// retry starts the next attempt of an operation once its backoff has passed.
func (c *Controller) retry(app *application, state api.OperationState) {
	due, err := retryAt(&state, c.Settings().StrictOptions)
	if err != nil {
		state.Phase, state.Message = api.OperationError, err.Error()
		c.saveOperationState(app, state)
		return
	}
	if wait := due.Sub(c.host.Now()); wait > 0 {
		c.host.Schedule(taskFor(backoffTask, app.ref), wait)
		return
	}
	c.noticeStrictRetry(app, &state, due)
	latest := ""
	if state.Operation.Retry.Refresh && state.Operation.Sync != nil {
		unpinned := *state.Operation.Sync
		unpinned.Revision, unpinned.Revisions = "", nil
		state.Operation.Sync, latest = &unpinned, " with latest revisions"
	}
	state.Message = fmt.Sprintf("Retrying operation%s. Attempt #%d", latest, state.RetryCount)
	state.FinishedAt, state.SyncResult = nil, nil
	c.logf(app, info, "%s", state.Message)
	c.saveOperationState(app, state)
}

// continueAttempt runs one pass of the current sync attempt. If the attempt ends, it records the history or
// arranges a retry.
func (c *Controller) continueAttempt(app *application, state api.OperationState) {
	terminated, timedOut := state.Phase == api.OperationTerminating, state.Message == timeoutMessage
	if !c.syncPass(app, &state) {
		return
	}
	requested := state.Operation.Sync
	realSync := requested != nil && !requested.DryRun
	switch state.Phase {
	case api.OperationSucceeded:
		if realSync {
			c.updateInternalState(app.ref, func(s *internalState) { s.FailedAttempt = "" })
		}
		if realSync && len(requested.Resources) == 0 {
			app.Status.History = withHistory(&app.Application, &state, c.timestamp())
		}
	case api.OperationFailed, api.OperationError:
		if timedOut {
			state.Message += ", triggered by controller sync timeout"
		}
		if realSync && !terminated && c.Settings().StrictOptions.DegradeOnFailedSync {
			c.updateInternalState(app.ref, func(s *internalState) { s.FailedAttempt = describeFailure(&state) })
			c.requestRefresh(app.ref, levelRecent)
		}
		state = afterFailure(state, terminated, c.timestamp())
	}
	c.saveOperationState(app, state)
}

// saveOperationState stores an operation's state. If the phase is final, it also removes the operation,
// records an Event and schedules a refresh.
func (c *Controller) saveOperationState(app *application, state api.OperationState) {
	if state.Phase.Completed() {
		state.FinishedAt, app.Operation = new(c.timestamp()), nil
	}
	app.Status.OperationState = &state
	if !c.save(app) || !state.Phase.Completed() {
		return
	}
	requested, message := state.Operation.Sync, "Sync operation"
	if requested != nil && len(requested.Resources) > 0 {
		message = "Partial sync operation"
	}
	if state.SyncResult != nil {
		message += " to " + state.SyncResult.Revision
	}
	if state.Phase == api.OperationSucceeded {
		c.recordEvent(app, corev1.EventTypeNormal, "OperationCompleted", message+" succeeded")
	} else {
		c.recordEvent(app, corev1.EventTypeWarning, "OperationCompleted", message+" failed: "+state.Message)
	}
	switch {
	case requested == nil || requested.DryRun:
	case state.Operation.InitiatedBy.Automated:
		c.requestRefresh(app.ref, levelLatest)
	default:
		c.requestRefresh(app.ref, levelForceResolve)
	}
	c.host.Schedule(taskFor(refreshTask, app.ref), reactionDelay)
}

// describeFailure returns the SyncError message of the strict profile. That is Argo CD's own message,
// extended with the objects that failed and their errors.
func describeFailure(state *api.OperationState) string {
	message := state.Message
	if state.SyncResult == nil {
		return failedAttemptMessage(nil, message)
	}
	var failedObjects, extraReasons []string
	for _, row := range state.SyncResult.Resources {
		if row.Status != api.ResultSyncFailed && row.HookPhase != api.OperationFailed && row.HookPhase != api.OperationError {
			continue
		}
		failedObjects = append(failedObjects, apiserver.Ref{Kind: row.Kind, Namespace: row.Namespace, Name: row.Name}.String())
		if !strings.Contains(message, row.Message) && !slices.Contains(extraReasons, row.Message) {
			extraReasons = append(extraReasons, row.Message)
		}
	}
	if len(extraReasons) > 0 {
		message += ", reason: " + strings.Join(extraReasons, ",")
	}
	if len(failedObjects) > 0 {
		message = strings.Join(failedObjects, ", ") + ": " + message
	}
	return failedAttemptMessage(state.SyncResult, message)
}
