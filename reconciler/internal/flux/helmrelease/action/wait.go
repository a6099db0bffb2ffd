package action

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
)

const (
	healthInterval   = 5 * time.Second
	deletionInterval = 2 * time.Second
	legacyInterval   = 2 * time.Second
)

// waitFor returns a wait for objects to become ready. A paused Deployment never would, so it is left out.
func (r *run) waitFor(objects []Object, timeout time.Duration) health.Wait {
	wait := health.Wait{Deadline: r.Now.Add(timeout), FailFast: true}
	for _, object := range objects {
		ref := apiserver.RefTo(object)
		if paused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused"); paused && ref.Group == "apps" && ref.Kind == "Deployment" {
			continue
		}
		wait.Objects = append(wait.Objects, ref)
		if _, hasTTL, _ := unstructured.NestedInt64(object.Object, "spec", "ttlSecondsAfterFinished"); hasTTL && ref.Group == batchv1.GroupName && ref.Kind == "Job" {
			wait.JobsWithTTL = append(wait.JobsWithTTL, ref)
		}
	}
	return wait
}

// await polls the objects of a step once. If they are not ready yet, the step runs again after a delay.
func (r *run) await(s step) error {
	interval := healthInterval
	if r.options.legacyWait {
		interval = legacyInterval
	}
	pending, err := s.Wait.Poll(r.checkerFor(s), r.Client, r.Now)
	switch {
	case err != nil && r.options.legacyWait:
		return reworded(s.failedStep(), err, r.legacyMessage(s, pending))
	case err != nil && r.Kind == Rollback && s.Operation == awaitObjects:
		return fmt.Errorf("release %s failed: %w", r.Storage.Name, err)
	case err == nil && len(pending) > 0:
		r.then(s)
		r.delay = s.Wait.Next(interval, r.Now)
	}
	return err
}

// checkerFor returns Flux's rules of health, with the exceptions that apply to a step.
func (r *run) checkerFor(s step) health.Checker {
	checker := r.Checker
	if s.Operation == awaitHook {
		checker.Amend = hookStatus
		return checker
	}
	if checker.StartedJobsAreCurrent = r.options.disableWaitForJobs; r.options.legacyWait {
		checker.Amend = legacyStatus
	}
	return checker
}

// hookStatus waits for a Job or a Pod to end, and for no other kind of hook.
func hookStatus(live apiserver.Object, usual health.Status) health.Status {
	switch live := live.(type) {
	case *batchv1.Job:
		return usual
	case *corev1.Pod:
		if live.Status.Phase == corev1.PodFailed {
			return health.Failed
		} else if live.Status.Phase != corev1.PodSucceeded {
			return health.InProgress
		}
	}
	return health.Current
}

var legacyKinds = []string{"Job", "Pod", "PersistentVolumeClaim", "ReplicationController", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", crdKind.Kind}

// legacyStatus approximates Helm 3, which waits only for a few built-in kinds, and gives up early only on a Job.
func legacyStatus(live apiserver.Object, usual health.Status) health.Status {
	_, isCustom := live.(*unstructured.Unstructured)
	switch kind := apiserver.RefTo(live).Kind; {
	case isCustom || !slices.Contains(legacyKinds, kind):
		return health.Current
	case usual == health.Failed && kind != "Job":
		return health.InProgress
	}
	return usual
}

// legacyMessage words a failed wait as Helm 3 does.
func (r *run) legacyMessage(s step, pending []health.Result) string {
	i := slices.IndexFunc(pending, func(result health.Result) bool { return result.Status == health.Failed })
	switch {
	case i < 0 && s.Operation == awaitHook:
		return "timed out waiting for the condition"
	case i < 0:
		return "context deadline exceeded"
	case s.Operation != awaitHook:
		return fmt.Sprintf("job is failed: %s/%s", pending[i].Ref.Namespace, pending[i].Ref.Name)
	}
	if job, isJob := r.Client.Get(pending[i].Ref).(*batchv1.Job); isJob {
		for _, condition := range job.Status.Conditions {
			if condition.Type == batchv1.JobFailed {
				return fmt.Sprintf("job %s failed: %s", job.Name, condition.Reason)
			}
		}
	}
	return fmt.Sprintf("pod %s failed", pending[i].Ref.Name)
}

func (r *run) waitForDeletion(objects []Object) health.Wait {
	return health.Wait{Objects: refsOf(objects), Deadline: r.Now.Add(r.options.timeout)}
}

// awaitDeletion is like await, until the objects are gone. An object that has gone once is not looked for again.
func (r *run) awaitDeletion(s step) error {
	for ; len(s.Wait.Objects) > 0; s.Wait.Objects = s.Wait.Objects[1:] {
		ref := s.Wait.Objects[0]
		live, err := r.get(ref)
		if err != nil {
			return About(FailedObject{Ref: ref}, fmt.Errorf("%s termination timeout: %w", health.Name(ref), err))
		}
		if live == nil {
			continue
		}
		s.Wait.Pending = []health.Result{{Ref: ref, Status: health.Terminating}}
		if !r.Now.Before(s.Wait.Deadline) {
			return reworded(s.failedStep(), &health.Error{TimedOut: true, Objects: s.Wait.Pending}, health.Name(ref)+" termination timeout: context deadline exceeded")
		}
		r.then(s)
		r.delay = s.Wait.Next(deletionInterval, r.Now)
		break
	}
	return nil
}
