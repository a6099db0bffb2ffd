package app

import (
	"fmt"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// decideSelfHeal decides whether to revert drift. It is called for an automated Application that is OutOfSync
// although its last sync, to the current revision, succeeded.
//
// A selfHeal is a partial sync of the resources that are out of sync, so it runs no hooks and adds nothing to
// the history.
func decideSelfHeal(app *api.Application, backoff settings.SelfHeal, now time.Time) autoSyncDecision {
	revisions := comparedRevisions(app)
	if !app.Spec.SyncPolicy.Automated.SelfHeals() {
		return autoSyncDecision{Skipped: fmt.Sprintf("most recent sync already to %s", revisions)}
	}
	attempts, wait := selfHealBackoff(app.Status.OperationState, backoff, now)
	if wait > 0 {
		reason := fmt.Sprintf("already attempted sync to %s with timeout %v (retrying in %v)", revisions, backoff.Timeout, wait)
		return autoSyncDecision{Wait: wait, Skipped: reason}
	}
	operation := automatedOperation(app)
	operation.Sync.SelfHealAttemptsCount = attempts + 1
	operation.Sync.Resources = outOfSyncResources(app.Status.Resources)
	return autoSyncDecision{Start: operation}
}

// selfHealBackoff returns how many selfHeal syncs have run in a row, and how long the next one must still wait.
// The count is reset by any other kind of sync, but never by the passing of time.
func selfHealBackoff(last *api.OperationState, backoff settings.SelfHeal, now time.Time) (attempts int64, wait time.Duration) {
	if last.Operation.Sync != nil {
		attempts = last.Operation.Sync.SelfHealAttemptsCount
	}
	wait = backoff.Wait(attempts)
	if last.FinishedAt != nil {
		wait -= now.Sub(last.FinishedAt.Time)
	}
	return attempts, wait
}

// outOfSyncResources selects the resources whose status is not Synced.
func outOfSyncResources(resources []api.ResourceStatus) []api.SyncOperationResource {
	var selected []api.SyncOperationResource
	for _, r := range resources {
		if r.Status != api.Synced {
			selected = append(selected, api.SyncOperationResource{Group: r.Group, Kind: r.Kind, Name: r.Name})
		}
	}
	return selected
}
