package scenario

import (
	"cmp"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
)

// appTarget names the Application that a step acts on: "web" in the argocd namespace, or "team/web".
type App struct {
	App string `yaml:"app"`
}

func (a App) check() error { return need("app", a.App != "") }

// object is a YAML or JSON map.
type object = map[string]any

// withServer runs work with the world lock held, and gives it an Argo CD API server that writes as the field
// manager.
func (a App) ask(t target, manager string, work func(argoserver.Server, apiserver.Ref) error) error {
	t.cluster = t.world.Home
	return t.write(manager, func(client apiserver.Client) error {
		return work(argoserver.Server{Client: client, Reconciler: t.world.Reconciler, Now: t.world.Loop.Now()}, argoserver.AppRef(a.App))
	})
}

// patch makes one of the Argo CD API server's writes the way that kubectl patch would. The write reaches the
// controller without the checks that the server would make first.
func (a App) patch(t target, write func(argoserver.Server, apiserver.Ref) error) error {
	return a.ask(t, "kubectl-patch", func(s argoserver.Server, ref apiserver.Ref) error { return asKubectl(write(s, ref)) })
}

// refreshStep sets the refresh annotation, as a git webhook does.
type Refresh struct {
	App  `yaml:",inline"`
	Hard bool `yaml:"hard,omitempty"`
}

func (r *Refresh) play(t target) error {
	return r.patch(t, func(s argoserver.Server, ref apiserver.Ref) error { return s.Refresh(ref, r.Hard) })
}

// syncStep requests a manual sync, and does not wait for it.
type Sync struct {
	App    `yaml:",inline"`
	Prune  bool `yaml:"prune,omitempty"`
	DryRun bool `yaml:"dryRun,omitempty"`
	Force  bool `yaml:"force,omitempty"`
}

func (s *Sync) play(t target) error {
	return s.patch(t, func(server argoserver.Server, ref apiserver.Ref) error {
		app, err := argoserver.Get[api.Application](server.Client.Reader, ref)
		if err != nil {
			return err
		}
		return server.SetOperation(ref, argoserver.SyncRequest{Prune: s.Prune, DryRun: s.DryRun, Force: s.Force}.Operation(&app.Spec))
	})
}

// terminateStep stops the running operation.
type Terminate struct {
	App `yaml:",inline"`
}

func (s *Terminate) play(t target) error { return s.patch(t, argoserver.Server.SetTerminating) }

// rollbackStep works like argocd app rollback, and is rejected in the same cases. It does not wait for the
// sync.
type Rollback struct {
	App   `yaml:",inline"`
	ID    *int64 `yaml:"id"`
	Prune bool   `yaml:"prune,omitempty"`
}

func (r *Rollback) check() error { return cmp.Or(r.App.check(), need("id", r.ID != nil)) }

func (r *Rollback) play(t target) error {
	return r.ask(t, argoserver.Manager, func(s argoserver.Server, ref apiserver.Ref) error {
		return s.Rollback(ref, argoserver.RollbackRequest{ID: *r.ID, Prune: r.Prune})
	})
}
