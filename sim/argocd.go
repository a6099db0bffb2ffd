package sim

import (
	"cmp"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// ArgoCDVersion is the Argo CD release that is modelled.
const ArgoCDVersion = reconciler.ArgoCDVersion

// Profile is a set of defaults for Argo CD's settings.
type Profile = reconciler.Profile

// The profiles.
const (
	// Strict is Argo CD as tutorials describe it.
	Strict = reconciler.Strict
	// Stock is Argo CD with the settings that it ships with.
	Stock = reconciler.Stock
)

// The requests and results of [ArgoCD]'s methods.
type (
	// CreateRequest asks to create an Application.
	CreateRequest = argoserver.CreateRequest
	// UpdateRequest replaces an Application's spec.
	UpdateRequest = argoserver.UpdateRequest
	// SyncRequest asks for a manual sync.
	SyncRequest = argoserver.SyncRequest
	// RollbackRequest asks for a sync to an entry of the Application's history.
	RollbackRequest = argoserver.RollbackRequest
	// DeleteRequest says whether and how an Application's objects are deleted with it.
	DeleteRequest = argoserver.DeleteRequest
	// Inspection is an Application with its diffs, resource tree, sync plan and sync windows.
	Inspection = argoserver.Inspection
	// OperationReport has the tasks of an Application's latest operation, and the time of its next retry.
	OperationReport = reconciler.OperationReport
	// Outcome is "created", "updated" or "unchanged".
	Outcome = argoserver.Outcome
)

// ArgoCD is Argo CD's API server. An Application is named "web" if it is in the argocd namespace, and otherwise
// "NAMESPACE/web". No method lets virtual time pass. A rejected request returns Argo CD's own message, as a
// StatusError of k8s.io/apimachinery/pkg/api/errors.
type ArgoCD struct{ world *world.World }

// ArgoCD returns the cluster's Argo CD API server.
func (c *Cluster) ArgoCD() ArgoCD { return ArgoCD{c.world} }

func (a ArgoCD) do(work func(argoserver.Server) error) error {
	return a.world.Do(func() error {
		client := a.world.Home.API.Client(argoserver.Manager)
		client.External = true // so that Cluster.Record includes the write
		return work(a.world.ArgoCD.Server(client))
	})
}

func withServer[Result any](a ArgoCD, work func(argoserver.Server) (Result, error)) (result Result, err error) {
	err = a.do(func(s argoserver.Server) (err error) {
		result, err = work(s)
		return err
	})
	return result, err
}

func (a ArgoCD) published() apiserver.Reader { return a.world.Home.API.At(a.world.Store.Published()) }

// Applications returns every Application, in order of namespace and name.
func (a ArgoCD) Applications() ([]*api.Application, error) {
	return argoserver.List[api.Application](a.published(), api.ApplicationKind)
}

// Inspect returns the details of an Application at the revisions of its last refresh. To inspect other revisions,
// give one for each source.
func (a ArgoCD) Inspect(app string, revisions ...string) (Inspection, error) {
	return withServer(a, func(s argoserver.Server) (Inspection, error) { return s.Inspect(argoserver.AppRef(app), revisions) })
}

// InspectOperation returns the details of an Application's running or last operation.
func (a ArgoCD) InspectOperation(app string) (OperationReport, error) {
	return withServer(a, func(s argoserver.Server) (OperationReport, error) { return s.InspectOperation(argoserver.AppRef(app)) })
}

// Create validates an Application's project, cluster and sources, and stores the Application.
func (a ArgoCD) Create(request CreateRequest) (Outcome, error) {
	return withServer(a, func(s argoserver.Server) (Outcome, error) { return s.Create(request) })
}

// Update validates a spec as Create does, and stores it.
func (a ArgoCD) Update(app string, request UpdateRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Update(argoserver.AppRef(app), request) })
}

// Refresh asks Argo CD to list the repository's refs again and compare. A hard refresh also renders again.
func (a ArgoCD) Refresh(app string, hard bool) error {
	return a.do(func(s argoserver.Server) error { return s.Refresh(argoserver.AppRef(app), hard) })
}

// Sync requests a manual sync.
func (a ArgoCD) Sync(app string, request SyncRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Sync(argoserver.AppRef(app), request) })
}

// Rollback requests a sync to an earlier revision. It is refused while auto-sync is on.
func (a ArgoCD) Rollback(app string, request RollbackRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Rollback(argoserver.AppRef(app), request) })
}

// Terminate asks the running operation to stop, or cancels one that has not started.
func (a ArgoCD) Terminate(app string) error {
	return a.do(func(s argoserver.Server) error { return s.Terminate(argoserver.AppRef(app)) })
}

// Delete deletes an Application and, by default, its objects.
func (a ArgoCD) Delete(app string, request DeleteRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Delete(argoserver.AppRef(app), request) })
}

// Projects returns every AppProject.
func (a ArgoCD) Projects() ([]*api.AppProject, error) {
	return argoserver.List[api.AppProject](a.published(), api.AppProjectKind)
}

// CreateProject creates a project. With upsert, it replaces the spec of an existing project.
func (a ArgoCD) CreateProject(project *api.AppProject, upsert bool) (Outcome, error) {
	return withServer(a, func(s argoserver.Server) (Outcome, error) { return s.CreateProject(project, upsert) })
}

// DeleteProject deletes a project that no Application uses.
func (a ArgoCD) DeleteProject(name string) error {
	return a.do(func(s argoserver.Server) error { return s.DeleteProject(name) })
}

// ApplicationSets returns every ApplicationSet.
func (a ArgoCD) ApplicationSets() ([]*api.ApplicationSet, error) {
	return argoserver.List[api.ApplicationSet](a.published(), api.ApplicationSetKind)
}

// Generate returns the Applications that an ApplicationSet would create. It stores nothing.
func (a ArgoCD) Generate(set api.ApplicationSet) ([]*api.Application, error) {
	set.Namespace = cmp.Or(set.Namespace, api.Namespace)
	return withServer(a, func(s argoserver.Server) ([]*api.Application, error) { return s.Reconciler.Generate(&set) })
}
