package scheduler

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// podCounter counts the scheduled pods that affect where a pending pod may go.
type census struct {
	*kube.Env
	pod   *corev1.Pod
	nodes []*corev1.Node // sorted by name
}

func (s scheduler) neighboursOf(pod *corev1.Pod, nodes []*corev1.Node) neighbours {
	c := census{s.Env, pod, nodes}
	n := neighbours{portTaken: c.takenPorts(), hostile: c.hostility()}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		n.spreads = append(n.spreads, c.spread(constraint))
	}
	if pod.Spec.Affinity == nil {
		return n
	}
	if affinity := pod.Spec.Affinity.PodAffinity; affinity != nil {
		n.founder = true
		for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
			found := c.count(term, 1)
			n.attractors = append(n.attractors, found)
			n.founder = n.founder && len(found.counts) == 0 && c.covers(term, pod)
		}
		for _, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
			n.preferred = append(n.preferred, c.count(term.PodAffinityTerm, int64(term.Weight)))
		}
	}
	if aversion := pod.Spec.Affinity.PodAntiAffinity; aversion != nil {
		for _, term := range aversion.RequiredDuringSchedulingIgnoredDuringExecution {
			n.repellers = append(n.repellers, c.count(term, 1))
		}
		for _, term := range aversion.PreferredDuringSchedulingIgnoredDuringExecution {
			n.preferred = append(n.preferred, c.count(term.PodAffinityTerm, -int64(term.Weight)))
		}
	}
	return n
}

// nodeOf returns the node that a pod occupies, or nil.
func (c census) nodeOf(pod *corev1.Pod) *corev1.Node {
	i, found := slices.BinarySearchFunc(c.nodes, pod.Spec.NodeName, func(node *corev1.Node, name string) int {
		return strings.Compare(node.Name, name)
	})
	if !found || !index.Occupies(pod) {
		return nil
	}
	return c.nodes[i]
}

func (c census) takenPorts() map[string]bool {
	taken := map[string]bool{}
	for _, wanted := range index.HostPorts(c.pod) {
		for _, other := range index.PodsHolding(c.Env, wanted.HostPort) {
			if slices.ContainsFunc(index.HostPorts(other), func(held corev1.ContainerPort) bool { return clash(wanted, held) }) {
				taken[other.Spec.NodeName] = true
			}
		}
	}
	return taken
}

func clash(a, b corev1.ContainerPort) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP))
}

func (c census) hostility() []domains {
	var all []domains
	for _, other := range index.PodsRepelling(c.Env, c.pod.Namespace) {
		for _, term := range other.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if c.covers(term, other) {
				d := newDomains(term.TopologyKey)
				d.add(c.nodeOf(other), 1)
				all = append(all, d)
			}
		}
	}
	return all
}

// matchesPendingPod reports whether an affinity term of the pod owner matches the pod that is being
// scheduled.
func (c census) covers(term corev1.PodAffinityTerm, owner *corev1.Pod) bool {
	return selectorOf(term.LabelSelector).Matches(labels.Set(c.pod.Labels)) && slices.Contains(c.namespaces(term, owner), c.pod.Namespace)
}

func (c census) namespaces(term corev1.PodAffinityTerm, owner *corev1.Pod) []string {
	if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
		return []string{owner.Namespace}
	}
	names := slices.Clone(term.Namespaces)
	for _, namespace := range c.API.Select(kube.Namespace, "", selectorOf(term.NamespaceSelector)) {
		names = append(names, namespace.GetName())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (c census) count(term corev1.PodAffinityTerm, weight int64) domains {
	d := newDomains(term.TopologyKey)
	for _, namespace := range c.namespaces(term, c.pod) {
		for _, other := range kube.Only[*corev1.Pod](c.API.Select(kube.Pod, namespace, selectorOf(term.LabelSelector))) {
			d.add(c.nodeOf(other), weight)
		}
	}
	return d
}

func (c census) spread(constraint corev1.TopologySpreadConstraint) spread {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	s := spread{domains: newDomains(constraint.TopologyKey), required: constraint.WhenUnsatisfiable == corev1.DoNotSchedule}
	eligible := map[*corev1.Node]bool{}
	for _, node := range c.nodes {
		if (ptr.Deref(constraint.NodeAffinityPolicy, honor) == ignore || selects(c.pod, node)) &&
			(ptr.Deref(constraint.NodeTaintsPolicy, ignore) == ignore || !barred(node, c.pod)) {
			eligible[node] = true
			s.add(node, 0)
		}
	}
	selector := selectorOf(constraint.LabelSelector)
	for _, other := range kube.Only[*corev1.Pod](c.API.Select(kube.Pod, c.pod.Namespace, selector)) {
		if node := c.nodeOf(other); eligible[node] && other.DeletionTimestamp == nil {
			s.add(node, 1)
		}
	}
	// With counts of 2, 2 and 1 and a maxSkew of 1, a pod that matches its own selector may only join the domain
	// that has 1.
	s.limit = int64(constraint.MaxSkew)
	if len(s.counts) >= int(ptr.Deref(constraint.MinDomains, 1)) {
		s.limit += slices.Min(slices.Collect(maps.Values(s.counts)))
	}
	if selector.Matches(labels.Set(c.pod.Labels)) {
		s.limit--
	}
	return s
}

func selectorOf(given *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}
