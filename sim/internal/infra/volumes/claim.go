package volumes

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const claimProtectionFinalizer = "kubernetes.io/pvc-protection"

// reconcileClaim takes one step. Writing the claim enqueues it again for the next step.
func (b binder) reconcileClaim(claim *corev1.PersistentVolumeClaim) error {
	switch {
	case claim.DeletionTimestamp != nil:
		if slices.ContainsFunc(index.PodsUsing(b.Env, claim.Namespace, claim.Name), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }) {
			return nil
		}
		return b.setFinalizer(claim, claimProtectionFinalizer, false)
	case !slices.Contains(claim.Finalizers, claimProtectionFinalizer):
		return b.setFinalizer(claim, claimProtectionFinalizer, true)
	case claim.Spec.VolumeName != "":
		return b.reconcileNamedVolume(claim)
	}
	if !volume.PersistentVolumeClaimHasClass(claim) {
		if class := b.defaultClass(); class != "" {
			claim = claim.DeepCopy()
			claim.Spec.StorageClassName = &class
			_, err := b.API.Update(claim)
			return err
		}
	}
	return b.findVolume(BindOptionsFor(b.Env, claim))
}

// defaultClass returns the name of the newest default StorageClass, or "".
func (b binder) defaultClass() string {
	var newest *storagev1.StorageClass
	for _, class := range kube.OfType[*storagev1.StorageClass](b.API.List(kube.StorageClass, "")) {
		if storageutil.IsDefaultAnnotation(class.ObjectMeta) && (newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest = class
		}
	}
	if newest == nil {
		return ""
	}
	return newest.Name
}

func (b binder) findVolume(o BindOptions) error {
	claim, class := o.Claim, volume.GetPersistentVolumeClaimClass(o.Claim)
	if o.assumed {
		b.Notice(apiserver.RefTo(claim), fmt.Sprintf("assumed that StorageClass %s exists and binds on first consumer: nothing has created it", class))
	}
	selected := claim.Annotations[volume.AnnSelectedNode]
	node := kube.Get[*corev1.Node](b.Env, apiserver.RefIn(kube.Node, "", selected))
	if pv := o.findMatchingVolume(node); pv != nil {
		return b.bind(claim, pv)
	}
	switch {
	case selected != "" && (node == nil || !o.canProvision()): // the scheduler must choose a node again
		claim = claim.DeepCopy()
		delete(claim.Annotations, volume.AnnSelectedNode)
		_, err := b.API.Update(claim)
		return err
	case class == "":
		b.Event(claim, corev1.EventTypeNormal, "FailedBinding", "no persistent volumes available for this claim and no storage class is set")
	case o.class == nil:
		b.Event(claim, corev1.EventTypeWarning, "ProvisioningFailed", fmt.Sprintf("storageclass.storage.k8s.io %q not found", class))
	case o.WaitsForConsumer() && node == nil:
		b.Event(claim, corev1.EventTypeNormal, "WaitForFirstConsumer", "waiting for first consumer to be created before binding")
	case !o.canProvision():
		b.Event(claim, corev1.EventTypeWarning, "ProvisioningFailed", "no volume plugin matched name: "+o.class.Provisioner)
	case claim.Spec.Selector != nil:
		b.Event(claim, corev1.EventTypeWarning, "ProvisioningFailed", fmt.Sprintf("failed to provision volume with StorageClass %q: claim Selector is not supported", class))
	default:
		return b.provision(o)
	}
	return nil
}

func (b binder) provision(o BindOptions) error {
	created, err := b.API.Create(o.newVolume())
	if err != nil {
		b.Event(o.Claim, corev1.EventTypeWarning, "ProvisioningFailed", fmt.Sprintf("failed to provision volume with StorageClass %q: %v", o.class.Name, err))
		return err
	}
	if o.class.Provisioner != provisioner {
		b.Notice(apiserver.RefIn(kube.StorageClass, "", o.class.Name), fmt.Sprintf("its provisioner %s does not run; volumes are provisioned as if it did", o.class.Provisioner))
	}
	b.Event(o.Claim, corev1.EventTypeNormal, "ProvisioningSucceeded", "Successfully provisioned volume "+created.GetName())
	claim := o.Claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnStorageProvisioner, o.class.Provisioner)
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBetaStorageProvisioner, o.class.Provisioner)
	return b.bind(claim, created.(*corev1.PersistentVolume))
}

