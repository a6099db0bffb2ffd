package scheduler

import corev1 "k8s.io/api/core/v1"

// interPodState holds the constraints and preferences that scheduled pods put on a pending pod. The zero
// value has none.
type neighbours struct {
	portTaken  map[string]bool // by node name
	attractors []domains       // the pending pod's required affinity
	repellers  []domains       // the pending pod's required anti-affinity
	hostile    []domains       // the required anti-affinity of scheduled pods
	preferred  []domains       // the pending pod's preferred terms; each count is multiplied by the term's weight
	spreads    []spread
	// firstInGroup is set if no scheduled pod matches the pod's required affinity, but the pod itself does. Such
	// a pod may go anywhere, or the group could never start.
	founder bool
}

// topologyCounts counts pods by topology domain: the value of a label on their node.
type domains struct {
	key    string
	counts map[string]int64
}

func newDomains(key string) domains { return domains{key, map[string]int64{}} }

func (d domains) add(node *corev1.Node, n int64) {
	if node == nil {
		return
	}
	if value, ok := node.Labels[d.key]; ok {
		d.counts[value] += n
	}
}

// at returns the count in a node's domain, and whether the node has the topology label.
func (d domains) at(node *corev1.Node) (int64, bool) {
	value, ok := node.Labels[d.key]
	if !ok {
		return 0, false
	}
	return d.counts[value], true
}

// spreadConstraint is a topology spread constraint, with the counts of the pods that it selects.
type spread struct {
	domains
	required bool
	// limit is the most pods that a domain may already hold for the pending pod to join it.
	limit int64
}

func (n neighbours) ports(c candidate) misfit {
	if n.portTaken[c.Name] {
		return crowded("node(s) didn't have free ports for the requested pod ports")
	}
	return misfit{}
}

func (n neighbours) spread(c candidate) misfit {
	const reason = "node(s) didn't match pod topology spread constraints"
	for _, s := range n.spreads {
		switch count, labelled := s.at(c.Node); {
		case !s.required:
		case !labelled:
			return unsuited(reason + " (missing required label)")
		case count > s.limit:
			return crowded(reason)
		}
	}
	return misfit{}
}

func (n neighbours) affinity(c candidate) misfit {
	for _, d := range n.attractors {
		if count, labelled := d.at(c.Node); !labelled || (count == 0 && !n.founder) {
			return unsuited("node(s) didn't match pod affinity rules")
		}
	}
	if total(n.repellers, c.Node) > 0 {
		return crowded("node(s) didn't match pod anti-affinity rules")
	}
	if total(n.hostile, c.Node) > 0 {
		return crowded("node(s) didn't satisfy existing pods anti-affinity rules")
	}
	return misfit{}
}

func (n neighbours) preference(c candidate) int64 { return total(n.preferred, c.Node) }

func (n neighbours) crowding(c candidate) (sum int64) {
	for _, s := range n.spreads {
		count, _ := s.at(c.Node)
		sum += count
	}
	return sum
}

func total(all []domains, node *corev1.Node) (sum int64) {
	for _, d := range all {
		count, _ := d.at(node)
		sum += count
	}
	return sum
}
