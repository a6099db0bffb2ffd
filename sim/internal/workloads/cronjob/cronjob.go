// Package cronjob starts Jobs on a schedule.
package cronjob

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/job"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// startDelay is how long after its scheduled time a Job is created.
const startDelay = 100 * time.Millisecond

// Controller returns the CronJob controller.
func Controller() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "cronjob-controller",
		Watches: []schema.GroupKind{kube.CronJob, kube.Job},
		New:     func(env *kube.Env) kube.Controller { return controller{env} },
	}
}

type controller struct{ env *kube.Env }

// cronJobSync holds the state of one Reconcile of a CronJob.
type cronJobSync struct {
	env    *kube.Env
	cron   *batchv1.CronJob
	jobs   []*batchv1.Job
	status *batchv1.CronJobStatus // the status to be written
}

func (c controller) Observe(change apiserver.Change) {
	if change.Ref.GroupKind() == kube.CronJob && !owner.IsOwnStatusWrite(c.env, change) {
		c.env.Enqueue(change.Ref)
	}
	for _, parent := range owner.Parents(change, kube.CronJob) {
		c.env.Enqueue(parent)
	}
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	cron := kube.Get[*batchv1.CronJob](c.env, ref)
	if cron == nil {
		return nil
	}
	s := &cronJobSync{env: c.env, cron: cron, jobs: owner.Children[*batchv1.Job](c.env, cron), status: cron.Status.DeepCopy()}
	s.updateActive()
	err := errors.Join(
		s.trimHistory(batchv1.JobComplete, cron.Spec.SuccessfulJobsHistoryLimit),
		s.trimHistory(batchv1.JobFailed, cron.Spec.FailedJobsHistoryLimit),
		s.startIfDue(),
	)
	if equality.Semantic.DeepEqual(s.status, &cron.Status) {
		return err
	}
	cron = cron.DeepCopy()
	cron.Status = *s.status
	_, statusErr := c.env.API.UpdateStatus(cron)
	return errors.Join(err, statusErr)
}

func (s *cronJobSync) event(eventType, reason, format string, args ...any) {
	s.env.Event(s.cron, eventType, reason, fmt.Sprintf(format, args...))
}

// updateActive removes finished and deleted Jobs from status.active, and updates lastSuccessfulTime.
func (s *cronJobSync) updateActive() {
	for _, j := range s.jobs {
		listed := slices.ContainsFunc(s.status.Active, func(active corev1.ObjectReference) bool { return active.UID == j.UID })
		if !listed && job.FinishedCondition(j) == nil && j.DeletionTimestamp == nil {
			s.event(corev1.EventTypeWarning, "UnexpectedJob", "Saw a job that the controller did not create or forgot: %s", j.Name)
		}
		if done := j.Status.CompletionTime; done != nil && (s.status.LastSuccessfulTime == nil || s.status.LastSuccessfulTime.Before(done)) {
			s.status.LastSuccessfulTime = done.DeepCopy()
		}
	}
	s.status.Active = slices.DeleteFunc(s.status.Active, func(active corev1.ObjectReference) bool {
		j := s.jobNamed(active.Name)
		switch {
		case j == nil:
			s.event(corev1.EventTypeNormal, "MissingJob", "Active job went missing: %s", active.Name)
		case job.FinishedCondition(j) != nil:
			s.event(corev1.EventTypeNormal, "SawCompletedJob", "Saw completed job: %s, condition: %s", j.Name, job.FinishedCondition(j).Type)
		default:
			return false
		}
		return true
	})
}

func (s *cronJobSync) jobNamed(name string) *batchv1.Job {
	return kube.Get[*batchv1.Job](s.env, apiserver.RefIn(kube.Job, s.cron.Namespace, name))
}

// trimHistory deletes the oldest Jobs that have the given outcome, until at most limit of them remain.
func (s *cronJobSync) trimHistory(outcome batchv1.JobConditionType, limit *int32) error {
	if limit == nil {
		return nil
	}
	finished := slices.DeleteFunc(slices.Clone(s.jobs), func(j *batchv1.Job) bool {
		return j.DeletionTimestamp != nil || job.FinishedCondition(j) == nil || job.FinishedCondition(j).Type != outcome
	})
	started := func(j *batchv1.Job) time.Time { return cmp.Or(j.Status.StartTime, &j.CreationTimestamp).Time }
	slices.SortStableFunc(finished, func(a, b *batchv1.Job) int { return started(a).Compare(started(b)) })
	return s.deleteJobs(finished[:max(0, len(finished)-int(*limit))]...)
}

