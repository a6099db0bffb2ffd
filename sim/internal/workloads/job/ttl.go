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
const housekeeping = 10 * time.Minute

// TTLController returns the controller that deletes finished Jobs after their ttlSecondsAfterFinished.
func TTL() kube.Spec {
	return kube.Spec{
		Name:    "ttl-after-finished-controller",
		Watches: []schema.GroupKind{kube.Job},
		New:     func(env *kube.Env) kube.Controller { return ttl{env} },
	}
}

type ttl struct{ env *kube.Env }

// expiryTime returns when a Job is to be deleted, or false if it is not.
func expiry(object apiserver.Object) (time.Time, bool) {
	job, ok := object.(*batchv1.Job)
	if !ok || job.DeletionTimestamp != nil || job.Spec.TTLSecondsAfterFinished == nil || Outcome(job) == nil {
		return time.Time{}, false
	}
	return Outcome(job).LastTransitionTime.Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second), true
}

func (t ttl) Observe(change apiserver.Change) {
	if _, ok := expiry(change.New); ok {
		t.env.Enqueue(change.Ref)
	} else {
		t.env.Cancel(change.Ref)
	}
}

func (t ttl) Reconcile(ref apiserver.Ref) error {
	due, ok := expiry(t.env.API.Get(ref))
	switch left := due.Sub(t.env.Now()); {
	case !ok:
	case left > housekeeping:
		t.env.Poll(ref, left)
	case left > 0:
		t.env.Wake(ref, left)
	default:
		return t.env.API.Delete(ref, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
	}
	return nil
}
