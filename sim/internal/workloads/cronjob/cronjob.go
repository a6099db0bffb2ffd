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
const lag = 100 * time.Millisecond

// Controller returns the CronJob controller.
func Controller() kube.Spec {
	return kube.Spec{
		Name:    "cronjob-controller",
		Watches: []schema.GroupKind{kube.CronJob, kube.Job},
		New:     func(env *kube.Env) kube.Controller { return controller{env} },
	}
}

type controller struct{ env *kube.Env }

// cronJobSync holds the state of one Reconcile of a CronJob.
type tick struct {
	env    *kube.Env
	cron   *batchv1.CronJob
	jobs   []*batchv1.Job
	status *batchv1.CronJobStatus // the status to be written
}

func (c controller) Observe(change apiserver.Change) {
	if change.Ref.GroupKind() == kube.CronJob && !owner.OwnStatus(c.env, change) {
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
	t := &tick{env: c.env, cron: cron, jobs: owner.Children[*batchv1.Job](c.env, cron), status: cron.Status.DeepCopy()}
	t.review()
	err := errors.Join(
		t.trim(batchv1.JobComplete, cron.Spec.SuccessfulJobsHistoryLimit),
		t.trim(batchv1.JobFailed, cron.Spec.FailedJobsHistoryLimit),
		t.startIfDue(),
	)
	if equality.Semantic.DeepEqual(t.status, &cron.Status) {
		return err
	}
	cron = cron.DeepCopy()
	cron.Status = *t.status
	_, statusErr := c.env.API.UpdateStatus(cron)
	return errors.Join(err, statusErr)
}

func (t *tick) event(eventType, reason, format string, args ...any) {
	t.env.Event(t.cron, eventType, reason, fmt.Sprintf(format, args...))
}

// updateActive removes finished and deleted Jobs from status.active, and updates lastSuccessfulTime.
func (t *tick) review() {
	for _, j := range t.jobs {
		listed := slices.ContainsFunc(t.status.Active, func(active corev1.ObjectReference) bool { return active.UID == j.UID })
		if !listed && job.Outcome(j) == nil && j.DeletionTimestamp == nil {
			t.event(corev1.EventTypeWarning, "UnexpectedJob", "Saw a job that the controller did not create or forgot: %s", j.Name)
		}
		if done := j.Status.CompletionTime; done != nil && (t.status.LastSuccessfulTime == nil || t.status.LastSuccessfulTime.Before(done)) {
			t.status.LastSuccessfulTime = done.DeepCopy()
		}
	}
	t.status.Active = slices.DeleteFunc(t.status.Active, func(active corev1.ObjectReference) bool {
		j := t.jobNamed(active.Name)
		switch {
		case j == nil:
			t.event(corev1.EventTypeNormal, "MissingJob", "Active job went missing: %s", active.Name)
		case job.Outcome(j) != nil:
			t.event(corev1.EventTypeNormal, "SawCompletedJob", "Saw completed job: %s, condition: %s", j.Name, job.Outcome(j).Type)
		default:
			return false
		}
		return true
	})
}

func (t *tick) jobNamed(name string) *batchv1.Job {
	return kube.Get[*batchv1.Job](t.env, apiserver.RefIn(kube.Job, t.cron.Namespace, name))
}

// trimHistory deletes the oldest Jobs that have the given outcome, until at most limit of them remain.
func (t *tick) trim(outcome batchv1.JobConditionType, limit *int32) error {
	if limit == nil {
		return nil
	}
	finished := slices.DeleteFunc(slices.Clone(t.jobs), func(j *batchv1.Job) bool {
		return j.DeletionTimestamp != nil || job.Outcome(j) == nil || job.Outcome(j).Type != outcome
	})
	started := func(j *batchv1.Job) time.Time { return cmp.Or(j.Status.StartTime, &j.CreationTimestamp).Time }
	slices.SortStableFunc(finished, func(a, b *batchv1.Job) int { return started(a).Compare(started(b)) })
	return t.delete(finished[:max(0, len(finished)-int(*limit))]...)
}

func (t *tick) delete(jobs ...*batchv1.Job) error {
	for _, j := range jobs {
		if err := owner.Delete(t.env, j); err != nil {
			t.event(corev1.EventTypeWarning, "FailedDelete", "Deleted job: %v", err)
			return err
		}
		t.event(corev1.EventTypeNormal, "SuccessfulDelete", "Deleted job %s", j.Name)
	}
	return nil
}

// startIfDue starts the most recent run that is due, and sets a timer for the next run.
func (t *tick) startIfDue() error {
	spec, now := &t.cron.Spec, t.env.Now()
	if t.cron.DeletionTimestamp != nil || ptr.Deref(spec.Suspend, false) {
		return nil
	}
	schedule, err := parseSchedule(spec)
	if err != nil {
		t.event(corev1.EventTypeWarning, "UnparseableSchedule", "unparseable schedule: %q : %v", spec.Schedule, err)
		return nil
	}
	after := cmp.Or(t.status.LastScheduleTime, &t.cron.CreationTimestamp).Time
	if deadline := spec.StartingDeadlineSeconds; deadline != nil && now.Sub(after).Seconds() > float64(*deadline) {
		after = now.Add(-time.Duration(*deadline) * time.Second)
	}
	times := consult(schedule, after, now)
	if !times.next.IsZero() {
		t.env.Poll(apiserver.RefTo(t.cron), times.next.Sub(now)+lag)
	}
	if times.tooMany {
		t.event(corev1.EventTypeWarning, "TooManyMissedTimes", "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew")
	}
	switch {
	case times.due.IsZero():
		return nil
	case spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(t.status.Active) > 0:
		t.event(corev1.EventTypeNormal, "JobAlreadyActive", "Not starting job because prior execution is running and concurrency policy is Forbid")
		return nil
	case spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent:
		for ; len(t.status.Active) > 0; t.status.Active = t.status.Active[1:] {
			if err := t.delete(t.jobNamed(t.status.Active[0].Name)); err != nil {
				return err
			}
		}
	}
	return t.start(times.due)
}

func (t *tick) start(due time.Time) error {
	name := fmt.Sprintf("%s-%d", t.cron.Name, due.Unix()/60)
	template := t.cron.Spec.JobTemplate.DeepCopy()
	j := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Namespace: t.cron.Namespace, Labels: template.Labels, Annotations: template.Annotations,
			OwnerReferences: owner.References(t.cron),
		},
		Spec: template.Spec,
	}
	zone, err := time.LoadLocation(ptr.Deref(t.cron.Spec.TimeZone, "UTC"))
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&j.ObjectMeta, batchv1.CronJobScheduledTimestampAnnotation, due.In(zone).Format(time.RFC3339))

	j, err = owner.Stored[*batchv1.Job](t.env.API.Create(j))
	switch {
	case owner.Doomed(err):
		return nil
	case apierrors.IsAlreadyExists(err):
		// Either an earlier Reconcile created the Job and failed to update the status, or the Job has another owner.
		j = t.jobNamed(name)
		if !metav1.IsControlledBy(j, t.cron) || slices.ContainsFunc(t.status.Active, func(a corev1.ObjectReference) bool { return a.UID == j.UID }) {
			return nil
		}
	case err != nil:
		t.event(corev1.EventTypeWarning, "FailedCreate", "Error creating job: %v", err)
		return err
	default:
		t.event(corev1.EventTypeNormal, "SuccessfulCreate", "Created job %s", name)
	}
	t.status.LastScheduleTime = new(metav1.NewTime(due))
	t.status.Active = append(t.status.Active, corev1.ObjectReference{
		APIVersion: j.APIVersion, Kind: j.Kind, Namespace: j.Namespace, Name: j.Name, UID: j.UID,
	})
	return nil
}
