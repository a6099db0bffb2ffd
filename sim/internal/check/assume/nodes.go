package assume

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	// maxPools bounds the pools that are guessed in one environment, because every node runs every DaemonSet.
	maxPools = 16
	// manyDevices is how many of a device, such as a GPU, each guessed node has.
	manyDevices = "1000"
)

// poolOf returns the node labels and the devices that a workload insists on. A DaemonSet insists on none,
// since it is content with no node.
func poolOf(workload state.Object) labels.Set {
	if workload.Pod == nil || workload.Ref.Kind == "DaemonSet" {
		return nil
	}
	return labels.Merge(requiredLabels(&workload.Pod.Spec), devicesOf(&workload.Pod.Spec))
}

// devicesOf returns the extended resources, such as nvidia.com/gpu, that a pod asks for.
func devicesOf(pod *corev1.PodSpec) labels.Set {
	devices := labels.Set{}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for name := range container.Resources.Limits { // a device cannot be requested without a limit
			if strings.Contains(string(name), "/") {
				devices[string(name)] = manyDevices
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

func hasPool(cluster apiserver.Reader, pool labels.Set) bool {
	return slices.ContainsFunc(cluster.List(kube.Node, ""), func(node apiserver.Object) bool {
		for key, wanted := range pool {
			if value, has := node.GetLabels()[key]; !has || wanted != "" && value != wanted {
				return false
			}
		}
		return true
	})
}

func guessNodes(_ *Assumer, need Need, _ apiserver.Reader) []*unstructured.Unstructured {
	devices := devicesOf(&need.By.Pod.Spec)
	return nodesWith(poolOf(need.By), devices.Has)
}

// nodesWith returns a node in each of three zones. The keys for which isDevice is true become capacity too.
func nodesWith(pool labels.Set, isDevice func(key string) bool) (nodes []*unstructured.Unstructured) {
	capacity := fields{}
	for key, count := range pool {
		if isDevice(key) {
			capacity[key] = count
		}
	}
	for _, zone := range []string{"a", "b", "c"} {
		node := NewObject("v1", apiserver.Ref{Kind: "Node", Name: "pool-" + ShortHash(pool.String()) + "-" + zone}, fields{"status": fields{"capacity": capacity}})
		node.SetLabels(labels.Merge(labels.Set{corev1.LabelTopologyZone: "local-" + zone}, pool))
		nodes = append(nodes, node)
	}
	return nodes
}
