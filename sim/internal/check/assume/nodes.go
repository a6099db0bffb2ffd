package assume

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// maxPools bounds the pools that are assumed, since each node runs every DaemonSet.
const maxPools = 16

// nodes gives a pool of three to each set of labels and devices that pods insist on and no node has.
func (c cluster) nodes() (givens []Given) {
	var pools []labels.Set
	devices := labels.Set{}
	for _, it := range slices.Concat(c.stock.items, c.after.items) {
		maps.Copy(devices, devicesOf(it.pod))
	}
	add := func(pool labels.Set, text string, apps []apiserver.Ref) {
		pools = append(pools, pool)
		capacity := fields{}
		for key, count := range pool {
			if devices.Has(key) {
				capacity[key] = count
			}
		}
		for _, zone := range []string{"a", "b", "c"} {
			node := object("v1", apiserver.Ref{Kind: "Node", Name: "pool-" + shortHash(pool.String()) + "-" + zone}, fields{"status": fields{"capacity": capacity}})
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
			pool := labels.Merge(requiredLabels(it.pod), devicesOf(it.pod))
			wanted[pool.String()] = pool
			needed.add(pool.String(), it.app)
		}
	}
	for _, key := range needed.order {
		served := false
		for _, pool := range pools {
			served = served || labels.SelectorFromValidatedSet(wanted[key]).Matches(pool)
		}
		hasDevices := slices.ContainsFunc(slices.Collect(maps.Keys(wanted[key])), devices.Has)
		if !served && len(pools) < maxPools && (hasDevices || c.presumed(needed.apps[key])) {
			add(wanted[key], fmt.Sprintf("there are nodes with %s", key), needed.apps[key])
		}
	}
	return givens
}

// devicesOf returns plenty of each extended resource, such as a GPU, that a pod asks for. The pod may be nil.
func devicesOf(pod *corev1.PodSpec) labels.Set {
	const plenty = "1000"
	devices := labels.Set{}
	if pod == nil {
		return devices
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for name := range container.Resources.Limits { // one cannot be requested without a limit
			if strings.Contains(string(name), "/") {
				devices[string(name)] = plenty
			}
		}
	}
	return devices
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
