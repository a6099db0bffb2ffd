package apiserver

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
)

// bind assigns a pod to a node. As in Kubernetes, no field manager gains ownership of the fields that it
// sets.
func (s *Server) bind(req *request, binding *core.Binding) error {
	if binding.Name != req.name {
		return apierrors.NewBadRequest("name in URL does not match name in Binding object")
	}
	kind := corev1.SchemeGroupVersion.WithKind("Binding")
	if err := s.runAdmission(req, admissionRequest{operation: admission.Create, kind: kind, object: binding, options: &metav1.CreateOptions{DryRun: req.dryRunOption()}}); err != nil {
		return withStatus(err)
	}
	if errs := validation.ValidatePodBinding(binding); len(errs) > 0 {
		return withStatus(errs.ToAggregate())
	}
	old, _ := s.Get(req.ref()).(*corev1.Pod)
	if old == nil {
		return notFound(req)
	}
	if err := checkBindable(old, binding); err != nil {
		return apierrors.NewConflict(corev1.Resource("pods/binding"), req.name, err)
	}
	pod := *old
	pod.Spec.NodeName, pod.Status.NominatedNodeName = binding.Target.Name, ""
	pod.Annotations, pod.Labels = mergeMaps(pod.Annotations, binding.Annotations), mergeMaps(pod.Labels, binding.Labels)
	pod.Status.Conditions = withCondition(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: s.now(),
	})
	s.commit(req, old, &pod)
	return nil
}

func checkBindable(pod *corev1.Pod, binding *core.Binding) error {
	switch {
	case binding.UID != "" && binding.UID != pod.UID:
		return fmt.Errorf("the UID in the binding (%s) does not match the UID in record (%s)", binding.UID, pod.UID)
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		return fmt.Errorf("pod %s is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		return fmt.Errorf("pod %s has non-empty .spec.schedulingGates", pod.Name)
	}
	return nil
}

// mergeMaps returns base with the entries of extra added. It modifies neither map.
func mergeMaps(base, extra map[string]string) map[string]string {
	if len(extra) == 0 {
		return base
	}
	merged := make(map[string]string, len(base)+len(extra))
	maps.Copy(merged, base)
	maps.Copy(merged, extra)
	return merged
}

// withCondition returns a copy of conditions in which condition replaces any condition of the same type.
func withCondition(conditions []corev1.PodCondition, condition corev1.PodCondition) []corev1.PodCondition {
	others := slices.DeleteFunc(slices.Clone(conditions), func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	return append(others, condition)
}
