package assume

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// maxPools bounds the pools that are assumed, since each node runs every DaemonSet.
const maxPools = 16

// nodes gives a pool of three to each set of labels that pods insist on and no node has.
func (c cluster) nodes() (givens []Given) {
	var pools []labels.Set
	add := func(pool labels.Set, text string, apps []apiserver.Ref) {
		pools = append(pools, pool)
		for _, zone := range []string{"a", "b", "c"} {
			node := object("v1", apiserver.Ref{Kind: "Node", Name: "pool-" + shortHash(pool.String()) + "-" + zone}, nil)
			node.SetLabels(labels.Merge(labels.Set{corev1.LabelTopologyZone: "local-" + zone}, pool))
			givens = append(givens, Given{Server: c.server, Object: node, Text: text, Apps: apps, IfAbsent: true})
		}
	}
	for _, pool := range c.Config.Assume.Nodes {
		add(pool, "", nil)
	}
	if len(pools) > 0 || c.Empty || c.Base != nil {
		return givens
	}
	for _, node := range c.New.List(kube.Node, "") {
		pools = append(pools, node.GetLabels())
	}
	var needed demand[string]
	wanted := map[string]labels.Set{}
	for _, it := range c.stock.items {
		if it.pod != nil && it.Ref.Kind != "DaemonSet" {
			pool := requiredLabels(it.pod)
			wanted[pool.String()] = pool
			needed.add(pool.String(), it.app)
		}
	}
	for _, key := range needed.order {
		served := false
		for _, pool := range pools {
			served = served || labels.SelectorFromValidatedSet(wanted[key]).Matches(pool)
		}
		if !served && len(pools) < maxPools && c.presumed(needed.apps[key]) {
			add(wanted[key], fmt.Sprintf("there are nodes labelled %s", key), needed.apps[key])
		}
	}
	return givens
}

// requiredLabels returns labels that satisfy a pod's selector and the first term of its node affinity.
func requiredLabels(pod *corev1.PodSpec) labels.Set {
	required := labels.Set{}
	maps.Copy(required, pod.NodeSelector)
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return required
	}
	if selector := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil && len(selector.NodeSelectorTerms) > 0 {
		for _, term := range selector.NodeSelectorTerms[0].MatchExpressions {
			if term.Operator == corev1.NodeSelectorOpExists {
				required[term.Key] = ""
			} else if term.Operator == corev1.NodeSelectorOpIn && len(term.Values) > 0 {
				required[term.Key] = term.Values[0]
			}
		}
	}
	return required
}
