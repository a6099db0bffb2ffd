// Package workloads lists the controllers that turn workloads into pods.
package workloads

import (
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/cronjob"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/daemonset"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/deployment"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/disruption"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/hpa"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/job"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/replicaset"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/statefulset"
)

// Controllers returns the workload controllers, in the order in which they observe a change.
func Controllers() []kube.ControllerSpec {
	return []kube.ControllerSpec{
		deployment.Controller(),
		replicaset.Controller(),
		replicaset.ReplicationController(),
		statefulset.Controller(),
		daemonset.Controller(),
		job.Controller(),
		job.TTLController(),
		cronjob.Controller(),
		rollout.Controller(),
		hpa.Controller(),
		disruption.Controller(),
		kube.EventExpiry(),
	}
}
