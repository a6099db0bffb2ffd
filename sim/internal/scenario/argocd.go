package scenario

import (
	"cmp"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
)

// App names an Application: "web" in the argocd namespace, or "team/web".
type App struct {
	App string `yaml:"app"`
}

func (a App) check() error { return need("app", a.App != "") }

// object is a part of a merge patch.
type object = map[string]any

// ask runs work holding the turn, with a server that writes as the given manager.
func (a App) ask(t target, manager string, work func(argoserver.Server, apiserver.Ref) error) error {
	t.cluster = t.world.Home
	return t.write(manager, func(client apiserver.Client) error {
		return work(argoserver.Server{Client: client, Reconciler: t.world.Reconciler, Now: t.world.Loop.Now()}, argoserver.AppRef(a.App))
	})
}

// patch makes one of the server's writes as kubectl patch would: the controller
// meets it with none of the server's checks before it.
func (a App) patch(t target, write func(argoserver.Server, apiserver.Ref) error) error {
	return a.ask(t, "kubectl-patch", func(s argoserver.Server, ref apiserver.Ref) error { return asKubectl(write(s, ref)) })
}

// Refresh sets the refresh annotation, as a webhook does.
type Refresh struct {
	App  `yaml:",inline"`
	Hard bool `yaml:"hard,omitempty"`
}

func (r *Refresh) play(t target) error {
	return r.patch(t, func(s argoserver.Server, ref apiserver.Ref) error { return s.Refresh(ref, r.Hard) })
}

// Sync requests a manual sync, and does not wait for it.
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

// Terminate stops the running operation.
type Terminate struct {
	App `yaml:",inline"`
}

func (s *Terminate) play(t target) error { return s.patch(t, argoserver.Server.SetTerminating) }

// Rollback is argocd app rollback, with its refusals. It does not wait.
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
