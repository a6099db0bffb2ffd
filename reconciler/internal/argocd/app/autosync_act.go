package app

import (
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
)

// autoSync carries out the result of [decideAutoSync], and sets or clears the SyncError condition.
func (c *Controller) automate(app *application, scope compare.Scope) {
	failure := c.lingeringFailure(app)
	if failure != "" {
		app.Status.Health.Status = health.Worst(app.Status.Health.Status, api.Degraded)
	}
	if open, _ := scope.Project.Windows(&app.Application).Permit(c.host.Now(), false, time.Time{}); !open {
		if app.Status.Sync.Status == api.OutOfSync {
			c.logf(app, info, "Sync prevented by sync window")
		}
		if scope.Settings.Rigour.DegradeOnFailedSync {
			setCondition(&app.Status, api.SyncError, failure, c.stamp())
		}
		return
	}
	decision := decideAutoSync(&app.Application, scope.Settings.SelfHeal, c.host.Now())
	if failure == "" {
		failure = decision.Error
	}
	setCondition(&app.Status, api.SyncError, failure, c.stamp())
	switch {
	case decision.Start != nil:
		app.Operation, app.Status.OperationState = decision.Start, nil
	case decision.Wait > 0:
		c.host.Wake(taskFor(dueTask, app.ref), decision.Wait)
	}
	if decision.Skipped != "" {
		c.logf(app, info, "Skipping auto-sync: %s", decision.Skipped)
	}
}

// unresolvedFailure returns the message of the failed sync attempt that keeps an Application Degraded under
// the strict profile, or "". The failure is forgotten once the Application is Synced.
func (c *Controller) lingeringFailure(app *application) string {
	if app.Status.Sync.Status == api.Synced || !c.Settings().Rigour.DegradeOnFailedSync {
		c.note(app.ref, func(n *notes) { n.FailedAttempt = "" })
	}
	return c.recall(app.ref).FailedAttempt
}
