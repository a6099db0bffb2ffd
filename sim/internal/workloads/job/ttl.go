package job

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// maxPendingTTL is the longest remaining TTL that settling waits for. A later deletion counts as routine
// work, and not as an effect of the Job.
const maxPendingTTL = 10 * time.Minute

// TTLController returns the controller that deletes finished Jobs after their ttlSecondsAfterFinished.
func TTLController() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "ttl-after-finished-controller",
		Watches: []schema.GroupKind{kube.Job},
		New:     func(env *kube.Env) kube.Controller { return ttlController{env} },
	}
}

type ttlController struct{ env *kube.Env }

// expiryTime returns when a Job is to be deleted, or false if it is not.
func expiryTime(object apiserver.Object) (time.Time, bool) {
	job, ok := object.(*batchv1.Job)
	if !ok || job.DeletionTimestamp != nil || job.Spec.TTLSecondsAfterFinished == nil || FinishedCondition(job) == nil {
		return time.Time{}, false
	}
	return FinishedCondition(job).LastTransitionTime.Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second), true
}

func (t ttlController) Observe(change apiserver.Change) {
	if _, ok := expiryTime(change.New); ok {
		t.env.Enqueue(change.Ref)
	} else {
		t.env.Cancel(change.Ref)
	}
}

func (t ttlController) Reconcile(ref apiserver.Ref) error {
	due, ok := expiryTime(t.env.API.Get(ref))
	switch left := due.Sub(t.env.Now()); {
	case !ok:
	case left > maxPendingTTL:
		t.env.EnqueuePeriodic(ref, left)
	case left > 0:
		t.env.EnqueueAfter(ref, left)
	default:
		return t.env.API.Delete(ref, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
	}
	return nil
}
