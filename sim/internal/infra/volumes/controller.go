package volumes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/storage/ephemeral"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// Controller returns the controller for PersistentVolumeClaims and PersistentVolumes.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "persistentvolume-controller",
		Watches: []schema.GroupKind{kube.PersistentVolumeClaim, kube.PersistentVolume, kube.StorageClass, kube.Pod, kube.Node, kube.ConfigMap},
		New:     func(env *kube.Env) kube.Controller { return binder{env} },
	}
}

type binder struct{ *kube.Env }

func (b binder) Observe(change apiserver.Change) {
	switch object := change.Latest().(type) {
	case *corev1.PersistentVolumeClaim:
		b.Enqueue(change.Ref)
		for _, pv := range index.VolumesFor(b.Env, object.Namespace, object.Name) {
			b.Enqueue(apiserver.RefTo(pv))
		}
		if owner := metav1.GetControllerOfNoCopy(object); change.New == nil && owner != nil && owner.Kind == kube.Pod.Kind {
			for _, pod := range index.PodsUsing(b.Env, object.Namespace, object.Name) {
				b.Enqueue(apiserver.RefTo(pod)) // a new pod with the same name may be waiting for its own ephemeral claim
			}
		}
	case *corev1.PersistentVolume:
		b.Enqueue(change.Ref)
		if claim := object.Spec.ClaimRef; claim != nil {
			b.Enqueue(apiserver.RefIn(kube.PersistentVolumeClaim, claim.Namespace, claim.Name))
		} else {
			b.enqueueUnbound()
		}
	case *corev1.Pod:
		if change.New == nil {
			for _, name := range index.ClaimsOf(object) {
				b.Enqueue(apiserver.RefIn(kube.PersistentVolumeClaim, object.Namespace, name))
			}
		} else if change.Old == nil && slices.ContainsFunc(object.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
			b.Enqueue(change.Ref)
		}
	default:
		if change.Ref.GroupKind() != kube.ConfigMap || switches.Changed(change) {
			b.enqueueUnbound()
		}
	}
}

func (b binder) enqueueUnbound() {
	for _, claim := range index.UnboundClaims(b.Env) {
		b.Enqueue(apiserver.RefTo(claim))
	}
}

func (b binder) Reconcile(ref apiserver.Ref) error {
	switch object := b.API.Get(ref).(type) {
	case *corev1.PersistentVolumeClaim:
		return b.reconcileClaim(object)
	case *corev1.PersistentVolume:
		return b.reconcileVolume(object)
	case *corev1.Pod:
		return b.createEphemeralClaims(object)
	}
	return nil
}

func (b binder) createEphemeralClaims(pod *corev1.Pod) error {
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral == nil || pod.DeletionTimestamp != nil {
			continue
		}
		name := ephemeral.VolumeClaimName(pod, &volume)
		if b.API.Get(apiserver.RefIn(kube.PersistentVolumeClaim, pod.Namespace, name)) != nil {
			continue
		}
		template := volume.Ephemeral.VolumeClaimTemplate.DeepCopy()
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		claim.Namespace, claim.Name = pod.Namespace, name
		claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, kube.Pod.WithVersion("v1"))}
		if _, err := b.API.Create(claim); err != nil {
			b.Event(pod, corev1.EventTypeWarning, "FailedBinding", "ephemeral volume "+volume.Name+": create PVC "+name+": "+err.Error())
			return err
		}
	}
	return nil
}

// setFinalizer adds or removes a finalizer.
func (b binder) setFinalizer(object apiserver.Object, finalizer string, present bool) error {
	if slices.Contains(object.GetFinalizers(), finalizer) == present {
		return nil
	}
	object = object.DeepCopyObject().(apiserver.Object)
	if present {
		object.SetFinalizers(append(object.GetFinalizers(), finalizer))
	} else {
		object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(f string) bool { return f == finalizer }))
	}
	_, err := b.API.Update(object)
	return err
}
