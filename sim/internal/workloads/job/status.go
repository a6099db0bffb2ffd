package job

import (
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

// FinishedCondition returns the Complete or Failed condition of a finished Job, or nil.
func FinishedCondition(job *batchv1.Job) *batchv1.JobCondition {
	return findTrueCondition(&job.Status, batchv1.JobComplete, batchv1.JobFailed)
}

// interimCondition returns the SuccessCriteriaMet or FailureTarget condition, or nil. It says how the Job
// will end once its pods have stopped.
func (s *jobSync) interimCondition() *batchv1.JobCondition {
	return findTrueCondition(s.status, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget)
}

func findTrueCondition(status *batchv1.JobStatus, conditionTypes ...batchv1.JobConditionType) *batchv1.JobCondition {
	for _, c := range status.Conditions {
		if c.Status == corev1.ConditionTrue && slices.Contains(conditionTypes, c.Type) {
			return &c
		}
	}
	return nil
}

// countFinishedPods adds the pods that have finished since the last Reconcile to the status, in the order in
// which they finished.
func (s *jobSync) countFinishedPods() {
	spec := &s.job.Spec
	if s.indexed() {
		s.succeeded = parseIndexes(s.status.CompletedIndexes, int(*spec.Completions))
		s.failed = parseIndexes(ptr.Deref(s.status.FailedIndexes, ""), int(*spec.Completions))
	}
	var counted []types.UID
	var finished []*corev1.Pod
	for _, pod := range pods.Filter(s.pods, hasTrackingFinalizer) {
		if slices.Contains(s.state.Counted, pod.UID) {
			counted = append(counted, pod.UID)
		} else if pod.Status.Phase == corev1.PodSucceeded || hasFailed(spec, pod) {
			counted, finished = append(counted, pod.UID), append(finished, pod)
		}
	}
	s.state.Counted, s.state.PerIndex = counted, maps.Clone(s.state.PerIndex)
	slices.SortStableFunc(finished, func(a, b *corev1.Pod) int { return finishTime(a).Compare(finishTime(b)) })
	for _, pod := range finished {
		index, valid := s.indexOf(pod)
		switch {
		case s.indexed() && !valid:
		case pod.Status.Phase != corev1.PodSucceeded:
			s.countFailure(pod, index)
		case s.indexed() && !s.failed.has(index):
			s.succeeded, s.state.Failures = s.succeeded.with(index), failureHistory{}
		default:
			s.status.Succeeded, s.state.Failures = s.status.Succeeded+1, failureHistory{}
		}
	}
	if s.indexed() {
		s.status.Succeeded, s.status.CompletedIndexes = int32(s.succeeded.count()), s.succeeded.String()
	}
	if spec.BackoffLimitPerIndex != nil {
		s.status.FailedIndexes = new(s.failed.String())
	}
}

func (s *jobSync) countFailure(pod *corev1.Pod, index int) {
	action, why := matchPodFailurePolicy(s.job.Spec.PodFailurePolicy, pod)
	if action != batchv1.PodFailurePolicyActionIgnore {
		s.status.Failed++
	}
	if action == batchv1.PodFailurePolicyActionFailJob {
		s.setInterimCondition(batchv1.JobFailureTarget, batchv1.JobReasonPodFailurePolicy, why)
	}
	limit := s.job.Spec.BackoffLimitPerIndex
	if limit == nil {
		s.state.Failures = s.state.Failures.withFailure(pod, action)
		return
	}
	if s.state.PerIndex == nil {
		s.state.PerIndex = map[int]failureHistory{}
	}
	failures := s.state.PerIndex[index].withFailure(pod, action)
	s.state.PerIndex[index] = failures
	if !s.succeeded.has(index) && (failures.Counted > *limit || action == batchv1.PodFailurePolicyActionFailIndex) {
		s.failed = s.failed.with(index)
	}
}

// checkLimits sets the interim condition if the Job has reached a limit or has met its success policy.
func (s *jobSync) checkLimits() {
	spec := &s.job.Spec
	left, hasDeadline := s.timeLeft()
	failed, rule := s.failed.count(), matchSuccessPolicy(spec, s.succeeded)
	switch {
	case s.status.Failed > *spec.BackoffLimit || restartedTooOften(spec, s.pods):
		s.setInterimCondition(batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	case hasDeadline && left <= 0:
		s.setInterimCondition(batchv1.JobFailureTarget, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	case spec.MaxFailedIndexes != nil && failed > int(*spec.MaxFailedIndexes):
		s.setInterimCondition(batchv1.JobFailureTarget, batchv1.JobReasonMaxFailedIndexesExceeded, "Job has exceeded the specified maximal number of failed indexes")
	case failed > 0 && failed+s.succeeded.count() >= int(*spec.Completions):
		s.setInterimCondition(batchv1.JobFailureTarget, batchv1.JobReasonFailedIndexes, "Job has failed indexes")
	case rule >= 0:
		s.setInterimCondition(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonSuccessPolicy, fmt.Sprintf("Matched rules at index %d", rule))
	}
}

// timeLeft returns what remains of activeDeadlineSeconds, or false if the Job has no deadline or is
// suspended.
func (s *jobSync) timeLeft() (time.Duration, bool) {
	const century = 100 * 365 * 24 * 3600 // a Duration overflows at about three centuries
	seconds := s.job.Spec.ActiveDeadlineSeconds
	if seconds == nil || s.suspended() {
		return 0, false
	}
	return s.status.StartTime.Add(time.Duration(min(*seconds, century)) * time.Second).Sub(s.env.Now()), true
}

// setInterimCondition decides the Job's outcome, unless it is already decided.
func (s *jobSync) setInterimCondition(conditionType batchv1.JobConditionType, reason, message string) {
	if s.interimCondition() == nil {
		s.setCondition(conditionType, corev1.ConditionTrue, reason, message)
	}
}

// finishIfDone marks a Job Complete or Failed once its outcome is decided and no pod is left running. While
// the outcome is open, it maintains the Suspended condition and the timer for the deadline.
func (s *jobSync) finishIfDone() {
	if s.status.Active == 0 && s.status.Succeeded >= ptr.Deref(s.job.Spec.Completions, 1) {
		s.setInterimCondition(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	}
	switch interim := s.interimCondition(); {
	case interim == nil:
		s.syncSuspendedCondition()
		if left, ok := s.timeLeft(); ok {
			s.env.EnqueueAfter(apiserver.RefTo(s.job), left)
		}
	case s.status.Active > 0 || *s.status.Terminating > 0:
	case interim.Type == batchv1.JobFailureTarget:
		s.setCondition(batchv1.JobFailed, corev1.ConditionTrue, interim.Reason, interim.Message)
	default:
		s.setCondition(batchv1.JobComplete, corev1.ConditionTrue, interim.Reason, interim.Message)
		s.status.CompletionTime = new(s.env.Timestamp())
	}
}

// syncSuspendedCondition updates the Suspended condition. A resumed Job's deadline starts again from zero.
func (s *jobSync) syncSuspendedCondition() {
	switch was := findTrueCondition(s.status, batchv1.JobSuspended) != nil; {
	case s.suspended() && !was:
		s.setCondition(batchv1.JobSuspended, corev1.ConditionTrue, "JobSuspended", "Job suspended")
		s.env.Event(s.job, corev1.EventTypeNormal, "Suspended", "Job suspended")
		s.status.StartTime = nil
	case !s.suspended() && was:
		s.setCondition(batchv1.JobSuspended, corev1.ConditionFalse, "JobResumed", "Job resumed")
		s.env.Event(s.job, corev1.EventTypeNormal, "Resumed", "Job resumed")
	}
}

func (s *jobSync) setCondition(conditionType batchv1.JobConditionType, status corev1.ConditionStatus, reason, message string) {
	now := s.env.Timestamp()
	condition := batchv1.JobCondition{Type: conditionType, Status: status, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now}
	if i := slices.IndexFunc(s.status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == conditionType }); i >= 0 {
		s.status.Conditions[i] = condition
	} else {
		s.status.Conditions = append(s.status.Conditions, condition)
	}
}
