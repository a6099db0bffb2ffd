package scenario

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/engine/flux"
)

// reconcileStep works like flux reconcile, but does not wait.
type reconcileStep struct {
	Named      `yaml:",inline"`
	WithSource bool `yaml:"withSource,omitempty"`
	Force      bool `yaml:"force,omitempty"`
	Reset      bool `yaml:"reset,omitempty"`
}

func (r *reconcileStep) play(env stepEnv) error {
	return r.withObject(env, flux.CommandManager, func(client apiserver.Client, ref apiserver.Ref, _ apiserver.Resource) error {
		return env.world.Flux.Reconcile(client, ref, flux.ReconcileOptions{WithSource: r.WithSource, Force: r.Force, Reset: r.Reset})
	})
}
