package flux

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

// Refresh asks for a reconciliation of any of Flux's objects. For an app it first asks for one of the app's
// sources, as flux reconcile --with-source does. Flux has no cache for a hard refresh to discard.
func (e *Engine) Refresh(ref apiserver.Ref, _ bool) error {
	return e.Reconcile(e.config.Home.Client(CommandManager), ref, ReconcileOptions{WithSource: true})
}

// Sync asks for a reconciliation, even of a release that has stalled. The app's own spec decides about pruning and
// retries.
func (e *Engine) Sync(app apiserver.Ref, _ engine.SyncOptions) error {
	return e.Reconcile(e.config.Home.Client(CommandManager), app, ReconcileOptions{Reset: app.Kind == helmv2.HelmReleaseKind})
}

// Terminate fails, because Flux has no way to stop a pass.
func (*Engine) Terminate(app apiserver.Ref) error {
	return fmt.Errorf("the reconciliation of %s cannot be stopped; it ends at its timeout", app)
}