func (s *cronJobSync) deleteJobs(jobs ...*batchv1.Job) error {
	for _, j := range jobs {
		if err := owner.Delete(s.env, j); err != nil {
			s.event(corev1.EventTypeWarning, "FailedDelete", "Deleted job: %v", err)
			return err
		}
		s.event(corev1.EventTypeNormal, "SuccessfulDelete", "Deleted job %s", j.Name)
	}
	return nil
}

// startIfDue starts the most recent run that is due, and sets a timer for the next run.
func (s *cronJobSync) startIfDue() error {
	spec, now := &s.cron.Spec, s.env.Now()
	if s.cron.DeletionTimestamp != nil || ptr.Deref(spec.Suspend, false) {
		return nil
	}
	schedule, err := parseSchedule(spec)
	if err != nil {
		s.event(corev1.EventTypeWarning, "UnparseableSchedule", "unparseable schedule: %q : %v", spec.Schedule, err)
		return nil
	}
	after := cmp.Or(s.status.LastScheduleTime, &s.cron.CreationTimestamp).Time
	if deadline := spec.StartingDeadlineSeconds; deadline != nil && now.Sub(after).Seconds() > float64(*deadline) {
		after = now.Add(-time.Duration(*deadline) * time.Second)
	}
	times := findStartTimes(schedule, after, now)
	if !times.next.IsZero() {
		s.env.EnqueuePeriodic(apiserver.RefTo(s.cron), times.next.Sub(now)+startDelay)
	}
	if times.tooMany {
		s.event(corev1.EventTypeWarning, "TooManyMissedTimes", "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew")
	}
	switch {
	case times.due.IsZero():
		return nil
	case spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(s.status.Active) > 0:
		s.event(corev1.EventTypeNormal, "JobAlreadyActive", "Not starting job because prior execution is running and concurrency policy is Forbid")
		return nil
	case spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent:
		for ; len(s.status.Active) > 0; s.status.Active = s.status.Active[1:] {
			if err := s.deleteJobs(s.jobNamed(s.status.Active[0].Name)); err != nil {
				return err
			}
		}
	}
	return s.createJob(times.due)
}

func (s *cronJobSync) createJob(due time.Time) error {
	name := fmt.Sprintf("%s-%d", s.cron.Name, due.Unix()/60)
	template := s.cron.Spec.JobTemplate.DeepCopy()
	j := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: s.cron.Namespace, Labels: template.Labels, Annotations: template.Annotations,
			OwnerReferences: owner.References(s.cron),
		},
		Spec: template.Spec,
	}
	zone, err := time.LoadLocation(ptr.Deref(s.cron.Spec.TimeZone, "UTC"))
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&j.ObjectMeta, batchv1.CronJobScheduledTimestampAnnotation, due.In(zone).Format(time.RFC3339))

	j, err = owner.Typed[*batchv1.Job](s.env.API.Create(j))
	switch {
	case owner.IsNamespaceTerminating(err):
		return nil
	case apierrors.IsAlreadyExists(err):
		// Either an earlier Reconcile created the Job and failed to update the status, or the Job has another owner.
		j = s.jobNamed(name)
		if !metav1.IsControlledBy(j, s.cron) || slices.ContainsFunc(s.status.Active, func(a corev1.ObjectReference) bool { return a.UID == j.UID }) {
			return nil
		}
	case err != nil:
		s.event(corev1.EventTypeWarning, "FailedCreate", "Error creating job: %v", err)
		return err
	default:
		s.event(corev1.EventTypeNormal, "SuccessfulCreate", "Created job %s", name)
	}
	s.status.LastScheduleTime = new(metav1.NewTime(due))
	s.status.Active = append(s.status.Active, corev1.ObjectReference{
		APIVersion: j.APIVersion, Kind: j.Kind, Namespace: j.Namespace, Name: j.Name, UID: j.UID,
	})
	return nil
}
