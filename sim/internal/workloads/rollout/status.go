package rollout

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// invalidSpec is both the type and the reason of the condition that reports a faulty spec.
	invalidSpec = "InvalidSpec"
	aborted     = "RolloutAborted"
	timedOut    = "ProgressDeadlineExceeded"

	defaultProgressDeadline = 600 // seconds
)

// refuse reports a faulty spec, and leaves the rest of the status as it was.
func (u *update) refuse(fault error) {
	message := fmt.Sprintf("The Rollout %q is invalid: %v", u.object.GetName(), fault)
	u.Status = u.before
	u.Status.Phase, u.Status.Message = Degraded, invalidSpec+": "+message
	u.setCondition(invalidSpec, true, invalidSpec, message)
}

func (u *update) computeStatus() {
	s := &u.Status
	s.Conditions = slices.DeleteFunc(slices.Clone(s.Conditions), func(c condition) bool { return c.Type == invalidSpec })
	u.countPods()
	s.Phase, s.Message = u.phase()
	u.setProgressing()

	available := int64(s.AvailableReplicas) >= u.Spec.replicas()
	u.setCondition("Available", available, "AvailableReason", choose(available, "Rollout has minimum availability", "Rollout does not have minimum availability"))
	u.setCondition("Healthy", s.Phase == Healthy, "RolloutHealthy", choose(s.Phase == Healthy, "Rollout is healthy", "Rollout is not healthy"))
	u.setCondition("Completed", u.promoted(), "RolloutCompleted", "RolloutCompleted")
	if s.Phase == Paused || s.condition("Paused").Type != "" {
		u.setCondition("Paused", s.Phase == Paused, "RolloutPaused", "Rollout is paused")
	}
}

func choose(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

// countPods fills in the status's numbers. For blue-green, only the active version's pods count as available.
func (u *update) countPods() {
	s, selector := &u.Status, u.Spec.Selector
	s.Replicas, s.ReadyReplicas, s.AvailableReplicas, s.HPAReplicas = 0, 0, 0, 0
	active := u.withHash(s.BlueGreen.ActiveSelector)
	if active != nil {
		selector = active.Spec.Selector
	}
	for _, set := range u.sets {
		s.Replicas += set.Status.Replicas
		if active == nil || set == active {
			s.HPAReplicas += set.Status.Replicas
			s.ReadyReplicas += set.Status.ReadyReplicas
			s.AvailableReplicas += set.Status.AvailableReplicas
		}
	}
	s.UpdatedReplicas, s.Selector = u.current().Status.Replicas, metav1.FormatLabelSelector(selector)
}

// phase returns the phase that the update has, unless it was aborted or has timed out.
func (u *update) phase() (Phase, string) {
	switch s := &u.Status; {
	case u.Spec.Paused:
		return Paused, "manually paused"
	case len(s.PauseConditions) > 0:
		return Paused, s.PauseConditions[0].Reason
	case int64(s.UpdatedReplicas) < u.Spec.replicas():
		return Progressing, "more replicas need to be updated"
	case s.AvailableReplicas < s.UpdatedReplicas:
		return Progressing, "updated replicas are still becoming available"
	case u.Spec.Strategy.BlueGreen != nil && s.BlueGreen.ActiveSelector != s.CurrentPodHash:
		return Progressing, "active service cutover pending"
	case u.Spec.Strategy.BlueGreen != nil && !u.promoted():
		return Progressing, "waiting for analysis to complete"
	case u.Spec.sharesReplicas() && s.Replicas > s.UpdatedReplicas:
		return Progressing, "old replicas are pending termination"
	case !u.promoted():
		return Progressing, "waiting for all steps to complete"
	}
	return Healthy, ""
}

// setProgressing sets the condition Progressing, and makes a Rollout that was aborted or has timed out Degraded.
func (u *update) setProgressing() {
	s, name := &u.Status, u.current().Name
	fail := func(reason, message string) {
		if u.before.condition("Progressing").Reason != reason {
			u.env.Event(u.object, corev1.EventTypeWarning, reason, message)
		}
		s.Phase, s.Message = Degraded, reason+": "+message
		u.setCondition("Progressing", false, reason, message)
	}
	if u.hasProgressed() {
		u.progress.LastProgress = u.env.Now()
	}
	switch {
	case s.Abort:
		message := fmt.Sprintf("Rollout aborted update to revision %d", revisionOf(u.current()))
		fail(aborted, message+choose(u.progress.AbortReason != "", ": "+u.progress.AbortReason, ""))
	case s.Phase == Paused:
		u.replaceCondition(condition{Type: "Progressing", Status: corev1.ConditionUnknown, Reason: "RolloutPaused", Message: "Rollout is paused"})
	case s.Phase == Healthy:
		u.setCondition("Progressing", true, "NewReplicaSetAvailable", fmt.Sprintf("ReplicaSet %q has successfully progressed.", name))
	case !u.progress.AnalysisStart.IsZero() || u.wakeAfter(u.progress.LastProgress, seconds(u.Spec.ProgressDeadlineSeconds, defaultProgressDeadline)):
		u.setCondition("Progressing", true, "ReplicaSetUpdated", fmt.Sprintf("ReplicaSet %q is progressing.", name))
	default:
		message := fmt.Sprintf("ReplicaSet %q has timed out progressing.", name)
		if fail(timedOut, message); u.Spec.ProgressDeadlineAbort && !u.promoted() {
			u.abort(message)
		}
	}
}

// hasProgressed reports whether the progress deadline starts anew: the Rollout was at rest, or has gained a pod.
func (u *update) hasProgressed() bool {
	before, now := &u.before, &u.Status
	return before.Phase == Healthy || before.Phase == Paused || before.InvalidSpec() != "" ||
		now.UpdatedReplicas > before.UpdatedReplicas || now.AvailableReplicas > before.AvailableReplicas ||
		now.Replicas-now.UpdatedReplicas < before.Replicas-before.UpdatedReplicas
}

func (u *update) setCondition(conditionType string, holds bool, reason, message string) {
	u.replaceCondition(condition{Type: conditionType, Status: corev1.ConditionStatus(choose(holds, "True", "False")), Reason: reason, Message: message})
}

func (u *update) replaceCondition(next condition) {
	old := u.Status.condition(next.Type)
	if old.Status == next.Status && old.Reason == next.Reason && old.Message == next.Message {
		return
	}
	next.LastUpdateTime, next.LastTransitionTime = u.env.Timestamp(), u.env.Timestamp()
	if old.Status == next.Status {
		next.LastTransitionTime = old.LastTransitionTime
	}
	others := slices.DeleteFunc(slices.Clone(u.Status.Conditions), func(c condition) bool { return c.Type == next.Type })
	u.Status.Conditions = append(others, next)
}

func (u *update) writeStatus() error {
	u.Status.ObservedGeneration = strconv.FormatInt(u.object.GetGeneration(), 10)
	if equality.Semantic.DeepEqual(&u.Status, &u.before) {
		return nil
	}
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&u.Status)
	if err != nil {
		return err
	}
	reported := u.object.DeepCopy()
	reported.Object["status"] = status
	_, err = u.env.API.UpdateStatus(reported)
	return err
}
