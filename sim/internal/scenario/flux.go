package scenario

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine/flux"
)

// Reconcile is the step that works like flux reconcile, but does not wait.
type Reconcile struct {
	Named `yaml:",inline"`
	Force bool `yaml:"force,omitempty"`
	Reset bool `yaml:"reset,omitempty"`
}

func (r *Reconcile) play(env stepEnv) error {
	return r.withObject(env, flux.CommandManager, func(_ apiserver.Client, ref apiserver.Ref, _ apiserver.Resource) error {
		return flux.RequestReconcile(env.cluster.API, ref, env.world.Loop.Now(), flux.ReconcileOptions{Force: r.Force, Reset: r.Reset})
	})
}
