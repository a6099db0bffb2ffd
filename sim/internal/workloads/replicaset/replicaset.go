// Package replicaset maintains the desired number of pods for ReplicaSets and ReplicationControllers.
package replicaset

import (
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// Controller returns the ReplicaSet controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "replicaset-controller",
		Watches: []schema.GroupKind{kube.ReplicaSet, kube.Pod},
		New: func(env *kube.Env) kube.Controller {
			return replicaSetController{owner.RefManager[*appsv1.ReplicaSet, *corev1.Pod]{
				Env: env, Parent: kube.ReplicaSet, Child: kube.Pod,
				Selector: func(set *appsv1.ReplicaSet) *metav1.LabelSelector { return set.Spec.Selector },
			}}
		},
	}
}

type replicaSetController struct {
	owner.RefManager[*appsv1.ReplicaSet, *corev1.Pod]
}

func (c replicaSetController) Reconcile(ref apiserver.Ref) error {
	set := kube.Get[*appsv1.ReplicaSet](c.Env, ref)
	if set == nil {
		return nil
	}
	claimed, err := c.Claim(set)
	if err != nil {
		return err
	}
	managed := podSet{c.Env, set, &set.Spec.Template, *set.Spec.Replicas, set.Spec.MinReadySeconds}
	count, failed := managed.manageReplicas(claimed)

	status := appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation, Replicas: count.active, FullyLabeledReplicas: count.labelled,
		ReadyReplicas: count.ready, AvailableReplicas: count.available, TerminatingReplicas: &count.terminating,
		Conditions: slices.Clone(set.Status.Conditions),
	}
	isFailure := func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure }
	if failed.err == nil {
		status.Conditions = slices.DeleteFunc(status.Conditions, isFailure)
	} else if !slices.ContainsFunc(status.Conditions, isFailure) {
		status.Conditions = append(status.Conditions, appsv1.ReplicaSetCondition{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue,
			Reason: failed.reason, Message: failed.err.Error(), LastTransitionTime: c.Env.Timestamp(),
		})
	}
	if !equality.Semantic.DeepEqual(status, set.Status) {
		next := *set
		next.Status = status
		err = c.Env.API.ReportStatus(&next)
	}
	return errors.Join(failed.err, err)
}
