package job

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

const (
	initialBackoff = 10 * time.Second
	maxBackoff     = 10 * time.Minute
)

// failureHistory counts the consecutive failures of a Job, or of one of its indexes.
type failureHistory struct {
	Counted int32     `json:"counted,omitempty"`
	Ignored int32     `json:"ignored,omitempty"` // ignored by the pod failure policy, but they still delay the next pod
	Last    time.Time `json:"last,omitzero"`
}

func (h failureHistory) withFailure(failed *corev1.Pod, action batchv1.PodFailurePolicyAction) failureHistory {
	if action == batchv1.PodFailurePolicyActionIgnore {
		h.Ignored++
	} else {
		h.Counted++
	}
	h.Last = finishTime(failed)
	return h
}

// remainingBackoff returns what is left of the delay before the next pod. The delay is 10 s after one
// failure, then 20 s, 40 s and so on.
func (h failureHistory) remainingBackoff(now time.Time) time.Duration {
	failures := h.Counted + h.Ignored
	if failures == 0 {
		return 0
	}
	return max(0, h.Last.Add(min(initialBackoff<<min(failures-1, 10), maxBackoff)).Sub(now))
}

// finishTime returns the best estimate of when a pod stopped.
func finishTime(pod *corev1.Pod) time.Time {
	var last time.Time
	for _, container := range containerStatuses(pod) {
		if ended := container.State.Terminated; ended != nil && ended.FinishedAt.After(last) {
			last = ended.FinishedAt.Time
		}
	}
	ready := pods.Condition(pod, corev1.PodReady)
	switch {
	case !last.IsZero():
		return last
	case ready != nil && ready.Status == corev1.ConditionFalse:
		return ready.LastTransitionTime.Time
	case pod.DeletionTimestamp != nil:
		return pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	}
	return pod.CreationTimestamp.Time
}

func containerStatuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses)
}

// awaitsTermination reports whether a Job replaces a deleted pod only after the pod has stopped.
func awaitsTermination(spec *batchv1.JobSpec) bool {
	return spec.PodFailurePolicy != nil || ptr.Deref(spec.PodReplacementPolicy, "") == batchv1.Failed
}

func hasFailed(spec *batchv1.JobSpec, pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pods.Terminating(pod) && !awaitsTermination(spec)
}

// matchPodFailurePolicy returns the action of the first rule that matches a failed pod, and a message that
// says why it matches.
func matchPodFailurePolicy(policy *batchv1.PodFailurePolicy, pod *corev1.Pod) (batchv1.PodFailurePolicyAction, string) {
	if policy != nil {
		for i, rule := range policy.Rules {
			if message := matchRule(rule, pod); message != "" {
				return rule.Action, fmt.Sprintf("%s matching %s rule at index %d", message, rule.Action, i)
			}
		}
	}
	return batchv1.PodFailurePolicyActionCount, ""
}

func matchRule(rule batchv1.PodFailurePolicyRule, pod *corev1.Pod) (message string) {
	for _, pattern := range rule.OnPodConditions {
		if condition := pods.Condition(pod, pattern.Type); condition != nil && condition.Status == pattern.Status {
			return fmt.Sprintf("Pod %s/%s has condition %s", pod.Namespace, pod.Name, condition.Type)
		}
	}
	codes := rule.OnExitCodes
	if codes == nil {
		return ""
	}
	for _, container := range containerStatuses(pod) {
		ended := container.State.Terminated
		if ended == nil || ended.ExitCode == 0 || ptr.Deref(codes.ContainerName, container.Name) != container.Name {
			continue
		}
		if slices.Contains(codes.Values, ended.ExitCode) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
			return fmt.Sprintf("Container %s for pod %s/%s failed with exit code %d", container.Name, pod.Namespace, pod.Name, ended.ExitCode)
		}
	}
	return ""
}

// restartedTooOften applies backoffLimit to pods with restartPolicy OnFailure, whose containers restart in
// place.
func restartedTooOften(spec *batchv1.JobSpec, all []*corev1.Pod) bool {
	if spec.Template.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
		return false
	}
	var restarts int32
	for _, pod := range all {
		if pods.Finished(pod) {
			continue
		}
		for _, container := range containerStatuses(pod) {
			restarts += container.RestartCount
		}
	}
	return restarts >= max(1, *spec.BackoffLimit)
}

// matchSuccessPolicy returns the index of the first rule of the success policy that is met, or -1.
func matchSuccessPolicy(spec *batchv1.JobSpec, succeeded indexSet) int {
	if spec.SuccessPolicy == nil {
		return -1
	}
	return slices.IndexFunc(spec.SuccessPolicy.Rules, func(rule batchv1.SuccessPolicyRule) bool {
		have, need := succeeded.count(), 0
		if rule.SucceededIndexes != nil {
			listed := parseIndexes(*rule.SucceededIndexes, int(*spec.Completions))
			have, need = succeeded.countCommon(listed), listed.count()
		}
		if rule.SucceededCount != nil {
			need = int(*rule.SucceededCount)
		}
		return have > 0 && have >= need
	})
}

// desiredActive returns how many pods a Job should be running.
func desiredActive(spec *batchv1.JobSpec, succeeded, active int32) int32 {
	switch {
	case ptr.Deref(spec.Suspend, false):
		return 0
	case spec.Completions != nil:
		return max(0, min(*spec.Parallelism, *spec.Completions-succeeded))
	case succeeded > 0:
		return active // in a work queue Job, one success means that the other pods may finish but no new pod starts
	}
	return *spec.Parallelism
}

// podsNeeded returns how many pods a Job needs in order to succeed, given how many it should be running. Finished
// pods stay in the cluster, so each completion needs one, unless a success policy can end the Job earlier.
func podsNeeded(spec *batchv1.JobSpec, running int32) int32 {
	if spec.Completions == nil || spec.SuccessPolicy != nil {
		return running
	}
	return *spec.Completions
}
