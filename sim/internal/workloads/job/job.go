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
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "job-controller",
		Watches: []schema.GroupKind{kube.Job, kube.Pod},
		New: func(env *kube.Env) kube.Controller {
			return controller{
				RefManager: owner.RefManager[*batchv1.Job, *corev1.Pod]{
					Env: env, Parent: kube.Job, Child: kube.Pod,
					Selector: func(job *batchv1.Job) *metav1.LabelSelector { return job.Spec.Selector },
				},
				states: kube.StateTable[jobState](env, "jobs"),
			}
		},
	}
}

type controller struct {
	owner.RefManager[*batchv1.Job, *corev1.Pod]
	states store.Records[jobState]
}

// jobState is what the controller stores about a Job in addition to its status.
type jobState struct {
	// Counted lists the pods that the status already counts, but that may still have the tracking finalizer.
	Counted  []types.UID            `json:"counted,omitempty"`
	Failures failureHistory         `json:"failures,omitzero"`
	PerIndex map[int]failureHistory `json:"perIndex,omitempty"`
}

// jobSync holds the state of one Reconcile of a Job.
type jobSync struct {
	env    *kube.Env
	job    *batchv1.Job
	pods   []*corev1.Pod
	status *batchv1.JobStatus // the status to be written
	state  jobState
	// succeeded and failed are the finished indexes of an Indexed Job.
	succeeded, failed indexSet
}

func (c controller) Observe(change apiserver.Change) {
	delay := kube.ReactionDelay
	if change.Ref.GroupKind() == kube.Pod {
		delay = batchPeriod
		if pod, ok := change.New.(*corev1.Pod); ok && c.hasOrphanedFinalizer(pod) {
			c.Env.Enqueue(change.Ref)
		}
	} else if change.New == nil {
		c.states.Delete(change.Ref.Namespace, change.Ref.Name)
		for _, pod := range pods.Filter(owner.Children[*corev1.Pod](c.Env, change.Old), hasTrackingFinalizer) {
			c.Env.Enqueue(apiserver.RefTo(pod))
		}
	}
	for _, job := range c.AffectedParents(change) {
		c.Env.EnqueueAfter(job, delay)
	}
}

// hasOrphanedFinalizer reports whether a pod has the tracking finalizer but no Job that would remove it.
func (c controller) hasOrphanedFinalizer(pod *corev1.Pod) bool {
	if !hasTrackingFinalizer(pod) {
		return false
	}
	parent, ok := owner.ControllerOf(pod)
	if !ok {
		return true
	}
	job := c.Env.API.Get(parent)
	return parent.GroupKind() == kube.Job && (job == nil || !metav1.IsControlledBy(pod, job))
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	switch object := c.Env.API.Get(ref).(type) {
	case *corev1.Pod:
		if c.hasOrphanedFinalizer(object) {
			return removeTrackingFinalizers(c.Env, object)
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
	if FinishedCondition(job) != nil {
		c.states.Delete(job.Namespace, job.Name)
		return removeTrackingFinalizers(c.Env, claimed...)
	}
	s := &jobSync{env: c.Env, job: job, pods: claimed, status: job.Status.DeepCopy()}
	s.state, _ = c.states.Get(job.Namespace, job.Name)
	stepErr := s.step()
	if err := s.updateStatus(); err != nil {
		return errors.Join(stepErr, err)
	}
	// The finalizer is removed only after the status counts the pod and the state ensures that it is not counted
	// twice.
	c.states.Put(job.Namespace, job.Name, s.state)
	done := pods.Filter(owner.Children[*corev1.Pod](c.Env, job), func(pod *corev1.Pod) bool {
		return job.DeletionTimestamp != nil || s.interimCondition() != nil || slices.Contains(s.state.Counted, pod.UID)
	})
	return errors.Join(stepErr, removeTrackingFinalizers(c.Env, done...))
}

// step counts the finished pods, decides whether the Job has succeeded or failed, and creates or deletes
// pods.
func (s *jobSync) step() error {
	if s.status.StartTime == nil && !s.suspended() {
		s.status.StartTime = new(s.env.Timestamp())
	}
	s.countFinishedPods()
	s.checkLimits()
	var err error
	switch {
	case s.interimCondition() != nil:
		err = s.stopPods()
	case s.job.DeletionTimestamp == nil:
		err = s.managePods()
	}

	children := owner.Children[*corev1.Pod](s.env, s.job)
	active := pods.Filter(children, pods.Active)
	s.status.Active, s.status.Ready = int32(len(active)), new(pods.Count(active, pods.Ready))
	s.status.Terminating = new(pods.Count(children, pods.Terminating))
	s.status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	s.finishIfDone()
	return err
}

func (s *jobSync) updateStatus() error {
	if equality.Semantic.DeepEqual(s.status, &s.job.Status) {
		return nil
	}
	job := s.job.DeepCopy()
	s.status.DeepCopyInto(&job.Status)
	job, err := owner.Typed[*batchv1.Job](s.env.API.UpdateStatus(job))
	if err != nil {
		return err
	}
	switch outcome := FinishedCondition(job); {
	case outcome == nil:
	case outcome.Type == batchv1.JobComplete:
		s.env.Event(job, corev1.EventTypeNormal, "Completed", "Job completed")
	default:
		s.env.Event(job, corev1.EventTypeWarning, outcome.Reason, outcome.Message)
	}
	return nil
}

func (s *jobSync) suspended() bool { return ptr.Deref(s.job.Spec.Suspend, false) }

func (s *jobSync) indexed() bool {
	return ptr.Deref(s.job.Spec.CompletionMode, "") == batchv1.IndexedCompletion
}

// hasTrackingFinalizer reports whether a pod has the finalizer that keeps it until its Job has counted it.
func hasTrackingFinalizer(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// removeTrackingFinalizers removes the tracking finalizer from the pods that have it.
func removeTrackingFinalizers(env *kube.Env, all ...*corev1.Pod) error {
	for _, pod := range pods.Filter(all, hasTrackingFinalizer) {
		pod = pod.DeepCopy()
		pod.Finalizers = slices.DeleteFunc(pod.Finalizers, func(name string) bool { return name == batchv1.JobTrackingFinalizer })
		if _, err := env.API.Update(pod); err != nil {
			return err
		}
	}
	return nil
}
