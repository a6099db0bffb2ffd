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
	requested amounts
}

// unschedulableReason says why a pod does not fit a node. If reasons is empty, the pod fits.
type misfit struct {
	node    string
	reasons []string
	crowded bool // the pod might fit if other pods left the node
}

func unsuited(reason string) misfit { return misfit{reasons: []string{reason}} }
func crowded(reason string) misfit  { return misfit{reasons: []string{reason}, crowded: true} }

// selectNode returns the best node for a pod, and why the pod does not fit each rejected node. best is nil if
// no node fits.
func choose(pod *corev1.Pod, candidates []candidate, storage storageNeeds, company neighbours) (best *corev1.Node, misfits []misfit) {
	requests := requestsOf(pod)
	// As in kube-scheduler, only the first filter that a node fails is reported.
	filters := []func(candidate) misfit{
		func(c candidate) misfit { return admits(c.Node, pod) },
		company.ports,
		func(c candidate) misfit { return shortages(requests, c) },
		storage.fit,
		company.spread,
		company.affinity,
	}
	var bestScore []int64
candidates:
	for _, c := range candidates {
		for _, filter := range filters {
			if m := filter(c); len(m.reasons) > 0 {
				m.node = c.Name
				misfits = append(misfits, m)
				continue candidates
			}
		}
		// Each score only breaks ties between the scores before it.
		score := []int64{
			-discouragement(c.Node, pod),
			preference(c.Node, pod) + company.preference(c),
			-company.crowding(c),
			-c.requested[corev1.ResourcePods],
		}
		if best == nil || slices.Compare(score, bestScore) > 0 {
			best, bestScore = c.Node, score
		}
	}
	return best, misfits
}

// filterNode applies the filters that depend only on the node and the pod.
func admits(node *corev1.Node, pod *corev1.Pod) misfit {
	switch {
	case node.Spec.Unschedulable && !tolerates(pod, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}):
		return unsuited("node(s) were unschedulable")
	case barred(node, pod):
		return unsuited("node(s) had untolerated taint(s)")
	case !selects(pod, node):
		return unsuited("node(s) didn't match Pod's node affinity/selector")
	}
	return misfit{}
}

func tolerates(pod *corev1.Pod, taint corev1.Taint) bool {
	return helpers.TolerationsTolerateTaint(klog.Background(), pod.Spec.Tolerations, &taint, false)
}

func barred(node *corev1.Node, pod *corev1.Pod) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(pod, taint)
	})
}

func selects(pod *corev1.Pod, node *corev1.Node) bool {
	match, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // a malformed term matches nothing
	return match
}

func discouragement(node *corev1.Node, pod *corev1.Pod) (count int64) {
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule && !tolerates(pod, taint) {
			count++
		}
	}
	return count
}

func preference(node *corev1.Node, pod *corev1.Pod) int64 {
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
	noNodes        = "no nodes available to schedule pods"
	noVictims      = "No preemption victims found for incoming pod"
	nothingToEvict = "Preemption is not helpful for scheduling"
)

// failedSchedulingMessage returns the message of a FailedScheduling Event.
func explain(misfits []misfit) string {
	if len(misfits) == 0 {
		return noNodes
	}
	reasons, preemption := map[string]int{}, map[string]int{}
	for _, m := range misfits {
		for _, reason := range m.reasons {
			reasons[reason]++
		}
		if m.crowded {
			preemption[noVictims]++
		} else {
			preemption[nothingToEvict]++
		}
	}
	return verdict(len(misfits), histogram(reasons), histogram(preemption))
}

// preFilterMessage returns the message of a FailedScheduling Event for a problem that no choice of node would
// solve.
func refusedOutright(nodes int, problem string) string {
	if nodes == 0 {
		return noNodes
	}
	return verdict(nodes, problem, histogram(map[string]int{nothingToEvict: nodes}))
}

func verdict(nodes int, reasons, preemption string) string {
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
