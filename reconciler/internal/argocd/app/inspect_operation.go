package app

import (
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
)

// OperationInspection is what an Application's status does not say about its latest operation.
type OperationInspection struct {
	// Plan has the tasks of the latest attempt, whether or not they ran. It is empty if no attempt has begun, or if
	// the attempt's manifests cannot be rendered.
	Plan []*sync.Task
	// Awaited has the tasks in Plan that the operation is waiting for.
	Awaited []*sync.Task
	// RetryAt is the time of the next attempt, if the operation is between two attempts.
	RetryAt time.Time
}

// InspectOperation plans an Application's latest operation again, at the revisions that it was pinned to. It does
// not change the simulation, but may release the world lock while it renders.
func (c *Controller) InspectOperation(ref apiserver.Ref) (inspection OperationInspection) {
	app := c.read(ref)
	if app == nil || app.Status.OperationState == nil {
		return inspection
	}
	state := app.Status.OperationState
	if awaitsRetry(state) {
		inspection.RetryAt, _ = retryAt(state, c.Settings().StrictOptions) // an invalid backoff ends the operation instead
	}
	validation := project.Validate(c.home.Reader, c.Settings(), &app.Application)
	if len(validation.Conditions) > 0 || state.Operation.Sync == nil || state.SyncResult == nil {
		return inspection
	}
	view := *c
	view.repos, view.readOnly = c.repos.ReadOnly(), true
	scope, target := c.scope(app, validation), attemptedTarget(state.SyncResult)
	target.Local = state.Operation.Sync.Manifests
	loaded := view.loadManifests(app, scope, target, refreshTrigger{level: levelRecent})
	if loaded.err != nil || scope.Unreachable != nil {
		return inspection
	}
	request := syncRequest(scope, view.compareWith(scope, loaded), state)
	inspection.Plan = sync.Plan(request, state.SyncResult.Resources)
	if state.FinishedAt == nil {
		inspection.Awaited = sync.Awaited(request, inspection.Plan)
	}
	return inspection
}
