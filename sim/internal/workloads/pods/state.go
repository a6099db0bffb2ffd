// Package pods reads the state of pods as workload controllers do, and ranks pods for deletion.
package pods

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Finished reports whether a pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Active reports whether a pod counts as a replica: it has neither finished nor been deleted.
func Active(pod *corev1.Pod) bool { return !Finished(pod) && pod.DeletionTimestamp == nil }

// Terminating reports whether a pod has been deleted but has not stopped.
func Terminating(pod *corev1.Pod) bool { return !Finished(pod) && pod.DeletionTimestamp != nil }

// Condition returns a pod's condition of that type, or nil.
func Condition(pod *corev1.Pod, conditionType corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == conditionType {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// Ready reports whether a pod's Ready condition is true.
func Ready(pod *corev1.Pod) bool {
	ready := Condition(pod, corev1.PodReady)
	return ready != nil && ready.Status == corev1.ConditionTrue
}

// Filter returns the pods that satisfy a predicate.
func Filter(all []*corev1.Pod, predicate func(*corev1.Pod) bool) []*corev1.Pod {
	var matching []*corev1.Pod
	for _, pod := range all {
		if predicate(pod) {
			matching = append(matching, pod)
		}
	}
	return matching
}

// Count returns how many pods satisfy a predicate.
func Count(all []*corev1.Pod, predicate func(*corev1.Pod) bool) int32 {
	var count int32
	for _, pod := range all {
		if predicate(pod) {
			count++
		}
	}
	return count
}

// Availability decides which pods are available at one time, given a workload's minReadySeconds.
type Availability struct {
	MinReadySeconds int32
	Now             time.Time
}

// Available reports whether a pod has been ready for minReadySeconds.
func (a Availability) Available(pod *corev1.Pod) bool {
	return Ready(pod) && a.timeUntilAvailable(pod) <= 0
}

// NextAvailable returns the time until the next ready pod becomes available, or false if no pod is waiting
// for that.
func (a Availability) NextAvailable(all []*corev1.Pod) (soonest time.Duration, ok bool) {
	for _, pod := range all {
		if !Ready(pod) {
			continue
		}
		if wait := a.timeUntilAvailable(pod); wait > 0 && (!ok || wait < soonest) {
			soonest, ok = wait, true
		}
	}
	return soonest, ok
}

func (a Availability) timeUntilAvailable(ready *corev1.Pod) time.Duration {
	if a.MinReadySeconds == 0 {
		return 0
	}
	since := Condition(ready, corev1.PodReady).LastTransitionTime
	return since.Add(time.Duration(a.MinReadySeconds) * time.Second).Sub(a.Now)
}
