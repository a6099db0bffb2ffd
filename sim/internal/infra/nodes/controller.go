package nodes

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/store"
)

// orphanedPodDelay is how long the pods of a deleted node are kept, in case the node comes back.
const orphanedPodDelay = 40 * time.Second

// Controller returns a controller that does the work of Kubernetes' node lifecycle and taint eviction
// controllers, and deletes orphaned pods as its pod garbage collector does.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "node-controller",
		Watches: []schema.GroupKind{kube.Node, kube.Pod},
		New: func(env *kube.Env) kube.Controller {
			return controller{env, kube.StateTable[time.Time](env, "missing"), kube.StateTable[time.Time](env, "tainted")}
		},
	}
}

type controller struct {
	*kube.Env
	missingSince store.Records[time.Time] // for each deleted node that has pods, when it was first found missing
	taintedSince store.Records[time.Time] // by node name and pod UID, when the pod's tolerationSeconds began to count
}

func (c controller) Observe(change apiserver.Change) {
	pod, ok := change.Latest().(*corev1.Pod)
	if !ok {
		c.Enqueue(change.Ref)
		return
	}
	old, _ := change.Old.(*corev1.Pod)
	if pod.Spec.NodeName == "" || (old != nil && old.Spec.NodeName != "" && old.Generation == pod.Generation) {
		return
	}
	ref := apiserver.RefIn(kube.Node, "", pod.Spec.NodeName)
	if node := kube.Get[*corev1.Node](c.Env, ref); node == nil || slices.ContainsFunc(node.Spec.Taints, isNoExecute) {
		c.Enqueue(ref)
	}
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	node := kube.Get[*corev1.Node](c.Env, ref)
	if node == nil {
		c.taintedSince.Clear(ref.Name)
		return c.deleteOrphanedPods(ref)
	}
	c.missingSince.Delete("", ref.Name)
	if err := initializeNode(c.API, node, c.Now()); err != nil {
		return err
	}
	if readyStatus(node) == "" {
		c.Event(node, corev1.EventTypeNormal, "RegisteredNode", fmt.Sprintf("Node %[1]s event: Registered Node %[1]s in Controller", node.Name))
	}
	if node = kube.Get[*corev1.Node](c.Env, ref); node == nil || !slices.ContainsFunc(node.Spec.Taints, isNoExecute) {
		c.taintedSince.Clear(ref.Name)
		return nil
	}
	var errs []error
	for _, pod := range index.PodsOn(c.Env, node.Name) {
		if !Ready(node) && podutil.IsPodReady(pod) {
			c.Event(pod, corev1.EventTypeWarning, "NodeNotReady", "Node is not ready")
			errs = append(errs, c.updatePodStatus(pod, pod.Status.Phase, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}))
		}
		if pod.DeletionTimestamp == nil {
			errs = append(errs, c.evictWhenDue(pod, node))
		}
	}
	return errors.Join(errs...)
}

func (c controller) evictWhenDue(pod *corev1.Pod, node *corev1.Node) error {
	allowed, limited := tolerationTime(pod, node.Spec.Taints)
	if !limited {
		c.taintedSince.Delete(node.Name, string(pod.UID))
		return nil
	}
	since, counting := c.taintedSince.Get(node.Name, string(pod.UID))
	if !counting {
		since = c.Now()
		c.taintedSince.Put(node.Name, string(pod.UID), since)
	}
	if wait := since.Add(allowed).Sub(c.Now()); wait > 0 {
		c.EnqueueAfter(apiserver.RefTo(node), wait)
		return nil
	}
	c.taintedSince.Delete(node.Name, string(pod.UID))
	c.Event(pod, corev1.EventTypeNormal, "TaintManagerEviction", fmt.Sprintf("Marking for deletion Pod %s/%s", pod.Namespace, pod.Name))
	if err := c.updatePodStatus(pod, pod.Status.Phase, disruptionCondition("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")); err != nil {
		return err
	}
	return c.API.Delete(apiserver.RefTo(pod), metav1.DeleteOptions{})
}

// deleteOrphanedPods deletes the pods of a node that does not exist, after orphanedPodDelay.
func (c controller) deleteOrphanedPods(node apiserver.Ref) error {
	pods := index.PodsOn(c.Env, node.Name)
	since, known := c.missingSince.Get("", node.Name)
	if !known {
		since = c.Now()
	}
	if wait := since.Add(orphanedPodDelay).Sub(c.Now()); wait > 0 && len(pods) > 0 {
		c.missingSince.Put("", node.Name, since)
		c.EnqueueAfter(node, wait)
		return nil
	}
	for _, pod := range pods {
		if !index.Finished(pod) {
			if err := c.updatePodStatus(pod, corev1.PodFailed, disruptionCondition("DeletionByPodGC", "PodGC: node no longer exists")); err != nil {
				return err
			}
		}
		if err := c.API.Delete(apiserver.RefTo(pod), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}); err != nil {
			return err
		}
	}
	c.missingSince.Delete("", node.Name)
	return nil
}

func disruptionCondition(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message}
}

// updatePodStatus sets a pod's phase and one of its conditions.
func (c controller) updatePodStatus(pod *corev1.Pod, phase corev1.PodPhase, condition corev1.PodCondition) error {
	pod = kube.Get[*corev1.Pod](c.Env, apiserver.RefTo(pod)).DeepCopy()
	pod.Status.Phase = phase
	condition.LastTransitionTime = c.Timestamp()
	if i, _ := podutil.GetPodCondition(&pod.Status, condition.Type); i >= 0 {
		pod.Status.Conditions[i] = condition
	} else {
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
	}
	_, err := c.API.UpdateStatus(pod)
	return err
}
