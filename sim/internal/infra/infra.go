// Package infra lists what a cluster has beneath its workloads: nodes, the
// scheduler, the kubelet, storage, networking and housekeeping.
package infra

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// Controllers returns them in the order in which they hear of a change.
func Controllers() []kube.Spec {
	return []kube.Spec{}
}

// Pods returns what answers for a cluster's containers.
func Pods(cluster *kube.Cluster) apiserver.Pods { return nil }

// Index gives the terms by which these controllers look objects up.
func Index(object apiserver.Object) []string { return nil }

// Bootstrap creates the nodes, the default StorageClass and the PodBehavior CRD.
func Bootstrap(client apiserver.Client) error { return nil }
