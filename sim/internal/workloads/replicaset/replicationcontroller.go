package replicaset

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// ReplicationController returns the controller for ReplicationControllers, which behave like ReplicaSets but
// have older API types.
func ReplicationController() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "replication-controller",
		Watches: []schema.GroupKind{kube.ReplicationController, kube.Pod},
		New: func(env *kube.Env) kube.Controller {
			return replicationController{owner.RefManager[*corev1.ReplicationController, *corev1.Pod]{
				Env: env, Parent: kube.ReplicationController, Child: kube.Pod,
				Selector: func(rc *corev1.ReplicationController) *metav1.LabelSelector {
					return &metav1.LabelSelector{MatchLabels: rc.Spec.Selector}
				},
			}}
		},
	}
}

type replicationController struct {
	owner.RefManager[*corev1.ReplicationController, *corev1.Pod]
}

func (c replicationController) Reconcile(ref apiserver.Ref) error {
	rc := kube.Get[*corev1.ReplicationController](c.Env, ref)
	if rc == nil {
		return nil
	}
	claimed, err := c.Claim(rc)
	if err != nil {
		return err
	}
	managed := podSet{c.Env, rc, rc.Spec.Template, *rc.Spec.Replicas, rc.Spec.MinReadySeconds}
	count, failed := managed.manageReplicas(claimed)

	status := corev1.ReplicationControllerStatus{
		ObservedGeneration: rc.Generation, Replicas: count.active, FullyLabeledReplicas: count.labelled,
		ReadyReplicas: count.ready, AvailableReplicas: count.available,
		Conditions: slices.Clone(rc.Status.Conditions),
	}
	isFailure := func(c corev1.ReplicationControllerCondition) bool {
		return c.Type == corev1.ReplicationControllerReplicaFailure
	}
	if failed.err == nil {
		status.Conditions = slices.DeleteFunc(status.Conditions, isFailure)
	} else if !slices.ContainsFunc(status.Conditions, isFailure) {
		status.Conditions = append(status.Conditions, corev1.ReplicationControllerCondition{
			Type: corev1.ReplicationControllerReplicaFailure, Status: corev1.ConditionTrue,
			Reason: failed.reason, Message: failed.err.Error(), LastTransitionTime: c.Env.Timestamp(),
		})
	}
	if !equality.Semantic.DeepEqual(status, rc.Status) {
		rc = rc.DeepCopy()
		rc.Status = status
		_, err = c.Env.API.UpdateStatus(rc)
	}
	return errors.Join(failed.err, err)
}
