package hpa

import (
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/pods"
)

const (
	// The CPU usage of an unready pod is ignored during its first cpuInitializationPeriod. After that it is
	// ignored only if the pod has never been ready, which means that it became unready within
	// initialReadinessDelay of its start.
	cpuInitializationPeriod = 5 * time.Minute
	initialReadinessDelay   = 30 * time.Second

	noCustomMetrics = "unable to fetch metrics from custom metrics API: no custom metrics API (custom.metrics.k8s.io) registered"
)

// replicaProposal is the replica count that one metric asks for.
type replicaProposal struct {
	replicas int32
	source   string // such as "cpu resource utilization (percentage of request)"
	status   autoscalingv2.MetricStatus
}

// evaluateMetric evaluates one metric. It also returns the metric's name, as the summary of failures gives
// it.
func (e *evaluation) evaluateMetric(metric autoscalingv2.MetricSpec) (proposal replicaProposal, metricName string, err error) {
	var current autoscalingv2.MetricValueStatus
	switch metric.Type {
	case autoscalingv2.ResourceMetricSourceType:
		m := metric.Resource
		proposal, current, err = e.evaluateResourceMetric(m.Name, "", m.Target)
		proposal.status = autoscalingv2.MetricStatus{Type: metric.Type, Resource: &autoscalingv2.ResourceMetricStatus{Name: m.Name, Current: current}}
		return proposal, string(m.Name) + " resource", err
	case autoscalingv2.ContainerResourceMetricSourceType:
		m := metric.ContainerResource
		proposal, current, err = e.evaluateResourceMetric(m.Name, m.Container, m.Target)
		proposal.status = autoscalingv2.MetricStatus{
			Type:              metric.Type,
			ContainerResource: &autoscalingv2.ContainerResourceMetricStatus{Name: m.Name, Container: m.Container, Current: current},
		}
		return proposal, m.Container + " container", err
	}

	e.env.Notice(apiserver.RefTo(e.hpa), fmt.Sprintf(
		"metrics of type %s are not modelled, and fail as on a cluster with no metrics adapter; only Resource and ContainerResource metrics scale", metric.Type))
	switch metric.Type {
	case autoscalingv2.PodsMetricSourceType:
		return proposal, "pods", fmt.Errorf("unable to get metric %s: %s", metric.Pods.Metric.Name, noCustomMetrics)
	case autoscalingv2.ObjectMetricSourceType:
		m := metric.Object
		return proposal, "object", fmt.Errorf("unable to get metric %s: %s on %s %s/%s",
			m.Metric.Name, m.DescribedObject.Kind, e.hpa.Namespace, m.DescribedObject.Name, noCustomMetrics)
	}
	m := metric.External.Metric
	return proposal, m.Name + " external", fmt.Errorf("unable to get external metric %s/%s/%v: unable to fetch metrics from external metrics API: "+
		"the server could not find the requested resource (get %s.external.metrics.k8s.io)", e.hpa.Namespace, m.Name, m.Selector, m.Name)
}

func (e *evaluation) evaluateResourceMetric(name corev1.ResourceName, container string, spec autoscalingv2.MetricTarget) (replicaProposal, autoscalingv2.MetricValueStatus, error) {
	target, measureName, source := metricTarget{utilization: ptr.Deref(spec.AverageUtilization, 0)}, "utilization", "resource utilization (percentage of request)"
	switch {
	case spec.AverageValue != nil:
		target, measureName, source = metricTarget{average: spec.AverageValue.MilliValue()}, "usage", "resource"
	case container != "":
		source = "container " + source
	}
	proposal := replicaProposal{source: fmt.Sprintf("%s %s", name, source)}
	var actual measurement
	samples, err := e.samplePods(name, container, target)
	if err == nil {
		proposal.replicas, actual, err = proposeReplicas(samples, target, toleranceOf(e.hpa.Spec.Behavior), e.current)
	}
	if err != nil {
		return proposal, autoscalingv2.MetricValueStatus{}, fmt.Errorf("failed to get %s %s: %w", name, measureName, err)
	}
	value := autoscalingv2.MetricValueStatus{AverageValue: resource.NewMilliQuantity(actual.average, resource.DecimalSI)}
	if name == corev1.ResourceMemory {
		value.AverageValue.Format = resource.BinarySI
	}
	if target.utilization > 0 {
		value.AverageUtilization = &actual.utilization
	}
	return proposal, value, nil
}

// samplePods measures the target's pods, omitting those that have failed or are being deleted.
func (e *evaluation) samplePods(name corev1.ResourceName, container string, target metricTarget) ([]sample, error) {
	var samples []sample
	var anyUsage bool
	var requestErr error
	for _, pod := range e.pods {
		var s sample
		var reported bool
		s.usage, reported = usageOf(e.env.Pods().Usage(pod), name, container)
		anyUsage = anyUsage || reported
		if target.utilization > 0 && requestErr == nil {
			s.request, requestErr = requestOf(pod, name, container)
		}
		switch {
		case pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed:
			continue
		case pod.Status.Phase == corev1.PodPending:
			s.state = unready
		case !reported:
			s.state = missing
		case name == corev1.ResourceCPU && warmingUp(pod, e.env.Now()):
			s.state = unready
		}
		samples = append(samples, s)
	}
	if !anyUsage {
		return nil, fmt.Errorf("unable to get metrics for resource %s: no metrics returned from resource metrics API", name)
	}
	if target.measure(samples).pods == 0 {
		return samples, nil // the lack of measured pods is reported in preference to a missing request
	}
	return samples, requestErr
}

func usageOf(containers map[string]corev1.ResourceList, name corev1.ResourceName, containerName string) (total int64, reported bool) {
	for container, used := range containers {
		if amount, ok := used[name]; ok && (containerName == "" || containerName == container) {
			total, reported = total+amount.MilliValue(), true
		}
	}
	return total, reported
}

func requestOf(pod *corev1.Pod, name corev1.ResourceName, containerName string) (int64, error) {
	if containerName == "" && resourcehelper.IsPodLevelRequestsSet(pod) {
		amount, ok := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[name]
		if !ok {
			return 0, fmt.Errorf("missing pod-level request for %s in Pod %s", name, pod.Name)
		}
		return amount.MilliValue(), nil
	}
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
	var total int64
	err := errors.New("container " + containerName + " not found in Pod " + pod.Name)
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		if containerName != "" && containerName != container.Name {
			continue
		}
		amount, ok := container.Resources.Requests[name]
		if !ok {
			return 0, fmt.Errorf("missing request for %s in container %s of Pod %s", name, container.Name, pod.Name)
		}
		total, err = total+amount.MilliValue(), nil
	}
	return total, err
}

func warmingUp(pod *corev1.Pod, now time.Time) bool {
	ready, started := pods.Condition(pod, corev1.PodReady), pod.Status.StartTime
	if ready == nil || started == nil {
		return true
	}
	return ready.Status == corev1.ConditionFalse &&
		(now.Sub(started.Time) < cpuInitializationPeriod || ready.LastTransitionTime.Sub(started.Time) < initialReadinessDelay)
}
