package owner

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// CheckPodCount returns an error if a workload needs more pods than the cluster can ever hold, and reports it in
// an Event and a notice. The workload's controller must then create no pod. Creating pods until the cluster is
// full would take minutes, and would leave no room for any other workload.
func CheckPodCount(env *kube.Env, parent apiserver.Object, pods int32) error {
	if int(pods) <= env.MaxObjects() {
		return nil
	}
	err := fmt.Errorf("the simulated cluster would have reached its limit of %d objects before it had %d pods, "+
		"so none are created; ask for fewer pods, or raise the limit", env.MaxObjects(), pods)
	env.Event(parent, corev1.EventTypeWarning, "FailedCreate", "Error creating: "+err.Error())
	env.Notice(apiserver.RefTo(parent), err.Error())
	return err
}
