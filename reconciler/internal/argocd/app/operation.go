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

const timingOut = "operation is terminating due to timeout"

// processOperation advances an Application's operation or, if it has none, its deletion.
func (c *Controller) operate(ref apiserver.Ref) {
	app := c.load(ref)
	if app == nil {
		return
	}
	if wait := c.recall(ref).NextWave.Sub(c.host.Now()); wait > 0 {
		c.host.Wake(taskFor(operateTask, ref), wait)
		return
	}
	c.note(ref, func(n *notes) { n.NextWave = time.Time{} })
	switch last := app.Status.OperationState; {
	case app.Operation == nil && app.DeletionTimestamp != nil:
		c.finalize(app)
	case app.Operation == nil:
	case last == nil || last.Phase.Completed():
		c.saveState(app, api.OperationState{Operation: *app.Operation, Phase: api.OperationRunning, StartedAt: c.stamp()})
	case last.Phase != api.OperationTerminating && c.overdue(app, last):
		state := *last
		state.Phase, state.Message = api.OperationTerminating, timingOut
		c.saveState(app, state)
	case awaitsRetry(last):
		c.retry(app, *last)
	default:
		c.attempt(app, *last)
	}
}

// checkTimeout reports whether an operation has exceeded the sync timeout. If it has not yet, checkTimeout
// schedules a task for the moment when it will.
func (c *Controller) overdue(app *application, state *api.OperationState) bool {
	timeout := c.Settings().Timers.SyncTimeout
	left := state.StartedAt.Add(timeout).Sub(c.host.Now())
	if timeout > 0 && left > 0 {
		c.host.Poll(taskFor(timeoutTask, app.ref), left) // Poll does not keep the world from settling, and the operation usually ends first
	}
	return timeout > 0 && left <= 0
}

// retry starts the next attempt of an operation once its backoff has passed.
func (c *Controller) retry(app *application, state api.OperationState) {
	due, err := retryAt(&state, c.Settings().Rigour)
	if err != nil {
		state.Phase, state.Message = api.OperationError, err.Error()
		c.saveState(app, state)
		return
	}
	if wait := due.Sub(c.host.Now()); wait > 0 {
		c.host.Wake(taskFor(dueTask, app.ref), wait)
		return
	}
	latest := ""
	if state.Operation.Retry.Refresh && state.Operation.Sync != nil {
		unpinned := *state.Operation.Sync
		unpinned.Revision, unpinned.Revisions = "", nil
		state.Operation.Sync, latest = &unpinned, " with latest revisions"
	}
	state.Message = fmt.Sprintf("Retrying operation%s. Attempt #%d", latest, state.RetryCount)
	state.FinishedAt, state.SyncResult = nil, nil
	c.logf(app, info, "%s", state.Message)
	c.saveState(app, state)
}

// continueAttempt runs one pass of the current sync attempt. If the attempt ends, it records the history or
// arranges a retry.
func (c *Controller) attempt(app *application, state api.OperationState) {
	terminated, timedOut := state.Phase == api.OperationTerminating, state.Message == timingOut
	if !c.pass(app, &state) {
		return
	}
	sync := state.Operation.Sync
	forReal := sync != nil && !sync.DryRun
	switch state.Phase {
	case api.OperationSucceeded:
		if forReal {
			c.note(app.ref, func(n *notes) { n.FailedAttempt = "" })
		}
		if forReal && len(sync.Resources) == 0 {
			app.Status.History = withHistory(&app.Application, &state, c.stamp())
		}
	case api.OperationFailed, api.OperationError:
		if timedOut {
			state.Message += ", triggered by controller sync timeout"
		}
		if forReal && !terminated && c.Settings().Rigour.DegradeOnFailedSync {
			c.note(app.ref, func(n *notes) { n.FailedAttempt = describeFailure(&state) })
			c.request(app.ref, levelRecent)
		}
		state = afterFailure(state, terminated, c.stamp())
	}
	c.saveState(app, state)
}

// saveOperationState stores an operation's state. If the phase is final, it also removes the operation,
// records an Event and schedules a refresh.
func (c *Controller) saveState(app *application, state api.OperationState) {
	if state.Phase.Completed() {
		state.FinishedAt, app.Operation = new(c.stamp()), nil
	}
	app.Status.OperationState = &state
	if !c.save(app) || !state.Phase.Completed() {
		return
	}
	sync, message := state.Operation.Sync, "Sync operation"
	if sync != nil && len(sync.Resources) > 0 {
		message = "Partial sync operation"
	}
	if state.SyncResult != nil {
		message += " to " + state.SyncResult.Revision
	}
	if state.Phase == api.OperationSucceeded {
		c.event(app, corev1.EventTypeNormal, "OperationCompleted", message+" succeeded")
	} else {
		c.event(app, corev1.EventTypeWarning, "OperationCompleted", message+" failed: "+state.Message)
	}
	switch {
	case sync == nil || sync.DryRun:
	case state.Operation.InitiatedBy.Automated:
		c.request(app.ref, levelLatest)
	default:
		c.request(app.ref, levelFresh)
	}
	c.host.Wake(taskFor(refreshTask, app.ref), reaction)
}

// describeFailure returns the SyncError message of the strict profile. That is Argo CD's own message,
// extended with the objects that failed and their errors.
func describeFailure(state *api.OperationState) string {
	message := state.Message
	if state.SyncResult == nil {
		return failedAttempt(nil, message)
	}
	var culprits, unsaid []string
	for _, row := range state.SyncResult.Resources {
		if row.Status != api.ResultSyncFailed && row.HookPhase != api.OperationFailed && row.HookPhase != api.OperationError {
			continue
		}
		culprits = append(culprits, apiserver.Ref{Kind: row.Kind, Namespace: row.Namespace, Name: row.Name}.String())
		if !strings.Contains(message, row.Message) && !slices.Contains(unsaid, row.Message) {
			unsaid = append(unsaid, row.Message)
		}
	}
	if len(unsaid) > 0 {
		message += ", reason: " + strings.Join(unsaid, ",")
	}
	if len(culprits) > 0 {
		message = strings.Join(culprits, ", ") + ": " + message
	}
	return failedAttempt(state.SyncResult, message)
}