// reconcileNamedVolume handles a claim that has a volumeName, whether a user or this controller set it.
func (b binder) reconcileNamedVolume(claim *corev1.PersistentVolumeClaim) error {
	pv := kube.Get[*corev1.PersistentVolume](b.Env, apiserver.RefIn(kube.PersistentVolume, "", claim.Spec.VolumeName))
	wasBound := metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted)
	switch {
	case pv == nil && wasBound:
		return b.markLost(claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
	case pv == nil:
		return nil
	case pv.Spec.ClaimRef == nil && !wasBound:
		if problem := mismatch(claim, pv); problem != "" {
			b.Event(claim, corev1.EventTypeWarning, "VolumeMismatch", fmt.Sprintf("Cannot bind to requested volume %q: %s", pv.Name, problem))
			return nil
		}
	case pv.Spec.ClaimRef == nil || volume.IsVolumeBoundToClaim(pv, claim):
	case wasBound:
		return b.markLost(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
	default:
		b.Event(claim, corev1.EventTypeWarning, "FailedBinding", fmt.Sprintf("volume %q already bound to a different claim.", pv.Name))
		return nil
	}
	return b.bind(claim, pv)
}

// mismatch returns why a claim cannot bind to the volume that it names, or "" if it can.
func mismatch(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) string {
	switch {
	case pv.DeletionTimestamp != nil:
		return fmt.Sprintf("the volume is marked for deletion %q", pv.Name)
	case pv.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) < 0:
		return "requested PV is too small"
	case volume.GetPersistentVolumeClass(pv) != volume.GetPersistentVolumeClaimClass(claim):
		return "storageClassName does not match"
	case volume.CheckVolumeModeMismatches(&claim.Spec, &pv.Spec):
		return "incompatible volumeMode"
	case !volume.CheckAccessModes(claim, pv):
		return "incompatible accessMode"
	}
	return ""
}

// bind makes a claim and a volume refer to each other, and resizes the volume if the claim has been expanded.
func (b binder) bind(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	claim, pv = claim.DeepCopy(), pv.DeepCopy()
	if pv.Spec.ClaimRef == nil {
		metav1.SetMetaDataAnnotation(&pv.ObjectMeta, volume.AnnBoundByController, "yes")
	}
	pv.Spec.ClaimRef = referenceTo(claim)
	requested := claim.Spec.Resources.Requests.Storage()
	if claim.Status.Phase == corev1.ClaimBound && pv.Spec.Capacity.Storage().Cmp(*requested) < 0 {
		pv.Spec.Capacity[corev1.ResourceStorage] = *requested
		b.Event(claim, corev1.EventTypeNormal, "VolumeResizeSuccessful", "Resize volume succeeded")
	}
	if _, err := b.API.Update(pv.DeepCopy()); err != nil {
		return err
	}

	if claim.Spec.VolumeName == "" {
		claim.Spec.VolumeName = pv.Name
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBoundByController, "yes")
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
	stored, err := b.API.Update(claim)
	if err != nil {
		return err
	}
	claim = stored.(*corev1.PersistentVolumeClaim).DeepCopy()
	claim.Status.Phase, claim.Status.AccessModes, claim.Status.Capacity = corev1.ClaimBound, pv.Spec.AccessModes, pv.Spec.Capacity
	_, err = b.API.UpdateStatus(claim)
	return err
}

func (b binder) markLost(claim *corev1.PersistentVolumeClaim, reason, message string) error {
	if claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	b.Event(claim, corev1.EventTypeWarning, reason, message)
	claim = claim.DeepCopy()
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimLost}
	_, err := b.API.UpdateStatus(claim)
	return err
}
