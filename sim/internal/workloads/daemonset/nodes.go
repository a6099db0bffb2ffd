package daemonset

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
	"github.com/gitopsim/gitopsim/store"
)

// nodeStates groups the pods by node. It returns an entry for each node, and for each deleted node that a pod
// still targets.
func (s daemonSetSync) nodeStates(claimed []*corev1.Pod) []nodeState {
	slices.SortStableFunc(claimed, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	podsByNode := map[string][]daemonPod{}
	for _, pod := range claimed {
		if node, err := daemonutil.GetTargetNodeName(pod); err == nil {
			podsByNode[node] = append(podsByNode[node], daemonPod{
				name: pod.Name, updated: pod.Labels[hashLabel] == s.hash,
				ready: pods.Ready(pod), available: s.availability.Available(pod),
				terminating: pod.DeletionTimestamp != nil, finished: pods.Finished(pod),
			})
		}
	}
	var nodes []nodeState
	for _, node := range kube.OfType[*corev1.Node](s.env.API.List(kube.Node, "")) {
		shouldRun, mayKeep := nodeShouldRunPod(&s.template.Spec, node)
		nodes = append(nodes, nodeState{node.Name, shouldRun, mayKeep, podsByNode[node.Name]})
		delete(podsByNode, node.Name)
	}
	for _, node := range slices.Sorted(maps.Keys(podsByNode)) {
		nodes = append(nodes, nodeState{node: node, pods: podsByNode[node]})
	}
	return nodes
}

// nodeShouldRunPod reports whether a node should get a pod, and whether it may keep a pod that it already
// has.
func nodeShouldRunPod(spec *corev1.PodSpec, node *corev1.Node) (shouldRun, mayKeep bool) {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec}).Match(node) // a malformed term matches nothing
	if !matches || spec.NodeName != "" && spec.NodeName != node.Name {
		return false, false
	}
	hasUntoleratedTaint := func(effect corev1.TaintEffect) bool {
		_, found := schedulinghelper.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, spec.Tolerations,
			func(taint *corev1.Taint) bool { return taint.Effect == effect }, false)
		return found
	}
	mayKeep = !hasUntoleratedTaint(corev1.TaintEffectNoExecute)
	return mayKeep && !hasUntoleratedTaint(corev1.TaintEffectNoSchedule), mayKeep
}

func (s daemonSetSync) apply(next actions) error {
	for _, name := range next.remove {
		pod := kube.Get[*corev1.Pod](s.env, apiserver.RefIn(kube.Pod, s.set.Namespace, name))
		if pod == nil || pods.Finished(pod) && !s.mayReplace(pod) {
			continue
		}
		if err := owner.DeletePod(s.env, s.set, pod); err != nil {
			return err
		}
	}
	for _, node := range next.create[:min(len(next.create), owner.BurstReplicas)] {
		pod := owner.NewPod(s.set, &s.template)
		pod.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, node)
		if _, err := owner.CreatePod(s.env, s.set, pod); err != nil {
			return owner.IgnoreNamespaceTerminating(err)
		}
	}
	return nil
}

const maxBackoff = 15 * time.Minute

// backoff keeps a DaemonSet from replacing a failed pod as fast as its node rejects it.
type backoff struct {
	// Generation is the DaemonSet's generation. An edit may fix the failure, so it resets the backoff.
	Generation int64         `json:"generation"`
	Delay      time.Duration `json:"delay"`
	Until      time.Time     `json:"until"`
}

// backoffs returns the table of backoffs, keyed by the DaemonSet's UID and the node's name.
func backoffs(env *kube.Env) store.Records[backoff] { return kube.StateTable[backoff](env, "backoffs") }

// mayReplace reports whether a finished pod may be deleted now. If not, it sets a timer for the end of the
// backoff.
func (s daemonSetSync) mayReplace(pod *corev1.Pod) bool {
	where := fmt.Sprintf("daemon pod %s/%s on node %s", pod.Namespace, pod.Name, pod.Spec.NodeName)
	if pod.Status.Phase == corev1.PodSucceeded {
		s.env.Event(s.set, corev1.EventTypeNormal, "SucceededDaemonPod", "Found succeeded "+where+", will try to delete it")
		return true
	}
	now := s.env.Now()
	last, _ := backoffs(s.env).Get(string(s.set.UID), pod.Spec.NodeName)
	if last.Generation != s.set.Generation {
		last = backoff{}
	}
	if last.Until.After(now) {
		s.env.EnqueueAfter(apiserver.RefTo(s.set), last.Until.Sub(now))
		return false
	}
	delay := time.Second
	if now.Sub(last.Until) < maxBackoff {
		delay = min(2*last.Delay, maxBackoff)
	}
	backoffs(s.env).Put(string(s.set.UID), pod.Spec.NodeName, backoff{s.set.Generation, delay, now.Add(delay)})
	s.env.Event(s.set, corev1.EventTypeWarning, "FailedDaemonPod", "Found failed "+where+", will try to kill it")
	return true
}
