package health

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

const rollingOut = "Waiting for rollout to finish: "

func generationNotObserved(what string) *api.HealthStatus {
	return progressingf(rollingOut+"observed %s generation less than desired generation", what)
}

func deployment(d *appsv1.Deployment) *api.HealthStatus {
	status, desired := d.Status, ptr.Deref(d.Spec.Replicas, 0)
	timedOut := slices.ContainsFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded"
	})
	switch {
	case d.Spec.Paused:
		return newHealth(api.Suspended, "Deployment is paused")
	case status.ObservedGeneration < d.Generation:
		return generationNotObserved("deployment")
	case timedOut:
		return newHealth(api.Degraded, fmt.Sprintf("Deployment %q exceeded its progress deadline", d.Name))
	case status.UpdatedReplicas < desired:
		return progressingf(rollingOut+"%d out of %d new replicas have been updated...", status.UpdatedReplicas, desired)
	case status.UpdatedReplicas < status.Replicas:
		return progressingf(rollingOut+"%d old replicas are pending termination...", status.Replicas-status.UpdatedReplicas)
	case status.AvailableReplicas < status.UpdatedReplicas:
		return progressingf(rollingOut+"%d of %d updated replicas are available...", status.AvailableReplicas, status.UpdatedReplicas)
	}
	return newHealth(api.Healthy, "")
}

func statefulSet(s *appsv1.StatefulSet) *api.HealthStatus {
	status, strategy, desired := s.Status, s.Spec.UpdateStrategy, ptr.Deref(s.Spec.Replicas, 0)
	partitioned := strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate != nil
	var toUpdate int32
	if partitioned {
		toUpdate = desired - ptr.Deref(strategy.RollingUpdate.Partition, desired)
	}
	switch {
	case status.ObservedGeneration < max(s.Generation, 1):
		return progressingf("Waiting for statefulset spec update to be observed...")
	case status.ReadyReplicas < desired:
		return progressingf("Waiting for %d pods to be ready...", desired-status.ReadyReplicas)
	case status.UpdatedReplicas < toUpdate:
		return progressingf("Waiting for partitioned roll out to finish: %d out of %d new pods have been updated...", status.UpdatedReplicas, toUpdate)
	case partitioned:
		return newHealth(api.Healthy, fmt.Sprintf("partitioned roll out complete: %d new pods have been updated...", status.UpdatedReplicas))
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return newHealth(api.Healthy, fmt.Sprintf("statefulset has %d ready pods", status.ReadyReplicas))
	case status.UpdateRevision != status.CurrentRevision:
		return progressingf("waiting for statefulset rolling update to complete %d pods at revision %s...", status.UpdatedReplicas, status.UpdateRevision)
	}
	return newHealth(api.Healthy, fmt.Sprintf("statefulset rolling update complete %d pods at revision %s...", status.CurrentReplicas, status.CurrentRevision))
}

func daemonSet(d *appsv1.DaemonSet) *api.HealthStatus {
	const prefix = "Waiting for daemon set %q rollout to finish: "
	desired, updated, available := d.Status.DesiredNumberScheduled, d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable
	switch {
	case d.Status.ObservedGeneration < d.Generation:
		return generationNotObserved("daemon set")
	case d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
		return newHealth(api.Healthy, fmt.Sprintf("daemon set %d out of %d new pods have been updated", updated, desired))
	case updated < desired:
		return progressingf(prefix+"%d out of %d new pods have been updated...", d.Name, updated, desired)
	case available < desired:
		return progressingf(prefix+"%d of %d updated pods are available...", d.Name, available, desired)
	}
	return newHealth(api.Healthy, "")
}

func replicaSet(r *appsv1.ReplicaSet) *api.HealthStatus {
	if r.Status.ObservedGeneration < r.Generation {
		return generationNotObserved("replica set")
	}
	for _, c := range r.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
			return newHealth(api.Degraded, c.Message)
		}
	}
	if desired := ptr.Deref(r.Spec.Replicas, 0); r.Status.AvailableReplicas < desired {
		return progressingf(rollingOut+"%d out of %d new replicas are available...", r.Status.AvailableReplicas, desired)
	}
	return newHealth(api.Healthy, "")
}

// job checks a Job. As in Argo CD, a resumed Job, whose Suspended condition is False, is Healthy even while
// it is still running.
func job(j *batchv1.Job) *api.HealthStatus {
	health := newHealth(api.Progressing, "")
	for _, c := range j.Status.Conditions {
		switch {
		case c.Type == batchv1.JobFailed:
			return newHealth(api.Degraded, c.Message)
		case c.Type == batchv1.JobSuspended && c.Status == corev1.ConditionTrue:
			health = newHealth(api.Suspended, "")
		case (c.Type == batchv1.JobComplete || c.Type == batchv1.JobSuspended) && health.Status != api.Suspended:
			health = newHealth(api.Healthy, c.Message)
		}
	}
	return health
}

func cronJob(c *batchv1.CronJob) *api.HealthStatus {
	scheduled, succeeded := c.Status.LastScheduleTime, c.Status.LastSuccessfulTime
	switch {
	case ptr.Deref(c.Spec.Suspend, false):
		return newHealth(api.Healthy, "CronJob is Suspended")
	case scheduled == nil:
		return newHealth(api.Healthy, "CronJob has not been scheduled yet")
	case succeeded == nil:
		return newHealth(api.Healthy, "The CronJob never completed successfully. It may not be healthy")
	case len(c.Status.Active) > 0:
		return newHealth(api.Healthy, "The job is running. Its last execution may not have been successful")
	case succeeded.Unix() < scheduled.Unix():
		return newHealth(api.Degraded, "CronJob has not completed its last execution successfully")
	}
	return newHealth(api.Healthy, "CronJob has completed its last execution successfully")
}

func autoscaler(h *autoscalingv2.HorizontalPodAutoscaler) *api.HealthStatus {
	health := progressingf("Waiting to Autoscale")
	for _, c := range h.Status.Conditions {
		switch c.Reason {
		case "FailedGetScale", "FailedUpdateScale", "InvalidSelector", "FailedComputeMetricsReplicas",
			"FailedGetResourceMetric", "FailedGetObjectMetric", "FailedGetPodsMetric", "FailedGetExternalMetric":
			return newHealth(api.Degraded, c.Message)
		}
		working := c.Status == corev1.ConditionTrue && (c.Type == autoscalingv2.AbleToScale || c.Type == autoscalingv2.ScalingLimited)
		if working && health.Status != api.Healthy {
			health = newHealth(api.Healthy, c.Message)
		}
	}
	return health
}
