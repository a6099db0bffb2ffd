// Package volumes binds claims to volumes. It provisions, expands and reclaims volumes, and protects claims
// and volumes from deletion while they are in use.
//
// It acts as every provisioner, so a StorageClass works whichever provisioner it names.
package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const provisioner = "gitopsim.dev/volumes"

// Bootstrap creates the default StorageClass.
func Bootstrap(client apiserver.Client) error {
	class := newStorageClass("standard")
	class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	_, err := client.Create(class)
	return err
}

func newStorageClass(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: name},
		Provisioner:          provisioner,
		ReclaimPolicy:        new(corev1.PersistentVolumeReclaimDelete),
		VolumeBindingMode:    new(storagev1.VolumeBindingWaitForFirstConsumer),
		AllowVolumeExpansion: new(true),
	}
}

// BindOptions holds the StorageClass and the volumes that an unbound claim could use.
type BindOptions struct {
	Claim *corev1.PersistentVolumeClaim

	class   *storagev1.StorageClass // nil if the claim names no class, or a class that does not exist
	assumed bool                    // the class does not exist, but the assumeStorageClasses switch supplies it
	volumes []*corev1.PersistentVolume
}

// BindOptionsFor looks up a claim's StorageClass, and the volumes that are free or reserved for the claim.
func BindOptionsFor(env *kube.Env, claim *corev1.PersistentVolumeClaim) BindOptions {
	o := BindOptions{Claim: claim, volumes: append(index.VolumesFor(env, claim.Namespace, claim.Name), index.FreeVolumes(env)...)}
	name := volume.GetPersistentVolumeClaimClass(claim)
	o.class = kube.Get[*storagev1.StorageClass](env, apiserver.RefIn(kube.StorageClass, "", name))
	// A class name may only serve to pair a claim with a static volume. In that case no class is assumed.
	if o.class == nil && name != "" && switches.AssumeStorageClasses.Enabled(env) && o.findMatchingVolume(nil) == nil {
		o.class, o.assumed = newStorageClass(name), true
	}
	return o
}

// WaitsForConsumer reports whether the claim is bound only once a pod that mounts it has a node.
func (o BindOptions) WaitsForConsumer() bool {
	return o.Claim.Spec.VolumeName == "" && o.class != nil &&
		ptr.Deref(o.class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// CanBindOn reports whether a suitable volume exists, or can be provisioned, for a pod on the node.
func (o BindOptions) CanBindOn(node *corev1.Node) bool {
	if selected := o.Claim.Annotations[volume.AnnSelectedNode]; selected != "" && selected != node.Name {
		return false
	}
	return o.findMatchingVolume(node) != nil || (o.canProvision() && inTopology(o.class, node))
}

// findMatchingVolume returns the smallest volume that satisfies the claim, or nil. If node is not nil, the
// volume must be accessible from it.
func (o BindOptions) findMatchingVolume(node *corev1.Node) *corev1.PersistentVolume {
	found, _ := volume.FindMatchingVolume(o.Claim, slices.DeleteFunc(slices.Clone(o.volumes), func(pv *corev1.PersistentVolume) bool {
		return !volume.CheckAccessModes(o.Claim, pv)
	}), node, nil, node == nil && o.WaitsForConsumer(), true) // the only possible error is an invalid selector, which validation rejects
	return found
}

func (o BindOptions) canProvision() bool {
	return o.class != nil && o.class.Provisioner != volume.NotSupportedProvisioner
}

func inTopology(class *storagev1.StorageClass, node *corev1.Node) bool {
	return len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, func(requirement corev1.TopologySelectorLabelRequirement) bool {
			return !slices.Contains(requirement.Values, node.Labels[requirement.Key])
		})
	})
}

// newVolume returns the volume that the claim's StorageClass would provision.
func (o BindOptions) newVolume() *corev1.PersistentVolume {
	claim := o.Claim.DeepCopy()
	name := "pvc-" + string(claim.UID)
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: o.class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: claim.Spec.Resources.Requests[corev1.ResourceStorage]},
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			VolumeAttributesClassName:     claim.Spec.VolumeAttributesClassName,
			StorageClassName:              o.class.Name,
			MountOptions:                  slices.Clone(o.class.MountOptions),
			PersistentVolumeReclaimPolicy: ptr.Deref(o.class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			ClaimRef:                      referenceTo(claim),
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "volumes.gitopsim.dev", VolumeHandle: name}},
		},
	}
}

func referenceTo(claim *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: kube.PersistentVolumeClaim.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
}
