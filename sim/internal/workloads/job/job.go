// Package job runs Jobs to completion, and deletes finished Jobs when their TTL expires.
package job

import (
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
	"github.com/gitopsim/gitopsim/store"
)

// batchPeriod is how long the controller collects changes to a Job's pods before it acts.
const batchPeriod = time.Second

// Controller returns the Job controller.
func Controller() kube.Spec {
	return kube.Spec{
		Name:    "job-controller",
		Watches: []schema.GroupKind{kube.Job, kube.Pod},
		New: func(env *kube.Env) kube.Controller {
			return controller{
				Family: owner.Family[*batchv1.Job, *corev1.Pod]{
					Env: env, Parent: kube.Job, Child: kube.Pod,
					Selector: func(job *batchv1.Job) *metav1.LabelSelector { return job.Spec.Selector },
				},
				memories: kube.Memory[memory](env, "jobs"),
			}
		},
	}
}

type controller struct {
	owner.Family[*batchv1.Job, *corev1.Pod]
	memories store.Records[memory]
}

// jobState is what the controller stores about a Job in addition to its status.
type memory struct {
	// Counted lists the pods that the status already counts, but that may still have the tracking finalizer.
	Counted  []types.UID    `json:"counted,omitempty"`
	Failures streak         `json:"failures,omitzero"`
	PerIndex map[int]streak `json:"perIndex,omitempty"`
}

// jobSync holds the state of one Reconcile of a Job.
type run struct {
	env    *kube.Env
	job    *batchv1.Job
	pods   []*corev1.Pod
	status *batchv1.JobStatus // the status to be written
	memory memory
	// succeeded and failed are the finished indexes of an Indexed Job.
	succeeded, failed indexes
}

func (c controller) Observe(change apiserver.Change) {
	delay := kube.Reaction
	if change.Ref.GroupKind() == kube.Pod {
		delay = batchPeriod
		if pod, ok := change.New.(*corev1.Pod); ok && c.stranded(pod) {
			c.Env.Enqueue(change.Ref)
		}
	} else if change.New == nil {
		c.memories.Delete(change.Ref.Namespace, change.Ref.Name)
		for _, pod := range pods.Where(owner.Children[*corev1.Pod](c.Env, change.Old), tracked) {
			c.Env.Enqueue(apiserver.RefTo(pod))
		}
	}
	for _, job := range c.Concerned(change) {
		c.Env.Wake(job, delay)
	}
}

// hasOrphanedFinalizer reports whether a pod has the tracking finalizer but no Job that would remove it.
func (c controller) stranded(pod *corev1.Pod) bool {
	if !tracked(pod) {
		return false
	}
	parent, ok := owner.Of(pod)
	if !ok {
		return true
	}
	job := c.Env.API.Get(parent)
	return parent.GroupKind() == kube.Job && (job == nil || !metav1.IsControlledBy(pod, job))
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	switch object := c.Env.API.Get(ref).(type) {
	case *corev1.Pod:
		if c.stranded(object) {
			return release(c.Env, object)
		}
	case *batchv1.Job:
		if manager := ptr.Deref(object.Spec.ManagedBy, batchv1.JobControllerName); manager != batchv1.JobControllerName {
			c.Env.Notice(ref, "spec.managedBy assigns this Job to "+manager+", which does not run here, so the Job gets no pods")
			return nil
		}
		return c.reconcile(object)
	}
	return nil
}

func (c controller) reconcile(job *batchv1.Job) error {
	claimed, err := c.Claim(job)
	if err != nil {
		return err
	}
	if Outcome(job) != nil {
		c.memories.Delete(job.Namespace, job.Name)
		return release(c.Env, claimed...)
	}
	r := &run{env: c.Env, job: job, pods: claimed, status: job.Status.DeepCopy()}
	r.memory, _ = c.memories.Get(job.Namespace, job.Name)
	stepErr := r.step()
	if err := r.publish(); err != nil {
		return errors.Join(stepErr, err)
	}
	// The finalizer is removed only after the status counts the pod and the state ensures that it is not counted
	// twice.
	c.memories.Put(job.Namespace, job.Name, r.memory)
	done := pods.Where(owner.Children[*corev1.Pod](c.Env, job), func(pod *corev1.Pod) bool {
		return job.DeletionTimestamp != nil || r.verdict() != nil || slices.Contains(r.memory.Counted, pod.UID)
	})
	return errors.Join(stepErr, release(c.Env, done...))
}

// step counts the finished pods, decides whether the Job has succeeded or failed, and creates or deletes
// pods.
func (r *run) step() error {
	if r.status.StartTime == nil && !r.suspended() {
		r.status.StartTime = new(r.env.Timestamp())
	}
	r.tally()
	r.judge()
	var err error
	switch {
	case r.verdict() != nil:
		err = r.stop()
	case r.job.DeletionTimestamp == nil:
		err = r.staff()
	}

	now := owner.Children[*corev1.Pod](r.env, r.job)
	active := pods.Where(now, pods.Active)
	r.status.Active, r.status.Ready = int32(len(active)), new(pods.Count(active, pods.Ready))
	r.status.Terminating = new(pods.Count(now, pods.Terminating))
	r.status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	r.conclude()
	return err
}

func (r *run) publish() error {
	if equality.Semantic.DeepEqual(r.status, &r.job.Status) {
		return nil
	}
	job := r.job.DeepCopy()
	r.status.DeepCopyInto(&job.Status)
	job, err := owner.Stored[*batchv1.Job](r.env.API.UpdateStatus(job))
	if err != nil {
		return err
	}
	switch outcome := Outcome(job); {
	case outcome == nil:
	case outcome.Type == batchv1.JobComplete:
		r.env.Event(job, corev1.EventTypeNormal, "Completed", "Job completed")
	default:
		r.env.Event(job, corev1.EventTypeWarning, outcome.Reason, outcome.Message)
	}
	return nil
}

func (r *run) suspended() bool { return ptr.Deref(r.job.Spec.Suspend, false) }

func (r *run) indexed() bool {
	return ptr.Deref(r.job.Spec.CompletionMode, "") == batchv1.IndexedCompletion
}

// hasTrackingFinalizer reports whether a pod has the finalizer that keeps it until its Job has counted it.
func tracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// removeTrackingFinalizers removes the tracking finalizer from the pods that have it.
func release(env *kube.Env, all ...*corev1.Pod) error {
	for _, pod := range pods.Where(all, tracked) {
		pod = pod.DeepCopy()
		pod.Finalizers = slices.DeleteFunc(pod.Finalizers, func(name string) bool { return name == batchv1.JobTrackingFinalizer })
		if _, err := env.API.Update(pod); err != nil {
			return err
		}
	}
	return nil
}
