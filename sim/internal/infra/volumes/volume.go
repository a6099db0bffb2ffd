package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const volumeProtectionFinalizer = "kubernetes.io/pv-protection"

// reconcileVolume takes one step. Writing the volume enqueues it again for the next step.
func (b binder) reconcileVolume(pv *corev1.PersistentVolume) error {
	var claim *corev1.PersistentVolumeClaim
	if ref := pv.Spec.ClaimRef; ref != nil {
		claim = kube.Get[*corev1.PersistentVolumeClaim](b.Env, apiserver.RefIn(kube.PersistentVolumeClaim, ref.Namespace, ref.Name))
	}
	phase := phaseOf(pv, claim)
	var err error
	switch policy := pv.Spec.PersistentVolumeReclaimPolicy; {
	case pv.Status.Phase != phase:
		pv = pv.DeepCopy()
		pv.Status.Phase = phase
		_, err = b.API.UpdateStatus(pv)
	case pv.DeletionTimestamp != nil:
		if phase != corev1.VolumeBound {
			err = b.setFinalizer(pv, volumeProtectionFinalizer, false)
		}
	case !slices.Contains(pv.Finalizers, volumeProtectionFinalizer):
		err = b.setFinalizer(pv, volumeProtectionFinalizer, true)
	case phase == corev1.VolumeReleased && policy == corev1.PersistentVolumeReclaimDelete:
		err = b.API.Delete(apiserver.RefTo(pv), metav1.DeleteOptions{})
	case phase == corev1.VolumeReleased && policy == corev1.PersistentVolumeReclaimRecycle:
		pv = pv.DeepCopy()
		pv.Spec.ClaimRef = nil
		_, err = b.API.Update(pv)
	}
	return err
}

// phaseOf returns a volume's phase. claim is the claim that currently has the name in the volume's claimRef,
// or nil.
func phaseOf(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) corev1.PersistentVolumePhase {
	switch ref := pv.Spec.ClaimRef; {
	case ref == nil || ref.UID == "":
		return corev1.VolumeAvailable
	case claim == nil || claim.UID != ref.UID:
		return corev1.VolumeReleased
	}
	return corev1.VolumeBound
}
