package app

import (
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// Inspection is the controller's current view of an Application.
type Inspection struct {
	Scope compare.Scope
	// Comparison is nil if the Application's spec is invalid.
	Comparison *compare.Result
	// LoadError is set if the manifests could not be fetched or rendered.
	LoadError     error
	Tree, Orphans []tree.Node
	// Plan has the tasks of the running operation or, if there is none, of a full sync.
	Plan []*sync.Task
	// Awaited has the tasks in Plan that the operation is waiting for.
	Awaited []*sync.Task
}

// Inspect compares an Application at the given revisions or, if there are none, at those of its last refresh.
// It does not change the simulation, but may release the world lock while it renders.
func (c *Controller) Inspect(ref apiserver.Ref, revisions []string) (Inspection, error) {
	app := c.read(ref)
	if app == nil {
		return Inspection{}, fmt.Errorf("application %s/%s not found", ref.Namespace, ref.Name)
	}
	validation := project.Validate(c.home.Reader, c.Settings(), &app.Application)
	if len(validation.Conditions) > 0 {
		return Inspection{}, nil
	}
	view := *c
	view.repos, view.readOnly = c.repos.ReadOnly(), true
	scope, target := c.scope(app, validation), specTarget(&app.Application)
	if len(revisions) > 0 {
		target.Revisions, target.Local = revisions, nil
	} else if sourcesUnchanged(&app.Application) {
		target.Revisions = comparedRevisions(&app.Application)
	}
	loaded := view.loadManifests(app, scope, target, refreshTrigger{level: levelRecent})
	inspection := Inspection{Scope: scope, Comparison: view.compareWith(scope, loaded), LoadError: loaded.err}
	if scope.Unreachable != nil {
		return inspection, nil
	}
	inspection.Tree = resourceTree(scope)
	if scope.Project.MonitorsOrphans() {
		inspection.Orphans = c.orphans(scope)
	}

	state, comparison := app.Status.OperationState, inspection.Comparison
	if state != nil && !state.Phase.Completed() && state.Operation.Sync != nil && state.SyncResult != nil {
		pinned := attemptedTarget(state.SyncResult)
		pinned.Local = target.Local
		loaded = view.loadManifests(app, scope, pinned, refreshTrigger{level: levelRecent})
		comparison = view.compareWith(scope, loaded)
	} else {
		state = &api.OperationState{
			Operation: api.Operation{Sync: &api.SyncOperation{SyncOptions: app.Spec.SyncPolicy.Options()}},
			StartedAt: c.timestamp(), SyncResult: &api.SyncOperationResult{Revision: app.Status.Sync.Revision},
		}
	}
	if loaded.err == nil {
		request := syncRequest(scope, comparison, state)
		inspection.Plan = sync.Plan(request, state.SyncResult.Resources)
		if state.Phase != "" && !awaitsRetry(state) {
			inspection.Awaited = sync.Awaited(request, inspection.Plan)
		}
	}
	return inspection, nil
}
