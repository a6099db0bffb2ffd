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
func Outcome(job *batchv1.Job) *batchv1.JobCondition {
	return holding(&job.Status, batchv1.JobComplete, batchv1.JobFailed)
}

// interimCondition returns the SuccessCriteriaMet or FailureTarget condition, or nil. It says how the Job
// will end once its pods have stopped.
func (r *run) verdict() *batchv1.JobCondition {
	return holding(r.status, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget)
}

func holding(status *batchv1.JobStatus, kinds ...batchv1.JobConditionType) *batchv1.JobCondition {
	for _, c := range status.Conditions {
		if c.Status == corev1.ConditionTrue && slices.Contains(kinds, c.Type) {
			return &c
		}
	}
	return nil
}

// countFinishedPods adds the pods that have finished since the last Reconcile to the status, in the order in
// which they finished.
func (r *run) tally() {
	spec := &r.job.Spec
	if r.indexed() {
		r.succeeded = parseIndexes(r.status.CompletedIndexes, int(*spec.Completions))
		r.failed = parseIndexes(ptr.Deref(r.status.FailedIndexes, ""), int(*spec.Completions))
	}
	var counted []types.UID
	var finished []*corev1.Pod
	for _, pod := range pods.Where(r.pods, tracked) {
		if slices.Contains(r.memory.Counted, pod.UID) {
			counted = append(counted, pod.UID)
		} else if pod.Status.Phase == corev1.PodSucceeded || hasFailed(spec, pod) {
			counted, finished = append(counted, pod.UID), append(finished, pod)
		}
	}
	r.memory.Counted, r.memory.PerIndex = counted, maps.Clone(r.memory.PerIndex)
	slices.SortStableFunc(finished, func(a, b *corev1.Pod) int { return finishTime(a).Compare(finishTime(b)) })
	for _, pod := range finished {
		index, valid := r.indexOf(pod)
		switch {
		case r.indexed() && !valid:
		case pod.Status.Phase != corev1.PodSucceeded:
			r.countFailure(pod, index)
		case r.indexed() && !r.failed.has(index):
			r.succeeded, r.memory.Failures = r.succeeded.with(index), streak{}
		default:
			r.status.Succeeded, r.memory.Failures = r.status.Succeeded+1, streak{}
		}
	}
	if r.indexed() {
		r.status.Succeeded, r.status.CompletedIndexes = int32(r.succeeded.count()), r.succeeded.String()
	}
	if spec.BackoffLimitPerIndex != nil {
		r.status.FailedIndexes = new(r.failed.String())
	}
}

func (r *run) countFailure(pod *corev1.Pod, index int) {
	action, why := judgeFailure(r.job.Spec.PodFailurePolicy, pod)
	if action != batchv1.PodFailurePolicyActionIgnore {
		r.status.Failed++
	}
	if action == batchv1.PodFailurePolicyActionFailJob {
		r.decide(batchv1.JobFailureTarget, batchv1.JobReasonPodFailurePolicy, why)
	}
	limit := r.job.Spec.BackoffLimitPerIndex
	if limit == nil {
		r.memory.Failures = r.memory.Failures.after(pod, action)
		return
	}
	if r.memory.PerIndex == nil {
		r.memory.PerIndex = map[int]streak{}
	}
	failures := r.memory.PerIndex[index].after(pod, action)
	r.memory.PerIndex[index] = failures
	if !r.succeeded.has(index) && (failures.Counted > *limit || action == batchv1.PodFailurePolicyActionFailIndex) {
		r.failed = r.failed.with(index)
	}
}

