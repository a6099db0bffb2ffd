package statefulset

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

func claimName(template *corev1.PersistentVolumeClaim, pod *corev1.Pod) string {
	return template.Name + "-" + pod.Name
}

func (s statefulSetSync) claim(template *corev1.PersistentVolumeClaim, pod *corev1.Pod) *corev1.PersistentVolumeClaim {
	return kube.Get[*corev1.PersistentVolumeClaim](s.env, apiserver.RefIn(kube.PersistentVolumeClaim, pod.Namespace, claimName(template, pod)))
}

// createClaims creates a pod's missing PersistentVolumeClaims.
func (s statefulSetSync) createClaims(pod *corev1.Pod) error {
	for _, template := range s.set.Spec.VolumeClaimTemplates {
		name := claimName(&template, pod)
		if existing := s.claim(&template, pod); existing != nil {
			if existing.DeletionTimestamp != nil {
				return fmt.Errorf("pvc %s is being deleted", name)
			}
			continue
		}
		claim := template.DeepCopy()
		claim.TypeMeta, claim.Name, claim.Namespace = metav1.TypeMeta{}, name, pod.Namespace
		claim.Labels = labels.Merge(claim.Labels, s.set.Spec.Selector.MatchLabels)
		if _, err := s.env.API.Create(claim); err != nil {
			s.env.Event(s.set, corev1.EventTypeWarning, "FailedCreate",
				fmt.Sprintf("Create Claim %s for Pod %s in StatefulSet %s failed error: %v", name, pod.Name, s.set.Name, err))
			return fmt.Errorf("failed to create PVC %s: %w", name, err)
		}
		s.env.Event(s.set, corev1.EventTypeNormal, "SuccessfulCreate",
			fmt.Sprintf("Create Claim %s Pod %s in StatefulSet %s success", name, pod.Name, s.set.Name))
	}
	return nil
}

// checkStaleClaims returns an error while a claim is still owned by an earlier pod with this name, because
// the garbage collector is about to delete that claim.
func (s statefulSetSync) checkStaleClaims(pod *corev1.Pod) error {
	for _, template := range s.set.Spec.VolumeClaimTemplates {
		claim := s.claim(&template, pod)
		if claim != nil && slices.ContainsFunc(claim.OwnerReferences, refersTo("Pod", pod.Name)) {
			return fmt.Errorf("claim %s of the previous pod %s has not been deleted yet", claim.Name, pod.Name)
		}
	}
	return nil
}

func refersTo(kind, name string) func(metav1.OwnerReference) bool {
	return func(reference metav1.OwnerReference) bool { return reference.Kind == kind && reference.Name == name }
}

// applyRetentionPolicy gives a pod's claims the owner with which they are to be deleted: the pod, the
// StatefulSet, or none.
func (s statefulSetSync) applyRetentionPolicy(pod *corev1.Pod) error {
	var owners []metav1.OwnerReference
	switch policy := s.set.Spec.PersistentVolumeClaimRetentionPolicy; {
	case policy == nil:
	case policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType && !s.desired.includes(ordinalOf(pod)):
		owners = owner.References(pod)
	case policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType:
		owners = owner.References(s.set)
	}
	for _, template := range s.set.Spec.VolumeClaimTemplates {
		claim := s.claim(&template, pod)
		if claim == nil {
			continue
		}
		references := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), refersTo("Pod", pod.Name))
		references = slices.DeleteFunc(references, refersTo("StatefulSet", s.set.Name))
		if metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: references}) == nil {
			references = append(references, owners...)
		} else if owners != nil {
			s.env.Event(s.set, corev1.EventTypeWarning, "ConflictingController", "PersistentVolumeClaim "+claim.Name+
				" has a conflicting OwnerReference that acts as a manging controller, the retention policy is ignored for this claim")
		}
		if equality.Semantic.DeepEqual(references, claim.OwnerReferences) {
			continue
		}
		claim = claim.DeepCopy()
		claim.OwnerReferences = references
		if _, err := s.env.API.Update(claim); err != nil {
			return fmt.Errorf("could not update claim %s for delete policy ownerRefs: %w", claim.Name, err)
		}
	}
	return nil
}
