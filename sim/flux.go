package sim

import (
	"errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/addon"
	"github.com/gitopsim/gitopsim/sim/internal/engine/flux"
	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// FluxVersion is the Flux release that the add-on "flux" models.
const FluxVersion = flux.Version

// ReconcileOptions are the flags of flux reconcile: WithSource, Force and Reset.
type ReconcileOptions = flux.ReconcileOptions

// Flux does what the flux command does. An object is named as for kubectl: "kustomization/apps". No method lets
// virtual time pass, so none waits for the result.
type Flux struct{ world *world.World }

// Flux returns the commands for a cluster that has the add-on "flux".
func (c *Cluster) Flux() Flux { return Flux{c.world} }

// Reconcile asks for a source, a Kustomization or a HelmRelease to be reconciled now.
func (f Flux) Reconcile(namespace, resource string, options ReconcileOptions) error {
	return f.do(namespace, resource, func(client apiserver.Client, ref apiserver.Ref) error {
		return f.world.Flux.Reconcile(client, ref, options)
	})
}

// Suspend stops the reconciliation of a source, a Kustomization or a HelmRelease.
func (f Flux) Suspend(namespace, resource string) error {
	return f.do(namespace, resource, func(client apiserver.Client, ref apiserver.Ref) error { return flux.SetSuspended(client, ref, true) })
}

// Resume undoes [Flux.Suspend].
func (f Flux) Resume(namespace, resource string) error {
	return f.do(namespace, resource, func(client apiserver.Client, ref apiserver.Ref) error { return flux.SetSuspended(client, ref, false) })
}

func (f Flux) do(namespace, resource string, work func(apiserver.Client, apiserver.Ref) error) error {
	return f.world.Do(func() error {
		client := f.world.Home.API.Client(flux.CommandManager)
		client.External = true // so that Cluster.Record includes the write
		if !addon.Flux.IsOn(client.Reader) {
			return errors.New(`this cluster does not have Flux; add "flux" to Options.With`)
		}
		ref, _, err := scenario.Named{Resource: resource, Namespace: namespace}.Resolve(client.Reader)
		if err != nil {
			return err
		}
		return work(client, ref)
	})
}
