// Package nodes creates a cluster's initial nodes, initializes the nodes that users add, and evicts pods from
// nodes that are tainted, not ready or deleted.
package nodes

import (
	"fmt"
	"maps"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// Bootstrap creates three ready nodes, each in a zone of its own.
func Bootstrap(client apiserver.Client) error {
	for i, zone := range []string{"a", "b", "c"} {
		created, err := client.Create(&corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name:   fmt.Sprintf("node-%d", i+1),
			Labels: labels.Set{corev1.LabelTopologyRegion: "local", corev1.LabelTopologyZone: "local-" + zone},
		}})
		if err != nil {
			return err
		}
		node := created.(*corev1.Node)
		if err := initializeNode(client, node, node.CreationTimestamp.Time); err != nil {
			return err
		}
	}
	return nil
}

// Ready reports whether a node, which may be nil, has a Ready condition that is True.
func Ready(node *corev1.Node) bool { return node != nil && readyStatus(node) == corev1.ConditionTrue }

// readyStatus returns the status of the Ready condition, or "" if there is none yet.
func readyStatus(node *corev1.Node) corev1.ConditionStatus {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady {
			return c.Status
		}
	}
	return ""
}

// Address returns a node's internal IP address, or "" if it has no valid one.
func Address(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP && len(validation.IsValidIPForLegacyField(nil, address.Address, true, nil)) == 0 {
			return address.Address
		}
	}
	return ""
}

func standardLabels(name string) labels.Set {
	all := labels.Set{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	if len(name) <= validation.LabelValueMaxLength {
		all[corev1.LabelHostname] = name
	}
	return all
}

// initializeNode fills in a node's status, labels and taints, as when a kubelet registers. It keeps the
// status fields and labels that are already set.
func initializeNode(client apiserver.Client, node *corev1.Node, now time.Time) error {
	node = node.DeepCopy()
	status := &node.Status
	status.Capacity = withDefaults(status.Capacity, corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("384"),
		corev1.ResourceMemory:           resource.MustParse("1536Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("16Ti"),
		corev1.ResourcePods:             resource.MustParse("40000"),
	})
	status.Allocatable = withDefaults(status.Allocatable, status.Capacity)
	if len(status.Addresses) == 0 {
		status.Addresses = []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: freeAddress(client)},
			{Type: corev1.NodeHostName, Address: node.Name},
		}
	}
	if status.NodeInfo.KubeletVersion == "" {
		status.NodeInfo = corev1.NodeSystemInfo{
			KubeletVersion: client.Version(), OperatingSystem: "linux", Architecture: "amd64",
			OSImage: "gitopsim", KernelVersion: "simulated", ContainerRuntimeVersion: "gitopsim://simulated",
		}
	}
	if readyStatus(node) == "" {
		status.Conditions = healthyConditions(metav1.NewTime(now.Truncate(time.Second)))
	}
	stored, err := client.UpdateStatus(node)
	if err != nil {
		return err
	}
	node = stored.(*corev1.Node).DeepCopy()
	node.Labels = labels.Merge(standardLabels(node.Name), node.Labels)
	node.Spec.Taints = conditionTaints(node, now)
	_, err = client.Update(node)
	return err
}

func withDefaults(given, defaults corev1.ResourceList) corev1.ResourceList {
	all := defaults.DeepCopy()
	maps.Copy(all, given)
	return all
}

func freeAddress(client apiserver.Client) string {
	taken := map[string]bool{}
	for _, node := range kube.OfType[*corev1.Node](client.List(kube.Node, "")) {
		taken[Address(node)] = true
	}
	ip := netip.AddrFrom4([4]byte{172, 18, 0, 2})
	for taken[ip.String()] {
		ip = ip.Next()
	}
	return ip.String()
}

func healthyConditions(now metav1.Time) []corev1.NodeCondition {
	all := []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"},
	}
	for i := range all {
		all[i].LastHeartbeatTime, all[i].LastTransitionTime = now, now
	}
	return all
}
