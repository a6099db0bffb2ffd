package scheduler

import corev1 "k8s.io/api/core/v1"

// interPodState holds the constraints and preferences that scheduled pods put on a pending pod. The zero
// value has none.
type interPodState struct {
	portConflict         map[string]bool  // by node name
	requiredAffinity     []topologyCounts // the pending pod's required affinity
	requiredAntiAffinity []topologyCounts // the pending pod's required anti-affinity
	existingAntiAffinity []topologyCounts // the required anti-affinity of scheduled pods
	preferred            []topologyCounts // the pending pod's preferred terms; each count is multiplied by the term's weight
	spreads              []spreadConstraint
	// firstInGroup is set if no scheduled pod matches the pod's required affinity, but the pod itself does. Such
	// a pod may go anywhere, or the group could never start.
	firstInGroup bool
}

// topologyCounts counts pods by topology domain: the value of a label on their node.
type topologyCounts struct {
	key    string
	counts map[string]int64
}

func newTopologyCounts(key string) topologyCounts { return topologyCounts{key, map[string]int64{}} }

func (topology topologyCounts) add(node *corev1.Node, n int64) {
	if node == nil {
		return
	}
	if value, ok := node.Labels[topology.key]; ok {
		topology.counts[value] += n
	}
}

// at returns the count in a node's domain, and whether the node has the topology label.
func (topology topologyCounts) at(node *corev1.Node) (int64, bool) {
	value, ok := node.Labels[topology.key]
	if !ok {
		return 0, false
	}
	return topology.counts[value], true
}

// spreadConstraint is a topology spread constraint, with the counts of the pods that it selects.
type spreadConstraint struct {
	topologyCounts
	required bool
	// limit is the most pods that a domain may already hold for the pending pod to join it.
	limit int64
}

func (state interPodState) filterPorts(c candidate) unschedulableReason {
	if state.portConflict[c.Name] {
		return unschedulable("node(s) didn't have free ports for the requested pod ports")
	}
	return unschedulableReason{}
}

func (state interPodState) filterSpread(c candidate) unschedulableReason {
	const reason = "node(s) didn't match pod topology spread constraints"
	for _, s := range state.spreads {
		switch count, labelled := s.at(c.Node); {
		case !s.required:
		case !labelled:
			return unresolvable(reason + " (missing required label)")
		case count > s.limit:
			return unschedulable(reason)
		}
	}
	return unschedulableReason{}
}

func (state interPodState) filterAffinity(c candidate) unschedulableReason {
	for _, topology := range state.requiredAffinity {
		if count, labelled := topology.at(c.Node); !labelled || (count == 0 && !state.firstInGroup) {
			return unresolvable("node(s) didn't match pod affinity rules")
		}
	}
	if totalAt(state.requiredAntiAffinity, c.Node) > 0 {
		return unschedulable("node(s) didn't match pod anti-affinity rules")
	}
	if totalAt(state.existingAntiAffinity, c.Node) > 0 {
		return unschedulable("node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return unschedulableReason{}
}

func (state interPodState) affinityScore(c candidate) int64 { return totalAt(state.preferred, c.Node) }

func (state interPodState) spreadPenalty(c candidate) (sum int64) {
	for _, s := range state.spreads {
		count, _ := s.at(c.Node)
		sum += count
	}
	return sum
}

func totalAt(all []topologyCounts, node *corev1.Node) (sum int64) {
	for _, topology := range all {
		count, _ := topology.at(node)
		sum += count
	}
	return sum
}
