package sim

import (
	"cmp"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// What is asked of [ArgoCD], and what it answers.
type (
	// CreateRequest asks for an Application.
	CreateRequest = argoserver.CreateRequest
	// UpdateRequest replaces an Application's spec.
	UpdateRequest = argoserver.UpdateRequest
	// SyncRequest asks for a manual sync.
	SyncRequest = argoserver.SyncRequest
	// RollbackRequest asks for a sync to an entry of the history.
	RollbackRequest = argoserver.RollbackRequest
	// DeleteRequest says what becomes of a deleted Application's objects.
	DeleteRequest = argoserver.DeleteRequest
	// Inspection is an Application with what lies behind its status.
	Inspection = argoserver.Inspection
	// Outcome is "created", "updated" or "unchanged".
	Outcome = argoserver.Outcome
)

// ArgoCD is Argo CD's API server. An Application is named "web" in the argocd
// namespace, or "team/web". No method lets time pass. A refusal has Argo CD's
// words, and is a Status error of k8s.io/apimachinery/pkg/api/errors.
type ArgoCD struct{ world *world.World }

// ArgoCD returns the cluster's Argo CD API server.
func (c *Cluster) ArgoCD() ArgoCD { return ArgoCD{c.world} }

func (a ArgoCD) do(work func(argoserver.Server) error) error {
	return a.world.Do(func() error {
		client := a.world.Home.API.Client(argoserver.Manager)
		client.External = true // so that a recording has it
		return work(argoserver.Server{Client: client, Reconciler: a.world.Reconciler, Now: a.world.Loop.Now()})
	})
}

func ask[Answer any](a ArgoCD, work func(argoserver.Server) (Answer, error)) (answer Answer, err error) {
	err = a.do(func(s argoserver.Server) (err error) {
		answer, err = work(s)
		return err
	})
	return answer, err
}

func (a ArgoCD) published() apiserver.Reader { return a.world.Home.API.At(a.world.Store.Published()) }

// Applications returns every Application, in order of namespace and name.
func (a ArgoCD) Applications() ([]*api.Application, error) {
	return argoserver.List[api.Application](a.published(), api.ApplicationKind)
}

// Inspect looks at an Application as of its last refresh or, given one for each source, at other revisions.
func (a ArgoCD) Inspect(app string, revisions ...string) (Inspection, error) {
	return ask(a, func(s argoserver.Server) (Inspection, error) { return s.Inspect(argoserver.AppRef(app), revisions) })
}

// Create checks an Application against its project, cluster and sources, and stores it.
func (a ArgoCD) Create(q CreateRequest) (Outcome, error) {
	return ask(a, func(s argoserver.Server) (Outcome, error) { return s.Create(q) })
}

// Update checks a spec as Create does, and stores it.
func (a ArgoCD) Update(app string, q UpdateRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Update(argoserver.AppRef(app), q) })
}

// Refresh asks for a comparison with fresh refs and, if hard is set, a fresh render.
func (a ArgoCD) Refresh(app string, hard bool) error {
	return a.do(func(s argoserver.Server) error { return s.Refresh(argoserver.AppRef(app), hard) })
}

// Sync requests a manual sync.
func (a ArgoCD) Sync(app string, q SyncRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Sync(argoserver.AppRef(app), q) })
}

// Rollback requests a sync to an earlier revision. It is refused while auto-sync is on.
func (a ArgoCD) Rollback(app string, q RollbackRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Rollback(argoserver.AppRef(app), q) })
}

// Terminate asks the running operation to stop.
func (a ArgoCD) Terminate(app string) error {
	return a.do(func(s argoserver.Server) error { return s.Terminate(argoserver.AppRef(app)) })
}

// Delete deletes an Application and, by default, its objects.
func (a ArgoCD) Delete(app string, q DeleteRequest) error {
	return a.do(func(s argoserver.Server) error { return s.Delete(argoserver.AppRef(app), q) })
}

// Projects returns every AppProject.
func (a ArgoCD) Projects() ([]*api.AppProject, error) {
	return argoserver.List[api.AppProject](a.published(), api.AppProjectKind)
}

// CreateProject makes a project or, with upsert, replaces the spec of one that differs.
func (a ArgoCD) CreateProject(project *api.AppProject, upsert bool) (Outcome, error) {
	return ask(a, func(s argoserver.Server) (Outcome, error) { return s.CreateProject(project, upsert) })
}

// DeleteProject deletes a project that no Application uses.
func (a ArgoCD) DeleteProject(name string) error {
	return a.do(func(s argoserver.Server) error { return s.DeleteProject(name) })
}

// ApplicationSets returns every ApplicationSet.
func (a ArgoCD) ApplicationSets() ([]*api.ApplicationSet, error) {
	return argoserver.List[api.ApplicationSet](a.published(), api.ApplicationSetKind)
}

// Generate returns the Applications that a set would make, and stores nothing.
func (a ArgoCD) Generate(set api.ApplicationSet) ([]*api.Application, error) {
	set.Namespace = cmp.Or(set.Namespace, api.Namespace)
	return ask(a, func(s argoserver.Server) ([]*api.Application, error) { return s.Reconciler.Generate(&set) })
}
