package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/policy"
	"k8s.io/utils/ptr"
)

// evict deletes a pod if its PodDisruptionBudget allows it, and records the disruption in the budget's
// status.
func (s *Server) evict(req *request, body runtime.Object) (runtime.Object, error) {
	eviction := body.(*policyv1.Eviction)
	if eviction.Name != req.name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	req.dryRun = req.dryRun || len(options.DryRun) > 0
	if err := s.runAdmission(req, admissionRequest{
		operation: admission.Create, kind: policyv1.SchemeGroupVersion.WithKind("Eviction"), options: &metav1.CreateOptions{DryRun: req.dryRunOption()},
		object: &policy.Eviction{ObjectMeta: eviction.ObjectMeta, DeleteOptions: eviction.DeleteOptions},
	}); err != nil {
		return nil, err
	}
	pod, _ := s.Get(req.ref()).(*corev1.Pod)
	if pod == nil {
		return nil, notFound(req)
	}
	if err := checkPreconditions(pod, options.Preconditions); err != nil {
		return nil, err
	}
	client := s.internalClient()
	client.DryRun, client.Actor = req.dryRun, req.actor
	if err := s.recordDisruption(client, pod); err != nil {
		return nil, err
	}
	if pod.DeletionTimestamp == nil && s.Get(req.ref()) == pod {
		marked := *pod
		marked.Status.Conditions = withCondition(pod.Status.Conditions, corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: s.now(),
			Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
		})
		s.commit(req, pod, &marked)
	}
	req.verb, req.subresource, options.Preconditions = "delete", "", metav1.NewUIDPreconditions(string(pod.UID))
	_, _, err := s.delete(req, options)
	return createdStatus(), err
}

func (s *Server) recordDisruption(client Client, pod *corev1.Pod) error {
	idle := []corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}
	if pod.DeletionTimestamp != nil || slices.Contains(idle, pod.Status.Phase) {
		return nil
	}
	budgets := s.budgetsFor(pod)
	if len(budgets) > 1 {
		return statusError(http.StatusInternalServerError, "", "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
	}
	if len(budgets) == 0 || canEvictUnready(pod, budgets[0]) {
		return nil
	}
	budget := budgets[0].DeepCopy()
	switch status := budget.Status; {
	case status.ObservedGeneration < budget.Generation:
		return budgetViolation(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
	case status.DisruptionsAllowed < 0:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New("pdb disruptions allowed is negative"))
	case status.DisruptionsAllowed == 0:
		return budgetViolation(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy))
	}
	budget.Status.DisruptionsAllowed--
	if budget.Status.DisruptionsAllowed == 0 {
		meta.SetStatusCondition(&budget.Status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason,
			ObservedGeneration: budget.Status.ObservedGeneration, LastTransitionTime: s.now(),
		})
	}
	if budget.Status.DisruptedPods == nil {
		budget.Status.DisruptedPods = map[string]metav1.Time{}
	}
	budget.Status.DisruptedPods[pod.Name] = s.now()
	_, err := client.UpdateStatus(budget)
	return err
}

func (s *Server) budgetsFor(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	var budgets []*policyv1.PodDisruptionBudget
	for _, object := range s.List(schema.GroupKind{Group: policyv1.GroupName, Kind: "PodDisruptionBudget"}, pod.Namespace) {
		budget := object.(*policyv1.PodDisruptionBudget)
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}

// canEvictUnready reports whether a pod is not ready and its budget allows evicting it without counting a
// disruption.
func canEvictUnready(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	met := budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy
	return !podutil.IsPodReady(pod) && (met || ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow)
}

func budgetViolation(retryAfter int, why string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: why}}
	return err
}
