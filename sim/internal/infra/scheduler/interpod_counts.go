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
type podCounter struct {
	*kube.Env
	pod   *corev1.Pod
	nodes []*corev1.Node // sorted by name
}

func (s scheduler) interPodStateFor(pod *corev1.Pod, nodes []*corev1.Node) interPodState {
	c := podCounter{s.Env, pod, nodes}
	state := interPodState{portConflict: c.nodesWithPortConflict(), existingAntiAffinity: c.existingAntiAffinity()}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		state.spreads = append(state.spreads, c.spread(constraint))
	}
	if pod.Spec.Affinity == nil {
		return state
	}
	if affinity := pod.Spec.Affinity.PodAffinity; affinity != nil {
		state.firstInGroup = true
		for _, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
			found := c.count(term, 1)
			state.requiredAffinity = append(state.requiredAffinity, found)
			state.firstInGroup = state.firstInGroup && len(found.counts) == 0 && c.matchesPendingPod(term, pod)
		}
		for _, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
			state.preferred = append(state.preferred, c.count(term.PodAffinityTerm, int64(term.Weight)))
		}
	}
	if antiAffinity := pod.Spec.Affinity.PodAntiAffinity; antiAffinity != nil {
		for _, term := range antiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			state.requiredAntiAffinity = append(state.requiredAntiAffinity, c.count(term, 1))
		}
		for _, term := range antiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			state.preferred = append(state.preferred, c.count(term.PodAffinityTerm, -int64(term.Weight)))
		}
	}
	return state
}

// nodeOf returns the node that a pod occupies, or nil.
func (c podCounter) nodeOf(pod *corev1.Pod) *corev1.Node {
	i, found := slices.BinarySearchFunc(c.nodes, pod.Spec.NodeName, func(node *corev1.Node, name string) int {
		return strings.Compare(node.Name, name)
	})
	if !found || !index.OccupiesNode(pod) {
		return nil
	}
	return c.nodes[i]
}

func (c podCounter) nodesWithPortConflict() map[string]bool {
	taken := map[string]bool{}
	for _, requested := range index.HostPorts(c.pod) {
		for _, other := range index.PodsWithHostPort(c.Env, requested.HostPort) {
			if slices.ContainsFunc(index.HostPorts(other), func(used corev1.ContainerPort) bool { return portsConflict(requested, used) }) {
				taken[other.Spec.NodeName] = true
			}
		}
	}
	return taken
}

func portsConflict(a, b corev1.ContainerPort) bool {
	isWildcard := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || isWildcard(a.HostIP) || isWildcard(b.HostIP))
}

func (c podCounter) existingAntiAffinity() []topologyCounts {
	var all []topologyCounts
	for _, other := range index.PodsWithAntiAffinity(c.Env, c.pod.Namespace) {
		for _, term := range other.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if c.matchesPendingPod(term, other) {
				topology := newTopologyCounts(term.TopologyKey)
				topology.add(c.nodeOf(other), 1)
				all = append(all, topology)
			}
		}
	}
	return all
}

// matchesPendingPod reports whether an affinity term of the pod owner matches the pod that is being
// scheduled.
func (c podCounter) matchesPendingPod(term corev1.PodAffinityTerm, owner *corev1.Pod) bool {
	return selectorOf(term.LabelSelector).Matches(labels.Set(c.pod.Labels)) && slices.Contains(c.namespaces(term, owner), c.pod.Namespace)
}

func (c podCounter) namespaces(term corev1.PodAffinityTerm, owner *corev1.Pod) []string {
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

func (c podCounter) count(term corev1.PodAffinityTerm, weight int64) topologyCounts {
	topology := newTopologyCounts(term.TopologyKey)
	for _, namespace := range c.namespaces(term, c.pod) {
		for _, other := range kube.OfType[*corev1.Pod](c.API.Select(kube.Pod, namespace, selectorOf(term.LabelSelector))) {
			topology.add(c.nodeOf(other), weight)
		}
	}
	return topology
}

func (c podCounter) spread(constraint corev1.TopologySpreadConstraint) spreadConstraint {
	const honor, ignore = corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore
	s := spreadConstraint{topologyCounts: newTopologyCounts(constraint.TopologyKey), required: constraint.WhenUnsatisfiable == corev1.DoNotSchedule}
	eligible := map[*corev1.Node]bool{}
	for _, node := range c.nodes {
		if (ptr.Deref(constraint.NodeAffinityPolicy, honor) == ignore || matchesNodeAffinity(c.pod, node)) &&
			(ptr.Deref(constraint.NodeTaintsPolicy, ignore) == ignore || !hasUntoleratedTaint(node, c.pod)) {
			eligible[node] = true
			s.add(node, 0)
		}
	}
	selector := selectorOf(constraint.LabelSelector)
	for _, other := range kube.OfType[*corev1.Pod](c.API.Select(kube.Pod, c.pod.Namespace, selector)) {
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
