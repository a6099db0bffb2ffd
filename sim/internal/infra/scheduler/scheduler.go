// Package scheduler binds pods to nodes. If no node fits, it reports why, with kube-scheduler's messages.
//
// It keeps a running total of the requests on each node. Scheduling a pod that has no inter-pod constraints
// therefore takes the same time however many pods there are.
package scheduler

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

// retryDelay is the delay before unschedulable pods are retried, so that a burst of changes causes one retry.
const retryDelay = time.Second

// Controller returns the default scheduler.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:         corev1.DefaultSchedulerName,
		FieldManager: "kube-scheduler",
		Watches:      []schema.GroupKind{kube.Pod, kube.Node, kube.PersistentVolumeClaim, kube.PersistentVolume, kube.StorageClass, kube.ConfigMap, kube.Namespace},
		New: func(env *kube.Env) kube.Controller {
			return scheduler{env, kube.StateTable[resourceAmounts](env, "requested"), kube.StateTable[bool](env, "refused")}
		},
	}
}

type scheduler struct {
	*kube.Env
	requested store.Records[resourceAmounts] // by node name
	// unschedulable holds the pods that fit no node. The value is true if scheduling another pod could make the
	// pod fit.
	unschedulable store.Records[bool]
}

// These keys name no object. The first retries all unschedulable pods, and the second only those with pod
// affinity or topology spread constraints.
const (
	retryAll          = "RefusedPods"
	retryWithAffinity = "RefusedPodsWithAffinity"
)

func (s scheduler) Observe(change apiserver.Change) {
	switch change.Ref.GroupKind() {
	case kube.Pod:
		s.observePod(change)
	case kube.PersistentVolumeClaim:
		for _, pod := range index.PodsUsing(s.Env, change.Ref.Namespace, change.Ref.Name) {
			if pod.Spec.NodeName == "" {
				s.Enqueue(apiserver.RefTo(pod))
			}
		}
	case kube.Namespace:
		s.retry(retryWithAffinity)
	default:
		if change.Ref.GroupKind() != kube.ConfigMap || switches.Changed(change) {
			s.retry(retryAll)
		}
	}
}

func (s scheduler) observePod(change apiserver.Change) {
	old, _ := change.Old.(*corev1.Pod)
	pod, _ := change.New.(*corev1.Pod)
	occupied, occupies := index.OccupiesNode(old), index.OccupiesNode(pod)
	switch {
	case occupied != occupies || (occupies && old.Generation != pod.Generation):
		if occupied {
			s.addRequests(old, -1)
			s.retry(retryAll)
		}
		if occupies {
			s.addRequests(pod, +1)
			s.retry(retryWithAffinity)
		}
	case occupies && s.unschedulable.Len() > 0 && !labels.Equals(old.Labels, pod.Labels):
		s.retry(retryAll)
	}
	if pod == nil || pod.Spec.NodeName != "" {
		s.unschedulable.Delete(change.Ref.Namespace, change.Ref.Name)
	} else if change.Subresource != "status" {
		s.Enqueue(change.Ref)
	}
}

func (s scheduler) addRequests(pod *corev1.Pod, sign int64) {
	before, _ := s.requested.Get("", pod.Spec.NodeName)
	s.requested.Put("", pod.Spec.NodeName, before.plus(requestsOf(pod), sign))
}

func (s scheduler) retry(which string) {
	if s.unschedulable.Len() > 0 {
		s.EnqueueAfter(apiserver.Ref{Kind: which}, retryDelay)
	}
}

func (s scheduler) Reconcile(ref apiserver.Ref) error {
	if ref.GroupKind() != kube.Pod {
		for key, dependsOnPods := range s.unschedulable.All("") {
			if dependsOnPods || ref.Kind == retryAll {
				s.EnqueueAfter(apiserver.RefIn(kube.Pod, key.Namespace, key.Name), 0)
			}
		}
		return nil
	}
	pod := kube.Get[*corev1.Pod](s.Env, ref)
	switch {
	case pod == nil || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil || index.Finished(pod) || len(pod.Spec.SchedulingGates) > 0:
		return nil
	case pod.Spec.SchedulerName != corev1.DefaultSchedulerName:
		s.Notice(ref, fmt.Sprintf("waits for the scheduler %q, which is not modelled", pod.Spec.SchedulerName))
		return nil
	case len(pod.Spec.ResourceClaims) > 0:
		s.Notice(ref, "has resource claims, which are not modelled; it is scheduled as if it had none")
	}
	return s.schedule(pod)
}

func (s scheduler) schedule(pod *corev1.Pod) error {
	nodes := kube.OfType[*corev1.Node](s.API.List(kube.Node, ""))
	storage, problem := s.volumeConstraintsFor(pod)
	if problem != "" {
		return s.markUnschedulable(pod, preFilterMessage(len(nodes), problem))
	}
	candidates := make([]candidate, len(nodes))
	for i, node := range nodes {
		candidates[i].Node = node
		candidates[i].requested, _ = s.requested.Get("", node.Name)
	}
	node, rejections := selectNode(pod, candidates, storage, s.interPodStateFor(pod, nodes))
	if node == nil {
		s.noticePreemption(pod, rejections)
		return s.markUnschedulable(pod, failedSchedulingMessage(rejections))
	}
	if len(storage.unbound) > 0 {
		return s.setSelectedNode(storage.unbound, node) // the pod is enqueued again when the claims are bound
	}
	if err := s.API.Bind(apiserver.RefTo(pod), node.Name); err != nil {
		return err
	}
	s.Event(pod, corev1.EventTypeNormal, "Scheduled", "Successfully assigned "+pod.Namespace+"/"+pod.Name+" to "+node.Name)
	return nil
}

func (s scheduler) markUnschedulable(pod *corev1.Pod, message string) error {
	affinity := pod.Spec.Affinity
	s.unschedulable.Put(pod.Namespace, pod.Name, len(pod.Spec.TopologySpreadConstraints) > 0 || (affinity != nil && affinity.PodAffinity != nil))

	condition := corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message,
		ObservedGeneration: pod.Generation, LastTransitionTime: s.Timestamp(),
	}
	i, old := podutil.GetPodCondition(&pod.Status, corev1.PodScheduled)
	if old != nil && old.Message == message {
		return nil
	}
	s.Event(pod, corev1.EventTypeWarning, "FailedScheduling", message)
	pod = pod.DeepCopy()
	if old == nil {
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	} else {
		condition.LastTransitionTime = old.LastTransitionTime
		pod.Status.Conditions[i] = condition
	}
	_, err := s.API.UpdateStatus(pod)
	return err
}

func (s scheduler) noticePreemption(pod *corev1.Pod, rejections []unschedulableReason) {
	priority := helpers.PodPriority(pod)
	if priority <= 0 || (pod.Spec.PreemptionPolicy != nil && *pod.Spec.PreemptionPolicy == corev1.PreemptNever) {
		return
	}
	lowerPriority := func(other *corev1.Pod) bool {
		return index.OccupiesNode(other) && helpers.PodPriority(other) < priority
	}
	for _, rejection := range rejections {
		if rejection.preemptionMayHelp && slices.ContainsFunc(index.PodsOn(s.Env, rejection.node), lowerPriority) {
			s.Notice(apiserver.RefTo(pod), "might preempt pods of lower priority, but preemption is not modelled")
			return
		}
	}
}
