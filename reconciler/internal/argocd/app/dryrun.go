package app

import (
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
)

// DryRun sends the wanted objects of an Application's latest revision to its destination as server-side dry runs. It
// stores nothing, but may release the world lock.
func (c *Controller) DryRun(ref apiserver.Ref, wanted func(apiserver.Ref) bool) ([]sync.DryRunResult, error) {
	app := c.read(ref)
	if app == nil {
		return nil, fmt.Errorf("application %s/%s not found", ref.Namespace, ref.Name)
	}
	validation := project.Validate(c.home.Reader, c.Settings(), &app.Application)
	if len(validation.Conditions) > 0 {
		return nil, errors.New(formatErrors(validation.Conditions))
	}
	scope := c.scope(app, validation)
	loaded := c.loadLatest(app, scope)
	if loaded.err != nil {
		return nil, loaded.err
	}
	result, err := scope.Pair(loaded.manifests)
	if err != nil {
		return nil, err
	}
	options := app.Spec.SyncPolicy.Options()
	if options.Has("RespectIgnoreDifferences=true") {
		for i, resource := range result.Resources {
			// An object that cannot be diffed is sent as it is, so that the API server says what is wrong with it.
			one := compare.Result{Resources: []compare.Resource{resource}}
			if wanted(resource.Ref) && scope.RespectIgnored(&one) == nil {
				result.Resources[i] = one.Resources[0]
			}
		}
	}
	state := &api.OperationState{
		Operation: api.Operation{Sync: &api.SyncOperation{SyncOptions: options}}, StartedAt: c.timestamp(), SyncResult: &api.SyncOperationResult{},
	}
	state.SyncResult.Revision, _ = loaded.revisions(specTarget(&app.Application))
	destination := sync.Destination{Client: scope.Client, CheckPermitted: permissionCheck(scope)}
	return sync.DryRun(syncRequest(scope, result, state), destination, wanted), nil
}

// loadLatest loads an Application's manifests at its latest revisions, without changing the simulation.
func (c *Controller) loadLatest(app *application, scope compare.Scope) loadResult {
	revisions, err := c.Resolve(&app.Application, nil)
	if err != nil {
		return loadResult{err: err}
	}
	view := *c
	view.repos = c.repos.ReadOnly()
	return view.loadManifests(app, scope, renderTarget{Sources: app.Spec.AllSources(), Revisions: revisions}, refreshTrigger{level: levelRecent})
}
