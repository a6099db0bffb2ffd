// Package disruption maintains the status of PodDisruptionBudgets, which the API server uses to allow or
// refuse evictions.
package disruption

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

// evictionTimeout is how soon a pod is expected to be deleted after its eviction was allowed.
const evictionTimeout = 2 * time.Minute

// Controller returns the PodDisruptionBudget controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "disruption-controller",
		Watches: []schema.GroupKind{kube.PodDisruptionBudget, kube.Pod},
		New:     func(env *kube.Env) kube.Controller { return controller{env} },
	}
}

type controller struct{ env *kube.Env }

func (c controller) Observe(change apiserver.Change) {
	if change.Ref.GroupKind() == kube.PodDisruptionBudget {
		if !owner.IsOwnStatusWrite(c.env, change) {
			c.env.Enqueue(change.Ref)
		}
		return
	}
	for _, budget := range kube.OfType[*policyv1.PodDisruptionBudget](c.env.API.List(kube.PodDisruptionBudget, change.Ref.Namespace)) {
		selector := selectorOf(budget)
		selects := func(pod apiserver.Object) bool { return pod != nil && selector.Matches(labels.Set(pod.GetLabels())) }
		if selects(change.Old) || selects(change.New) {
			c.env.Enqueue(apiserver.RefTo(budget))
		}
	}
}

func selectorOf(budget *policyv1.PodDisruptionBudget) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	budget := kube.Get[*policyv1.PodDisruptionBudget](c.env, ref)
	if budget == nil {
		return nil
	}
	selected := kube.OfType[*corev1.Pod](c.env.API.Select(kube.Pod, ref.Namespace, selectorOf(budget)))
	if len(selected) == 0 {
		c.env.Event(budget, corev1.EventTypeNormal, "NoPods", "No matching pods found")
	}
	next := budget.DeepCopy()
	status := &next.Status
	allowed := metav1.Condition{Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, LastTransitionTime: c.env.Timestamp()}
	expected, err := c.expectedPods(budget, selected)
	if err != nil {
		c.env.Event(budget, corev1.EventTypeWarning, "CalculateExpectedPodCountFailed", "Failed to calculate the number of expected pods: "+err.Error())
		status.DisruptionsAllowed, allowed.Reason, allowed.Message = 0, policyv1.SyncFailedReason, err.Error()
	} else {
		status.ObservedGeneration, status.DisruptedPods = budget.Generation, c.stillDisrupted(budget, selected)
		status.ExpectedPods, status.CurrentHealthy = expected, pods.Count(selected, func(pod *corev1.Pod) bool {
			_, disrupted := status.DisruptedPods[pod.Name]
			return pod.DeletionTimestamp == nil && !disrupted && pods.Ready(pod)
		})
		status.DesiredHealthy, status.DisruptionsAllowed = calculateBudget(&budget.Spec, expected, status.CurrentHealthy)
		if allowed.Reason = policyv1.InsufficientPodsReason; status.DisruptionsAllowed > 0 {
			allowed.Status, allowed.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
		}
	}
	allowed.ObservedGeneration = status.ObservedGeneration
	meta.SetStatusCondition(&status.Conditions, allowed)
	if equality.Semantic.DeepEqual(status, &budget.Status) {
		return err
	}
	_, statusErr := c.env.API.UpdateStatus(next)
	return errors.Join(err, statusErr)
}

// calculateBudget returns how many pods must stay healthy and how many may be disrupted. Percentages round
// up.
func calculateBudget(spec *policyv1.PodDisruptionBudgetSpec, expected, healthy int32) (desired, allowed int32) {
	// Validation has already rejected the values that would cause an error here.
	if spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, int(expected), true)
		desired = max(0, expected-int32(unavailable))
	} else if spec.MinAvailable != nil {
		available, _ := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, int(expected), true)
		desired = int32(available)
	}
	if expected == 0 {
		return desired, 0
	}
	return desired, max(0, healthy-desired)
}

// expectedPods returns how many pods there should be. For an integer minAvailable, that is the number of
// selected pods. Otherwise it is the sum of the replica counts of their workloads.
func (c controller) expectedPods(budget *policyv1.PodDisruptionBudget, selected []*corev1.Pod) (int32, error) {
	switch spec := budget.Spec; {
	case spec.MaxUnavailable != nil:
	case spec.MinAvailable == nil:
		return 0, nil
	case spec.MinAvailable.Type == intstr.Int:
		return int32(len(selected)), nil
	}
	var workloads []apiserver.Ref
	var total int32
	var unmanaged bool
	for _, pod := range selected {
		workload, managed := c.workloadOf(pod)
		if unmanaged = unmanaged || !managed; !managed || slices.Contains(workloads, workload) {
			continue
		}
		resource, served := c.env.API.Resource(workload.GroupKind().WithVersion(""))
		if served && !resource.Scalable {
			return 0, fmt.Errorf("%v does not implement the scale subresource", schema.GroupResource{Group: workload.Group, Resource: resource.Plural})
		}
		scale, err := c.env.API.Scale(workload)
		if err != nil {
			return 0, fmt.Errorf("found no controllers for pod %q", pod.Name)
		}
		workloads, total = append(workloads, workload), total+scale.Spec.Replicas
	}
	if unmanaged {
		c.env.Event(budget, corev1.EventTypeWarning, "UnmanagedPods", fmt.Sprintf("Pods selected by this PodDisruptionBudget (selector: %v) were found to be unmanaged. "+
			"As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. "+
			`To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.`, budget.Spec.Selector))
	}
	return total, nil
}

// workloadOf returns a pod's controller or, if that is a Deployment's ReplicaSet, the Deployment.
func (c controller) workloadOf(pod *corev1.Pod) (apiserver.Ref, bool) {
	parent, managed := owner.ControllerOf(pod)
	if managed && parent.GroupKind() == kube.ReplicaSet {
		if set := c.env.API.Get(parent); set != nil {
			if grandparent, ok := owner.ControllerOf(set); ok && grandparent.GroupKind() == kube.Deployment {
				return grandparent, true
			}
		}
	}
	return parent, managed
}

// stillDisrupted returns the pods whose eviction was allowed but that have not been deleted yet, and sets a
// timer for their timeout.
func (c controller) stillDisrupted(budget *policyv1.PodDisruptionBudget, selected []*corev1.Pod) map[string]metav1.Time {
	disrupted := map[string]metav1.Time{}
	for _, pod := range selected {
		since, listed := budget.Status.DisruptedPods[pod.Name]
		if !listed || pod.DeletionTimestamp != nil {
			continue
		}
		if left := since.Add(evictionTimeout).Sub(c.env.Now()); left > 0 {
			disrupted[pod.Name] = since
			c.env.EnqueueAfter(apiserver.RefTo(budget), left)
		} else {
			c.env.Event(pod, corev1.EventTypeWarning, "NotDeleted",
				fmt.Sprintf("Pod was expected by PDB %s/%s to be deleted but it wasn't", budget.Namespace, budget.Name))
		}
	}
	return disrupted
}
