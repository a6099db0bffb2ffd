package scenario

import (
	"cmp"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/argoserver"
)

// appTarget names the Application that a step acts on: "web" in the argocd namespace, or "team/web".
type appTarget struct {
	App string `yaml:"app"`
}

func (a appTarget) validate() error { return require("app", a.App != "") }

// object is a YAML or JSON map.
type object = map[string]any

// withServer runs work with the world lock held, and gives it an Argo CD API server that writes as the field
// manager.
func (a appTarget) withServer(env stepEnv, manager string, work func(argoserver.Server, apiserver.Ref) error) error {
	env.cluster = env.world.Home
	return env.write(manager, func(client apiserver.Client) error {
		return work(env.world.ArgoCD.Server(client), argoserver.AppRef(a.App))
	})
}

// patch makes one of the Argo CD API server's writes the way that kubectl patch would. The write reaches the
// controller without the checks that the server would make first.
func (a appTarget) patch(env stepEnv, write func(argoserver.Server, apiserver.Ref) error) error {
	return a.withServer(env, "kubectl-patch", func(s argoserver.Server, ref apiserver.Ref) error { return asKubectl(write(s, ref)) })
}

// refreshStep sets the refresh annotation, as a git webhook does.
type refreshStep struct {
	appTarget `yaml:",inline"`
	Hard      bool `yaml:"hard,omitempty"`
}

func (r *refreshStep) play(env stepEnv) error {
	return r.patch(env, func(s argoserver.Server, ref apiserver.Ref) error { return s.Refresh(ref, r.Hard) })
}

// syncStep requests a manual sync, and does not wait for it.
type syncStep struct {
	appTarget `yaml:",inline"`
	Prune     bool `yaml:"prune,omitempty"`
	DryRun    bool `yaml:"dryRun,omitempty"`
	Force     bool `yaml:"force,omitempty"`
}

func (s *syncStep) play(env stepEnv) error {
	return s.patch(env, func(server argoserver.Server, ref apiserver.Ref) error {
		app, err := argoserver.Get[api.Application](server.Client.Reader, ref)
		if err != nil {
			return err
		}
		return server.SetOperation(ref, argoserver.SyncRequest{Prune: s.Prune, DryRun: s.DryRun, Force: s.Force}.Operation(&app.Spec))
	})
}

// terminateStep stops the running operation.
type terminateStep struct {
	appTarget `yaml:",inline"`
}

func (s *terminateStep) play(env stepEnv) error {
	return s.patch(env, argoserver.Server.SetTerminating)
}

// rollbackStep works like argocd app rollback, and is rejected in the same cases. It does not wait for the
// sync.
type rollbackStep struct {
	appTarget `yaml:",inline"`
	ID        *int64 `yaml:"id"`
	Prune     bool   `yaml:"prune,omitempty"`
}

func (r *rollbackStep) validate() error {
	return cmp.Or(r.appTarget.validate(), require("id", r.ID != nil))
}

func (r *rollbackStep) play(env stepEnv) error {
	return r.withServer(env, argoserver.Manager, func(s argoserver.Server, ref apiserver.Ref) error {
		return s.Rollback(ref, argoserver.RollbackRequest{ID: *r.ID, Prune: r.Prune})
	})
}