// checkLimits sets the interim condition if the Job has reached a limit or has met its success policy.
func (r *run) judge() {
	spec := &r.job.Spec
	left, hasDeadline := r.timeLeft()
	failed, rule := r.failed.count(), successRule(spec, r.succeeded)
	switch {
	case r.status.Failed > *spec.BackoffLimit || restartedTooOften(spec, r.pods):
		r.decide(batchv1.JobFailureTarget, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	case hasDeadline && left <= 0:
		r.decide(batchv1.JobFailureTarget, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	case spec.MaxFailedIndexes != nil && failed > int(*spec.MaxFailedIndexes):
		r.decide(batchv1.JobFailureTarget, batchv1.JobReasonMaxFailedIndexesExceeded, "Job has exceeded the specified maximal number of failed indexes")
	case failed > 0 && failed+r.succeeded.count() >= int(*spec.Completions):
		r.decide(batchv1.JobFailureTarget, batchv1.JobReasonFailedIndexes, "Job has failed indexes")
	case rule >= 0:
		r.decide(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonSuccessPolicy, fmt.Sprintf("Matched rules at index %d", rule))
	}
}

// timeLeft returns what remains of activeDeadlineSeconds, or false if the Job has no deadline or is
// suspended.
func (r *run) timeLeft() (time.Duration, bool) {
	const century = 100 * 365 * 24 * 3600 // a Duration overflows at about three centuries
	seconds := r.job.Spec.ActiveDeadlineSeconds
	if seconds == nil || r.suspended() {
		return 0, false
	}
	return r.status.StartTime.Add(time.Duration(min(*seconds, century)) * time.Second).Sub(r.env.Now()), true
}

// setInterimCondition decides the Job's outcome, unless it is already decided.
func (r *run) decide(kind batchv1.JobConditionType, reason, message string) {
	if r.verdict() == nil {
		r.setCondition(kind, corev1.ConditionTrue, reason, message)
	}
}

// finishIfDone marks a Job Complete or Failed once its outcome is decided and no pod is left running. While
// the outcome is open, it maintains the Suspended condition and the timer for the deadline.
func (r *run) conclude() {
	if r.status.Active == 0 && r.status.Succeeded >= ptr.Deref(r.job.Spec.Completions, 1) {
		r.decide(batchv1.JobSuccessCriteriaMet, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	}
	switch verdict := r.verdict(); {
	case verdict == nil:
		r.noteSuspension()
		if left, ok := r.timeLeft(); ok {
			r.env.Wake(apiserver.RefTo(r.job), left)
		}
	case r.status.Active > 0 || *r.status.Terminating > 0:
	case verdict.Type == batchv1.JobFailureTarget:
		r.setCondition(batchv1.JobFailed, corev1.ConditionTrue, verdict.Reason, verdict.Message)
	default:
		r.setCondition(batchv1.JobComplete, corev1.ConditionTrue, verdict.Reason, verdict.Message)
		r.status.CompletionTime = new(r.env.Timestamp())
	}
}

// syncSuspendedCondition updates the Suspended condition. A resumed Job's deadline starts again from zero.
func (r *run) noteSuspension() {
	switch was := holding(r.status, batchv1.JobSuspended) != nil; {
	case r.suspended() && !was:
		r.setCondition(batchv1.JobSuspended, corev1.ConditionTrue, "JobSuspended", "Job suspended")
		r.env.Event(r.job, corev1.EventTypeNormal, "Suspended", "Job suspended")
		r.status.StartTime = nil
	case !r.suspended() && was:
		r.setCondition(batchv1.JobSuspended, corev1.ConditionFalse, "JobResumed", "Job resumed")
		r.env.Event(r.job, corev1.EventTypeNormal, "Resumed", "Job resumed")
	}
}

func (r *run) setCondition(kind batchv1.JobConditionType, status corev1.ConditionStatus, reason, message string) {
	now := r.env.Timestamp()
	condition := batchv1.JobCondition{Type: kind, Status: status, Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now}
	if i := slices.IndexFunc(r.status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind }); i >= 0 {
		r.status.Conditions[i] = condition
	} else {
		r.status.Conditions = append(r.status.Conditions, condition)
	}
}
