package app

import (
	"fmt"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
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

	operation, wanted := automatedOperation(app), comparedRevisions(app)
	if last := status.OperationState; alreadyAttempted(app) {
		if last.Phase != api.OperationSucceeded {
			return autoSyncDecision{Error: failedAttempt(last.SyncResult, last.Message)}
		}
		if !automated.SelfHeals() {
			return autoSyncDecision{Skipped: fmt.Sprintf("most recent sync already to %s", wanted)}
		}
		heals, wait := healBackoff(last, backoff, now)
		if wait > 0 {
			return autoSyncDecision{Wait: wait, Skipped: fmt.Sprintf("already attempted sync to %s with timeout %v (retrying in %v)", wanted, backoff.Timeout, wait)}
		}
		operation.Sync.SelfHealAttemptsCount = heals + 1
		operation.Sync.Resources = unsynced(status.Resources)
	}

	survives := func(r api.ResourceStatus) bool { return !r.RequiresPruning }
	if automated.Prunes() && !automated.AllowsEmpty() && !slices.ContainsFunc(status.Resources, survives) {
		return autoSyncDecision{Error: fmt.Sprintf("Skipping sync attempt to %s: auto-sync will wipe out all resources", wanted)}
	}
	return autoSyncDecision{Start: operation}
}

// healBackoff returns how many heals have run in a row, and how long the next must still wait.
// Time alone never resets the count; any other kind of sync does.
func healBackoff(last *api.OperationState, backoff settings.SelfHeal, now time.Time) (heals int64, wait time.Duration) {
	if last.Operation.Sync != nil {
		heals = last.Operation.Sync.SelfHealAttemptsCount
	}
	wait = backoff.Wait(heals)
	if last.FinishedAt != nil {
		wait -= now.Sub(last.FinishedAt.Time)
	}
	return heals, wait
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
	attempted := attemptedSources(last.SyncResult)
	return slices.Equal(attempted.Revisions, comparedRevisions(app)) && same(attempted.Sources, app.Spec.AllSources())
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

// unsynced makes a heal a partial sync, which runs no hooks and adds no history.
func unsynced(resources []api.ResourceStatus) []api.SyncOperationResource {
	var selected []api.SyncOperationResource
	for _, r := range resources {
		if r.Status != api.Synced {
			selected = append(selected, api.SyncOperationResource{Group: r.Group, Kind: r.Kind, Name: r.Name})
		}
	}
	return selected
}

func failedAttempt(result *api.SyncOperationResult, message string) string {
	var revisions []string
	if result != nil {
		revisions = attemptedSources(result).Revisions
	}
	return fmt.Sprintf("Failed last sync attempt to %s: %s", revisions, message)
}
