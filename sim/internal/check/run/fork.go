package run

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// ClusterAt returns the cluster that has an address, or nil.
func ClusterAt(w *world.World, server string) *world.Cluster {
	clusters := w.Clusters()
	if i := slices.IndexFunc(clusters, func(c *world.Cluster) bool { return c.Server == server }); i >= 0 {
		return clusters[i]
	}
	return nil
}

// CreatePrerequisites prepares a fork for the dry run of an app's objects. It creates what the API server looks up
// while it admits them, and what a sync would have created by then. The caller must hold the fork's lock.
func CreatePrerequisites(fork *world.World, app *state.App) {
	cluster := ClusterAt(fork, app.Server)
	for _, key := range app.Creates {
		if assume.Type(key.Ref.Kind) == assume.Namespace && cluster.API.Get(key.Ref) == nil {
			_ = Apply(cluster, assume.NewObject("v1", key.Ref, nil)) // the dry runs show a namespace that is missing
		}
	}
	for _, kind := range []assume.Type{assume.Namespace, assume.CRD, assume.PriorityClass, assume.RuntimeClass, assume.ServiceAccount} {
		for _, o := range app.Objects {
			if assume.Type(o.Ref.Kind) == kind && (kind == assume.CRD || cluster.API.Get(o.Ref) == nil) {
				_ = Apply(cluster, o.Placed()) // its own dry run shows a refusal
			}
		}
	}
	for _, namespace := range cluster.API.List(kube.Namespace, "") { // no controller runs in the fork
		account := apiserver.Ref{Kind: string(assume.ServiceAccount), Namespace: namespace.GetName(), Name: "default"}
		if cluster.API.Get(account) == nil {
			_ = Apply(cluster, assume.NewObject("v1", account, nil)) // a namespace that is being deleted refuses it
		}
	}
}
