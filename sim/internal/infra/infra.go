// Package infra lists the controllers that workloads depend on: nodes, the scheduler, the kubelet, storage,
// networking, namespaces, quotas and garbage collection.
package infra

import (
	"errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/addresses"
	"github.com/gitopsim/gitopsim/sim/internal/infra/apiservices"
	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/infra/endpoints"
	"github.com/gitopsim/gitopsim/sim/internal/infra/garbagecollector"
	"github.com/gitopsim/gitopsim/sim/internal/infra/index"
	"github.com/gitopsim/gitopsim/sim/internal/infra/kubelet"
	"github.com/gitopsim/gitopsim/sim/internal/infra/namespaces"
	"github.com/gitopsim/gitopsim/sim/internal/infra/nodes"
	"github.com/gitopsim/gitopsim/sim/internal/infra/quotas"
	"github.com/gitopsim/gitopsim/sim/internal/infra/roleaggregation"
	"github.com/gitopsim/gitopsim/sim/internal/infra/scheduler"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/infra/volumes"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// Controllers returns the infrastructure controllers, in the order in which they observe a change.
func Controllers() []kube.ControllerSpec {
	return []kube.ControllerSpec{
		namespaces.DefaultsController(),
		namespaces.DeletionController(),
		namespaces.TokenController(),
		quotas.Controller(),
		roleaggregation.Controller(),
		garbagecollector.Controller(),
		nodes.Controller(),
		volumes.Controller(),
		scheduler.Controller(),
		kubelet.Controller(),
		endpoints.Controller(),
		addresses.Controller(),
		apiservices.Controller(),
		switches.Validator(),
	}
}

// Pods returns the source of a cluster's container logs and resource usage.
func Pods(cluster *kube.Cluster) apiserver.Pods { return kubelet.Pods(cluster) }

// Index returns the index terms under which these controllers look an object up.
func Index(object apiserver.Object) []string { return index.Terms(object) }

// Bootstrap creates the nodes, the default StorageClass and the PodBehavior CRD, and gives each existing
// namespace its default service account and root CA ConfigMap.
func Bootstrap(client apiserver.Client) error {
	crd, err := behavior.CRD()
	if err == nil {
		_, err = client.Create(crd)
	}
	return errors.Join(err, nodes.Bootstrap(client), volumes.Bootstrap(client), namespaces.Bootstrap(client))
}
