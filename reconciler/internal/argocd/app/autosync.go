package app

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// defaultRetries is the retry limit of an automated sync whose policy has no retry block.
const defaultRetries = 5

// autoSyncDecision says what automated sync does after a comparison. At most one of Start, Wait and Error is
// set.
type autoSyncDecision struct {
	Start *api.Operation
	// Wait is the time left in the selfHeal backoff.
	Wait time.Duration
	// Error is the message for a SyncError condition.
	Error string
	// Skipped is the reason, for the log, why an OutOfSync Application is not synced.
	Skipped string
	// WindowClosed is set, and nothing else is, if a sync window rules out a sync.
	WindowClosed bool
}

// decideAutoSync decides whether to start an automated sync. The Application's status must hold a fresh
// comparison, and its sync windows must be open. If the current revision has already been synced, the
// Application has drifted and [decideSelfHeal] decides.
func decideAutoSync(app *api.Application, backoff settings.SelfHeal, now time.Time) autoSyncDecision {
	policy, status := app.Spec.SyncPolicy, &app.Status
	if !policy.IsAutomated() || app.Operation != nil || app.DeletionTimestamp != nil || status.Sync.Status != api.OutOfSync {
		return autoSyncDecision{}
	}
	automated := policy.Automated
	needsApply := func(r api.ResourceStatus) bool { return r.Status != api.Synced && !r.RequiresPruning }
	if !automated.Prunes() && !slices.ContainsFunc(status.Resources, needsApply) {
		return autoSyncDecision{Skipped: "need to prune extra resources only but automated prune is disabled"}
	}

	decision := autoSyncDecision{Start: automatedOperation(app)}
	if last := status.OperationState; alreadyAttempted(app) {
		if last.Phase != api.OperationSucceeded {
			return autoSyncDecision{Error: failedAttemptMessage(last.SyncResult, last.Message)}
		}
		if decision = decideSelfHeal(app, backoff, now); decision.Start == nil {
			return decision
		}
	}
	survives := func(r api.ResourceStatus) bool { return !r.RequiresPruning }
	if automated.Prunes() && !automated.AllowsEmpty() && !slices.ContainsFunc(status.Resources, survives) {
		return autoSyncDecision{Error: fmt.Sprintf("Skipping sync attempt to %s: auto-sync will wipe out all resources", comparedRevisions(app))}
	}
	return decision
}

// alreadyAttempted reports whether the last operation was for the current sources and revisions. Argo CD
// remembers no earlier operation.
func alreadyAttempted(app *api.Application) bool {
	last := app.Status.OperationState
	switch {
	case last == nil:
		return false
	case last.SyncResult == nil:
		return last.Phase.Completed()
	}
	attempted := attemptedTarget(last.SyncResult)
	return slices.Equal(attempted.Revisions, comparedRevisions(app)) && semanticEqual(attempted.Sources, app.Spec.AllSources())
}

func automatedOperation(app *api.Application) *api.Operation {
	policy := app.Spec.SyncPolicy
	operation := &api.Operation{
		InitiatedBy: api.OperationInitiator{Automated: true},
		Retry:       api.RetryStrategy{Limit: defaultRetries},
		Sync: &api.SyncOperation{
			Revision: app.Status.Sync.Revision, Revisions: app.Status.Sync.Revisions,
			Prune: policy.Automated.Prunes(), SyncOptions: policy.SyncOptions,
		},
	}
	if sources := app.Spec.AllSources(); app.Spec.HasMultipleSources() {
		operation.Sync.Sources = sources
	} else {
		operation.Sync.Source = &sources[0]
	}
	if policy.Retry != nil {
		operation.Retry = *policy.Retry
	}
	return operation
}

func failedAttemptMessage(result *api.SyncOperationResult, message string) string {
	var revisions []string
	if result != nil {
		revisions = attemptedTarget(result).Revisions
	}
	return fmt.Sprintf("Failed last sync attempt to %s: %s", revisions, message)
}

// planAutoSync is [decideAutoSync] within the Application's sync windows. It is the only part of a refresh, besides Lua
// health checks, that depends on the time.
func (c *Controller) planAutoSync(app *api.Application, windows project.Windows) autoSyncDecision {
	if open, _ := c.WindowsPermit(windows, false, time.Time{}); !open {
		return autoSyncDecision{WindowClosed: true}
	}
	return decideAutoSync(app, c.Settings().SelfHeal, c.host.Now())
}

// autoSync carries out the result of [Controller.planAutoSync], and sets or clears the SyncError condition.
func (c *Controller) autoSync(app *application, scope compare.Scope) {
	failure := c.unresolvedFailure(app)
	if failure != "" {
		c.host.Notice(app.ref, strictFailedSyncNotice)
		app.Status.Health.Status = health.Worst(app.Status.Health.Status, api.Degraded)
	}
	decision := c.planAutoSync(&app.Application, scope.Project.Windows(&app.Application))
	if !decision.WindowClosed || scope.Settings.StrictOptions.DegradeOnFailedSync {
		setCondition(&app.Status, api.SyncError, cmp.Or(failure, decision.Error), c.timestamp())
	}
	switch {
	case decision.Start != nil:
		app.Operation, app.Status.OperationState = decision.Start, nil
	case decision.Wait > 0:
		c.host.Schedule(taskFor(backoffTask, app.ref), decision.Wait)
	}
	c.logAutoSync(&app.Application, decision)
}

func (c *Controller) logAutoSync(app *api.Application, decision autoSyncDecision) {
	switch {
	case decision.WindowClosed && app.Status.Sync.Status == api.OutOfSync:
		c.logf(app, info, "Sync prevented by sync window")
	case decision.Skipped != "":
		c.logf(app, info, "Skipping auto-sync: %s", decision.Skipped)
	}
}

// unresolvedFailure returns the message of the failed sync attempt that keeps an Application Degraded under
// the strict profile, or "". The failure is forgotten once the Application is Synced.
func (c *Controller) unresolvedFailure(app *application) string {
	if app.Status.Sync.Status == api.Synced || !c.Settings().StrictOptions.DegradeOnFailedSync {
		c.updateInternalState(app.ref, func(s *internalState) { s.FailedAttempt = "" })
	}
	return c.internalStateOf(app.ref).FailedAttempt
}
