package argocd

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// Server returns Argo CD's API server for one request, which writes through the given client.
// The caller must hold the world lock.
func (e *Engine) Server(client apiserver.Client) argoserver.Server {
	return argoserver.Server{Client: client, Reconciler: e.Reconciler, Now: e.config.Host.Now()}
}

func (e *Engine) defaultServer() argoserver.Server {
	return e.Server(e.config.Home.Client(argoserver.Manager))
}

// DesiredObjects includes the hooks. It returns nothing for an Application whose spec is invalid.
func (e *Engine) DesiredObjects(app apiserver.Ref) ([]engine.DesiredObject, error) {
	report, err := e.Reconciler.Inspect(app)
	if err != nil {
		return nil, err
	}
	if failed := report.SourceError; failed != nil {
		return nil, &engine.Failure{Reason: engine.SourceFailed, Message: failed.Message, File: failed.File, Line: failed.Line}
	}
	var objects []engine.DesiredObject
	for _, resource := range report.Resources {
		if resource.Desired != nil {
			objects = append(objects, engine.DesiredObject{Ref: resource.Ref, Object: resource.Desired, File: resource.File, Line: resource.Line})
		}
	}
	return objects, nil
}

func (e *Engine) Refresh(app apiserver.Ref, hard bool) error {
	return e.defaultServer().Refresh(app, hard)
}

// Sync writes the operation directly, as kubectl patch would. The checks of "argocd app sync" are skipped,
// so a closed sync window shows in the Application's status and not as an error.
func (e *Engine) Sync(app apiserver.Ref, options engine.SyncOptions) error {
	server := e.defaultServer()
	current, err := argoserver.Get[api.Application](server.Client.Reader, app)
	if err != nil {
		return err
	}
	operation := argoserver.SyncRequest{Prune: options.Prune}.Operation(&current.Spec)
	if policy := current.Spec.SyncPolicy; policy == nil || policy.Retry == nil {
		operation.Retry.Limit = options.DefaultRetries
	}
	return server.SetOperation(app, operation)
}

func (e *Engine) Terminate(app apiserver.Ref) error { return e.defaultServer().Terminate(app) }
