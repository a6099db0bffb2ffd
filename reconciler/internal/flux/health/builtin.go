package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

var (
	podKind        = schema.GroupKind{Kind: "Pod"}
	jobKind        = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
	replicaSetKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}
)

func (c Checker) assessBuiltIn(object *unstructured.Unstructured, now time.Time) (Result, error) {
	if object.GroupVersionKind().GroupKind() == jobKind && !c.StartedJobsAreCurrent {
		var job batchv1.Job
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &job)
		return assessJob(&job), err
	}
	computed, err := status.Compute(object)
	if err != nil {
		return Result{}, err
	}
	// The library chooses between these two reasons by the wall clock.
	unschedulable := func(c status.Condition) bool { return c.Reason == "PodNotScheduled" || c.Reason == "PodUnschedulable" }
	switch {
	case object.GroupVersionKind().GroupKind() != podKind || !slices.ContainsFunc(computed.Conditions, unschedulable):
		return Result{Status: Status(computed.Status), Message: computed.Message}, nil
	case now.Sub(object.GetCreationTimestamp().Time) < status.ScheduleWindow:
		return Result{Status: InProgress, Message: "Pod has not been scheduled"}, nil
	}
	return Result{Status: Failed, Message: "Pod could not be scheduled"}, nil
}

// assessJob waits for a Job to end, whereas kstatus is content once it has started.
func assessJob(job *batchv1.Job) Result {
	is := func(kind batchv1.JobConditionType) bool {
		return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
	}
	parallelism := ptr.Deref(job.Spec.Parallelism, 1)
	completions, counts := ptr.Deref(job.Spec.Completions, parallelism), job.Status
	switch {
	case ptr.Deref(job.Spec.Suspend, false):
		return Result{Status: Current, Message: "Job is suspended"}
	case is(batchv1.JobComplete):
		return Result{Status: Current, Message: fmt.Sprintf("Job Completed. succeeded: %d/%d", counts.Succeeded, completions)}
	case is(batchv1.JobFailed):
		return Result{Status: Failed, Message: fmt.Sprintf("Job Failed. failed: %d/%d", counts.Failed, completions)}
	case counts.StartTime == nil:
		return Result{Status: InProgress, Message: fmt.Sprintf("Job not started. active: 0/%d", parallelism)}
	}
	return Result{Status: InProgress, Message: fmt.Sprintf("Job in progress. success:%d, active: %d, failed: %d", counts.Succeeded, counts.Active, counts.Failed)}
}

// withPods amends the result of a workload. Flux needs the permission to list what the workload generates. A StatefulSet
// or ReplicaSet in progress fails as soon as one of its pods is in CrashLoopBackOff, but a Deployment does not.
func withPods(client target.Client, workload apiserver.Object, result Result) Result {
	var selector *metav1.LabelSelector
	generated := podKind
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		generated = replicaSetKind
	case *appsv1.StatefulSet:
		selector = workload.Spec.Selector
	case *appsv1.ReplicaSet:
		selector = workload.Spec.Selector
	default:
		return result
	}
	if err := client.Check("list", apiserver.RefIn(generated, workload.GetNamespace(), "")); err != nil {
		return unreadable(result.Ref, err)
	}
	if selector == nil || result.Status != InProgress {
		return result
	}
	matching, _ := metav1.LabelSelectorAsSelector(selector) // the API server has validated it
	crashing := slices.DeleteFunc(client.Select(podKind, workload.GetNamespace(), matching), func(pod apiserver.Object) bool {
		return !isCrashing(pod.(*corev1.Pod))
	})
	if len(crashing) > 0 {
		result.Status, result.Message = Failed, fmt.Sprintf("%d pods have failed", len(crashing))
	}
	return result
}

func isCrashing(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
		slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
		})
}
