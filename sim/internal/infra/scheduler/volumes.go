package scheduler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/volumes"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// volumeConstraints is what a pod's claims require of its node.
type volumeConstraints struct {
	bound   []*corev1.PersistentVolume
	unbound []volumes.BindOptions // the claims that wait for their first consumer
	inUse   bool                  // another pod uses one of the ReadWriteOncePod claims
}

// volumeConstraintsFor looks up a pod's claims. problem is not empty if the pod cannot be scheduled on any
// node yet.
func (s scheduler) volumeConstraintsFor(pod *corev1.Pod) (constraints volumeConstraints, problem string) {
	for _, name := range index.ClaimsOf(pod) {
		claim := kube.Get[*corev1.PersistentVolumeClaim](s.Env, apiserver.RefIn(kube.PersistentVolumeClaim, pod.Namespace, name))
		switch {
		case claim == nil && isEphemeral(pod, name):
			return constraints, fmt.Sprintf("waiting for ephemeral volume controller to create the persistentvolumeclaim %q", name)
		case claim == nil:
			return constraints, fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case claim.DeletionTimestamp != nil:
			return constraints, fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case claim.Status.Phase == corev1.ClaimLost:
			return constraints, fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q", name, claim.Spec.VolumeName)
		case claim.Status.Phase == corev1.ClaimBound:
			if pv := kube.Get[*corev1.PersistentVolume](s.Env, apiserver.RefIn(kube.PersistentVolume, "", claim.Spec.VolumeName)); pv != nil {
				constraints.bound = append(constraints.bound, pv)
			}
			if slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) {
				constraints.inUse = constraints.inUse || slices.ContainsFunc(index.PodsUsing(s.Env, pod.Namespace, name), index.OccupiesNode)
			}
		default:
			options := volumes.BindOptionsFor(s.Env, claim)
			if !options.WaitsForConsumer() {
				return constraints, "pod has unbound immediate PersistentVolumeClaims"
			}
			constraints.unbound = append(constraints.unbound, options)
		}
	}
	return constraints, ""
}

func isEphemeral(pod *corev1.Pod, claim string) bool {
	name, ok := strings.CutPrefix(claim, pod.Name+"-")
	return ok && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name && v.Ephemeral != nil })
}

func (v volumeConstraints) filterVolumes(c candidate) unschedulableReason {
	if v.inUse {
		return unschedulable("node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod")
	}
	for _, pv := range v.bound {
		if volume.CheckNodeAffinity(pv, c.Labels) != nil {
			return unresolvable("node(s) didn't match PersistentVolume's node affinity")
		}
	}
	for _, options := range v.unbound {
		if !options.CanBindOn(c.Node) {
			return unresolvable("node(s) didn't find available persistent volumes to bind")
		}
	}
	return unschedulableReason{}
}

// setSelectedNode annotates the claims with the chosen node, which tells the volume controller to bind them.
func (s scheduler) setSelectedNode(unbound []volumes.BindOptions, node *corev1.Node) error {
	for _, options := range unbound {
		claim := kube.Get[*corev1.PersistentVolumeClaim](s.Env, apiserver.RefTo(options.Claim)).DeepCopy()
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnSelectedNode, node.Name)
		if _, err := s.API.Update(claim); err != nil {
			return err
		}
	}
	return nil
}
