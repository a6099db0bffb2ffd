package reconciler

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/app"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
)

// DryRunResult is the answer to the dry run of one object. If the object's name is generated, the name in Ref is the
// prefix followed by "*". Err is nil if the object was accepted. Otherwise it is a [*NotPermittedError], or wraps the
// API server's error if there is one.
type DryRunResult = sync.DryRunResult

// NotPermittedError says that an Application's project forbids an object.
type NotPermittedError = app.NotPermittedError

// DryRun sends each wanted object of an Application's latest revision, hooks included, to the destination cluster as a
// server-side dry run, with the options that a sync would use. An object that a sync skips or excludes gets no result.
// If DryRun returns an error, nothing was sent.
//
// DryRun stores nothing, but may release the world lock.
func (r *Reconciler) DryRun(app apiserver.Ref, wanted func(apiserver.Ref) bool) ([]DryRunResult, error) {
	return r.apps.DryRun(app, wanted)
}
