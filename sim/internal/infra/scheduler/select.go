package scheduler

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// candidate is a node and the total that its pods request.
type candidate struct {
	*corev1.Node
	requested resourceAmounts
}

// unschedulableReason says why a pod does not fit a node. If reasons is empty, the pod fits.
type unschedulableReason struct {
	node              string
	reasons           []string
	preemptionMayHelp bool // the pod might fit if other pods left the node
}

func unresolvable(reason string) unschedulableReason {
	return unschedulableReason{reasons: []string{reason}}
}
func unschedulable(reason string) unschedulableReason {
	return unschedulableReason{reasons: []string{reason}, preemptionMayHelp: true}
}

// selectNode returns the best node for a pod, and why the pod does not fit each rejected node. best is nil if
// no node fits.
func selectNode(pod *corev1.Pod, candidates []candidate, storage volumeConstraints, interPod interPodState) (best *corev1.Node, rejections []unschedulableReason) {
	requests := requestsOf(pod)
	// As in kube-scheduler, only the first filter that a node fails is reported.
	filters := []func(candidate) unschedulableReason{
		func(c candidate) unschedulableReason { return filterNode(c.Node, pod) },
		interPod.filterPorts,
		func(c candidate) unschedulableReason { return filterResources(requests, c) },
		storage.filterVolumes,
		interPod.filterSpread,
		interPod.filterAffinity,
	}
	var bestScore []int64
candidates:
	for _, c := range candidates {
		for _, filter := range filters {
			if rejection := filter(c); len(rejection.reasons) > 0 {
				rejection.node = c.Name
				rejections = append(rejections, rejection)
				continue candidates
			}
		}
		// Each score only breaks ties between the scores before it.
		score := []int64{
			-taintPenalty(c.Node, pod),
			nodeAffinityScore(c.Node, pod) + interPod.affinityScore(c),
			-interPod.spreadPenalty(c),
			-c.requested[corev1.ResourcePods],
		}
		if best == nil || slices.Compare(score, bestScore) > 0 {
			best, bestScore = c.Node, score
		}
	}
	return best, rejections
}

// filterNode applies the filters that depend only on the node and the pod.
func filterNode(node *corev1.Node, pod *corev1.Pod) unschedulableReason {
	switch {
	case node.Spec.Unschedulable && !tolerates(pod, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}):
		return unresolvable("node(s) were unschedulable")
	case hasUntoleratedTaint(node, pod):
		return unresolvable("node(s) had untolerated taint(s)")
	case !matchesNodeAffinity(pod, node):
		return unresolvable("node(s) didn't match Pod's node affinity/selector")
	}
	return unschedulableReason{}
}

func tolerates(pod *corev1.Pod, taint corev1.Taint) bool {
	return helpers.TolerationsTolerateTaint(klog.Background(), pod.Spec.Tolerations, &taint, false)
}

func hasUntoleratedTaint(node *corev1.Node, pod *corev1.Pod) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(pod, taint)
	})
}

func matchesNodeAffinity(pod *corev1.Pod, node *corev1.Node) bool {
	match, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // a malformed term matches nothing
	return match
}

func taintPenalty(node *corev1.Node, pod *corev1.Pod) (count int64) {
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule && !tolerates(pod, taint) {
			count++
		}
	}
	return count
}

func nodeAffinityScore(node *corev1.Node, pod *corev1.Pod) int64 {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.NodeAffinity == nil {
		return 0
	}
	terms, err := nodeaffinity.NewPreferredSchedulingTerms(pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	if err != nil {
		return 0
	}
	return terms.Score(node)
}

const (
	noNodes              = "no nodes available to schedule pods"
	noVictims            = "No preemption victims found for incoming pod"
	preemptionNotHelpful = "Preemption is not helpful for scheduling"
)

// failedSchedulingMessage returns the message of a FailedScheduling Event.
func failedSchedulingMessage(rejections []unschedulableReason) string {
	if len(rejections) == 0 {
		return noNodes
	}
	reasons, preemption := map[string]int{}, map[string]int{}
	for _, rejection := range rejections {
		for _, reason := range rejection.reasons {
			reasons[reason]++
		}
		if rejection.preemptionMayHelp {
			preemption[noVictims]++
		} else {
			preemption[preemptionNotHelpful]++
		}
	}
	return formatFitError(len(rejections), histogram(reasons), histogram(preemption))
}

// preFilterMessage returns the message of a FailedScheduling Event for a problem that no choice of node would
// solve.
func preFilterMessage(nodes int, problem string) string {
	if nodes == 0 {
		return noNodes
	}
	return formatFitError(nodes, problem, histogram(map[string]int{preemptionNotHelpful: nodes}))
}

func formatFitError(nodes int, reasons, preemption string) string {
	return fmt.Sprintf("0/%[1]d nodes are available: %[2]s. preemption: 0/%[1]d nodes are available: %[3]s.", nodes, reasons, preemption)
}

func histogram(counts map[string]int) string {
	var parts []string
	for reason, count := range counts {
		parts = append(parts, fmt.Sprintf("%d %s", count, reason))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
