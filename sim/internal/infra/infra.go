// Package infra lists what a cluster has beneath its workloads: nodes, the
// scheduler, the kubelet, storage, networking and housekeeping.
package infra

import (
	"errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/addresses"
	"github.com/gitopsim/gitopsim/sim/internal/infra/apiservices"
	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/infra/endpoints"
	"github.com/gitopsim/gitopsim/sim/internal/infra/garbage"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
	"github.com/gitopsim/gitopsim/sim/internal/infra/namespaces"
	"github.com/gitopsim/gitopsim/sim/internal/infra/nodes"
	"github.com/gitopsim/gitopsim/sim/internal/infra/quotas"
	"github.com/gitopsim/gitopsim/sim/internal/infra/roles"
	"github.com/gitopsim/gitopsim/sim/internal/infra/scheduler"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/infra/volumes"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// Controllers returns them in the order in which they hear of a change.
func Controllers() []kube.Spec {
	return []kube.Spec{
		namespaces.Furnisher(),
		namespaces.Deleter(),
		namespaces.Tokens(),
		quotas.Controller(),
		roles.Controller(),
		garbage.Controller(),
		nodes.Controller(),
		volumes.Controller(),
		scheduler.Controller(),
		kubelet.Controller(),
		endpoints.Controller(),
		addresses.Controller(),
		apiservices.Controller(),
		switches.Checker(),
	}
}

// Pods returns what answers for a cluster's containers.
func Pods(cluster *kube.Cluster) apiserver.Pods { return kubelet.Pods(cluster) }

// Index gives the terms by which these controllers look objects up.
func Index(object apiserver.Object) []string { return index.Terms(object) }

// Bootstrap creates the nodes, the default StorageClass and the PodBehavior
// CRD, and gives the namespaces that exist their default service accounts.
func Bootstrap(client apiserver.Client) error {
	definition, err := behavior.Definition()
	if err == nil {
		_, err = client.Create(definition)
	}
	return errors.Join(err, nodes.Bootstrap(client), volumes.Bootstrap(client), namespaces.Bootstrap(client))
}
