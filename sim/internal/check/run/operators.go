package run

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/internal/objectstatus"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

// This file has what a rehearsal takes for granted about custom resources.

// promoteRollouts ends the pauses of Argo Rollouts, as a person or the passing of time would, so that the whole
// of an update is rehearsed.
func (r *Runner) promoteRollouts() error {
	for _, cluster := range r.World.Clusters() {
		for _, object := range kube.OfType[*unstructured.Unstructured](cluster.API.List(rollout.Kind, "")) {
			promoted, err := rollout.Promote(cluster.API.Client("kubectl-argo-rollouts"), object)
			if err != nil {
				return err
			}
			if name := object.GetNamespace() + "/" + object.GetName(); promoted && !slices.Contains(r.promoted, name) {
				r.promoted = append(r.promoted, name)
			}
		}
	}
	return nil
}

func (r *Runner) operatorAssumptions() (all []string) {
	if len(r.promoted) > 0 {
		all = append(all, "these Rollouts are promoted past each of their pauses: "+state.List(r.promoted))
	}
	if kinds := r.kindsWithoutStatus(); len(kinds) > 0 {
		all = append(all, "these kinds are assumed healthy, because nothing gives them a status here: "+strings.Join(kinds, ", "))
	}
	return all
}

// kindsWithoutStatus lists the custom kinds that apps deploy and that no controller or stand-in acts on. It leaves
// out the kinds that are known never to have a status.
func (r *Runner) kindsWithoutStatus() (kinds []string) {
	for _, app := range r.Head.Apps {
		for _, o := range app.Objects {
			live, custom := r.Head.Live(state.Key{Server: app.Server, Ref: o.Ref}).(*unstructured.Unstructured)
			if !custom || objectstatus.IsWritten(live) || o.Ref.Group == "gitopsim.dev" || r.assumer.StandIns.For(o.Ref.GroupKind()) != nil {
				continue
			}
			if r.Head.Clusters[app.Server].HasStatusSubresource(live.GroupVersionKind()) {
				kinds = append(kinds, o.Ref.GroupKind().String())
			}
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
