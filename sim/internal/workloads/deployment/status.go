package deployment

import (
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
)

// These reasons of the Progressing condition are read again by later reconciles.
const (
	reasonComplete = "NewReplicaSetAvailable"
	reasonTimedOut = "ProgressDeadlineExceeded"
	reasonPaused   = "DeploymentPaused"
)

// calculateStatus sums the ReplicaSets' statuses into the Deployment's, and sets the Available condition.
func (r *rollout) calculateStatus() {
	s := appsv1.DeploymentStatus{
		ObservedGeneration: r.d.Generation, TerminatingReplicas: new(int32),
		CollisionCount: r.status.CollisionCount, Conditions: r.status.Conditions,
	}
	for _, set := range r.sets {
		s.Replicas += set.Status.Replicas
		s.ReadyReplicas += set.Status.ReadyReplicas
		s.AvailableReplicas += set.Status.AvailableReplicas
		*s.TerminatingReplicas += ptr.Deref(set.Status.TerminatingReplicas, 0)
		if set.Name == r.current {
			s.UpdatedReplicas = set.Status.Replicas
		}
	}
	s.UnavailableReplicas = int32(min(max(0, totalReplicas(sizesOf(r.sets))-int64(s.AvailableReplicas)), math.MaxInt32))
	r.status = &s
	if int64(s.AvailableReplicas) >= r.bounds.minAvailable() {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
}

func (r *rollout) complete() bool {
	want := *r.d.Spec.Replicas
	return r.status.Replicas == want && r.status.UpdatedReplicas == want && r.status.AvailableReplicas == want
}

// madeProgress reports whether a rollout advanced between two statuses.
func madeProgress(before, after *appsv1.DeploymentStatus) bool {
	return after.UpdatedReplicas > before.UpdatedReplicas ||
		after.Replicas-after.UpdatedReplicas < before.Replicas-before.UpdatedReplicas ||
		after.ReadyReplicas > before.ReadyReplicas ||
		after.AvailableReplicas > before.AvailableReplicas
}

// progressDeadline returns how long a rollout may go without progress. The largest int32 means that there is
// no deadline.
func (r *rollout) progressDeadline() (time.Duration, bool) {
	seconds := ptr.Deref(r.d.Spec.ProgressDeadlineSeconds, math.MaxInt32)
	return time.Duration(seconds) * time.Second, seconds != math.MaxInt32
}

// syncPausedCondition suspends the progress deadline while the Deployment is paused, unless the deadline has
// already been exceeded.
func (r *rollout) syncPausedCondition() {
	switch reason := r.progressReason(); {
	case reason == reasonTimedOut:
	case r.d.Spec.Paused:
		r.setProgressing(corev1.ConditionUnknown, reasonPaused, "Deployment is paused")
	case reason == reasonPaused:
		r.setProgressing(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
}

// syncProgressingCondition updates the Progressing condition, and sets a timer for the progress deadline.
// Each Reconcile replaces the previous timer, so returning early cancels it.
func (r *rollout) syncProgressingCondition() {
	deadline, ok := r.progressDeadline()
	if !ok {
		r.removeCondition(appsv1.DeploymentProgressing)
		return
	}
	if r.progressReason() == reasonComplete && r.status.Replicas == r.status.UpdatedReplicas {
		return // pods that fail or are added after a completed rollout do not restart it
	}
	subject := fmt.Sprintf("ReplicaSet %q", r.current)
	if r.current == "" {
		subject = fmt.Sprintf("Deployment %q", r.d.Name)
	}
	if r.complete() {
		r.setProgressing(corev1.ConditionTrue, reasonComplete, subject+" has successfully progressed.")
		return
	}
	if madeProgress(&r.d.Status, r.status) {
		r.putCondition(r.newCondition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", subject+" is progressing."))
	}
	progress := r.condition(appsv1.DeploymentProgressing)
	if progress == nil || progress.Reason == reasonComplete || progress.Reason == reasonTimedOut {
		return
	}
	if left := progress.LastUpdateTime.Add(deadline).Sub(r.env.Now()); left >= 0 {
		r.env.EnqueueAfter(apiserver.RefTo(r.d), left+time.Second)
	} else {
		r.setProgressing(corev1.ConditionFalse, reasonTimedOut, subject+" has timed out progressing.")
	}
}

// syncReplicaFailureCondition copies a ReplicaSet's ReplicaFailure condition, preferring the current
// ReplicaSet's.
func (r *rollout) syncReplicaFailureCondition() {
	sets := r.oldReplicaSets()
	if set := r.replicaSet(r.current); set != nil {
		sets = slices.Insert(sets, 0, set)
	}
	for _, set := range sets {
		for _, c := range set.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				r.setCondition(appsv1.DeploymentReplicaFailure, c.Status, c.Reason, c.Message)
				return
			}
		}
	}
	r.removeCondition(appsv1.DeploymentReplicaFailure)
}

func (r *rollout) condition(conditionType appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	for _, c := range r.status.Conditions {
		if c.Type == conditionType {
			return &c
		}
	}
	return nil
}

func (r *rollout) progressReason() string {
	if progress := r.condition(appsv1.DeploymentProgressing); progress != nil {
		return progress.Reason
	}
	return ""
}

func (r *rollout) setProgressing(status corev1.ConditionStatus, reason, message string) {
	if _, ok := r.progressDeadline(); ok {
		r.setCondition(appsv1.DeploymentProgressing, status, reason, message)
	}
}

// setCondition updates a condition if its status or its reason has changed.
func (r *rollout) setCondition(conditionType appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) {
	if old := r.condition(conditionType); old == nil || old.Status != status || old.Reason != reason {
		r.putCondition(r.newCondition(conditionType, status, reason, message))
	}
}

func (r *rollout) newCondition(conditionType appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) appsv1.DeploymentCondition {
	now := r.env.Timestamp()
	c := appsv1.DeploymentCondition{Type: conditionType, Status: status, Reason: reason, Message: message, LastUpdateTime: now, LastTransitionTime: now}
	if old := r.condition(conditionType); old != nil && old.Status == status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	return c
}

func (r *rollout) putCondition(c appsv1.DeploymentCondition) {
	r.removeCondition(c.Type)
	r.status.Conditions = append(r.status.Conditions, c)
}

func (r *rollout) removeCondition(conditionType appsv1.DeploymentConditionType) {
	r.status.Conditions = slices.DeleteFunc(r.status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == conditionType })
}
