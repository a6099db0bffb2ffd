package scheduler

import corev1 "k8s.io/api/core/v1"

// neighbours is what the pods that are already placed mean for a new one. The zero value is nothing.
type neighbours struct {
	portTaken  map[string]bool // by node
	attractors []domains       // the pod's required affinity
	repellers  []domains       // its required anti-affinity
	hostile    []domains       // the required anti-affinity of others
	preferred  []domains       // with weights for counts
	spreads    []spread
	// founder is set for the first of a group of pods that have affinity to one another.
	founder bool
}

// domains counts pods by the value that their node has for a topology key.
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

// at returns the count in a node's domain, and whether it is in one at all.
func (d domains) at(node *corev1.Node) (int64, bool) {
	value, ok := node.Labels[d.key]
	if !ok {
		return 0, false
	}
	return d.counts[value], true
}

// spread is a topology spread constraint and the pods that it counts.
type spread struct {
	domains
	required bool
	// limit is the most that a domain may hold before the pod is added.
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
