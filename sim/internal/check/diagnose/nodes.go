package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// blameRealNodes decides about a pod that fits none of the nodes in a cluster's facts. The pod is at fault only if
// it would not fit an empty one either, since the real nodes run other pods than here, and more may be added.
func (c Cluster) blameRealNodes(why Explanation, pod *corev1.Pod) Explanation {
	why.Unknown = slices.ContainsFunc(kube.OfType[*corev1.Node](c.API.List(kube.Node, "")), func(node *corev1.Node) bool { return fitsWhenEmpty(pod, node) })
	why.Remedy = "no node in the cluster's facts suits it: correct its requests, selector or tolerations; list a pool that has no nodes at present under assume.nodes in .gitopsim.yaml"
	if why.Unknown {
		why.Remedy = "it would fit one of the cluster's nodes if that were empty; see that the cluster has room, or adds nodes"
	}
	return why
}

func fitsWhenEmpty(pod *corev1.Pod, node *corev1.Node) bool {
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches { // a malformed term matches no node
		return false
	}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if quantity.Cmp(node.Status.Allocatable[name]) > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
			!slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, false) })
	})
}
