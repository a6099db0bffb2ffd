package hpa

import (
	"errors"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// evaluation holds the state of one periodic evaluation of an HPA.
type evaluation struct {
	controller
	hpa    *autoscalingv2.HorizontalPodAutoscaler
	status *autoscalingv2.HorizontalPodAutoscalerStatus // the status to be written
	state  hpaState

	target  apiserver.Ref
	current int32
	pods    []*corev1.Pod

	warned  bool // a warning was recorded, which the next evaluation will repeat
	scaling bool // the target was scaled, or will be once a stabilization window or a rate limit allows
}

func (e *evaluation) run() {
	scale, err := e.readScale()
	if err != nil {
		e.warn("FailedGetScale", err.Error())
		e.setCondition(autoscalingv2.AbleToScale, false, conditionReason{"FailedGetScale", "the HPA controller was unable to get the target's current scale: " + err.Error()})
		return
	}
	e.setCondition(autoscalingv2.AbleToScale, true, conditionReason{"SucceededGetScale", "the HPA controller was able to get the target's current scale"})
	e.current = scale.Spec.Replicas
	e.status.CurrentReplicas, e.status.CurrentMetrics = e.current, nil
	if e.hpa.Generation > 0 {
		e.status.ObservedGeneration = new(e.hpa.Generation)
	}
	if e.state.Proposals == nil {
		// On the first evaluation, record the current size, so that the target is not scaled down before a whole
		// window has passed.
		e.state.Proposals = []timedReplicas{{e.current, e.env.Now()}}
	}

	switch minReplicas := ptr.Deref(e.hpa.Spec.MinReplicas, 1); {
	case e.current == 0:
		e.setCondition(autoscalingv2.ScalingActive, false, conditionReason{"ScalingDisabled", "scaling is disabled since the replica count of the target is zero"})
		e.status.DesiredReplicas = 0
	case e.current > e.hpa.Spec.MaxReplicas:
		e.rescale(e.hpa.Spec.MaxReplicas, "Current number of replicas above Spec.MaxReplicas")
	case e.current < minReplicas:
		e.rescale(minReplicas, "Current number of replicas below Spec.MinReplicas")
	default:
		if err := e.scaleByMetrics(scale.Status.Selector); err != nil {
			e.warn("FailedComputeMetricsReplicas", err.Error())
		}
	}
}

func (e *evaluation) readScale() (*autoscalingv1.Scale, error) {
	ref := e.hpa.Spec.ScaleTargetRef
	version, err := schema.ParseGroupVersion(ref.APIVersion)
	if err != nil {
		return nil, err
	}
	kind := schema.GroupKind{Group: version.Group, Kind: ref.Kind}
	e.target = apiserver.RefIn(kind, e.hpa.Namespace, ref.Name)
	switch resource, served := e.env.API.Resource(kind.WithVersion("")); {
	case !served:
		return nil, &meta.NoKindMatchError{GroupKind: kind}
	case !resource.Scalable:
		return nil, errors.New("the server could not find the requested resource")
	case e.env.API.Get(e.target) == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: resource.Plural + "/scale"}, ref.Name)
	}
	return e.env.API.Scale(e.target)
}

func (e *evaluation) scaleByMetrics(selector string) error {
	if err := e.findPods(selector); err != nil {
		return err
	}
	highest, err := e.highestProposal()
	if err != nil {
		return err
	}
	e.setCondition(autoscalingv2.ScalingActive, true, conditionReason{"ValidMetricFound", "the HPA was able to successfully calculate a replica count from " + highest.source})

	spec, now := &e.hpa.Spec, e.env.Now()
	e.state.history = e.state.withProposal(spec.Behavior, highest.replicas, now)
	stable, stability := e.state.stabilize(spec.Behavior, e.current, highest.replicas, now)
	desired, limit := e.state.limit(spec, e.current, stable, now)
	e.setCondition(autoscalingv2.AbleToScale, true, stability)
	e.setCondition(autoscalingv2.ScalingLimited, limit != withinRange, limit)

	// Scaling is still under way if the target would be resized without the history's restrictions.
	eventual, _ := history{}.limit(spec, e.current, highest.replicas, now)
	e.scaling = eventual != e.current
	var why string
	if highest.replicas > e.current {
		why = highest.source + " above target"
	} else if highest.replicas < e.current {
		why = "All metrics below target"
	}
	e.rescale(desired, why)
	return nil
}

func (e *evaluation) findPods(text string) error {
	fail := func(event string, condition conditionReason, problem string) error {
		e.warn(event, problem)
		e.setCondition(autoscalingv2.ScalingActive, false, condition)
		return errors.New(problem)
	}
	if text == "" {
		return fail("SelectorRequired", conditionReason{"InvalidSelector", "the HPA target's scale is missing a selector"}, "selector is required")
	}
	selector, err := labels.Parse(text)
	if err != nil {
		problem := "couldn't convert selector into a corresponding internal selector object: " + err.Error()
		return fail("InvalidSelector", conditionReason{"InvalidSelector", problem}, problem)
	}
	e.state.Selector = text
	e.pods = kube.OfType[*corev1.Pod](e.env.API.Select(kube.Pod, e.hpa.Namespace, selector))
	if other := e.overlappingHPA(); other != "" {
		pair := []string{e.hpa.Namespace + "/" + min(other, e.hpa.Name), e.hpa.Namespace + "/" + max(other, e.hpa.Name)}
		problem := fmt.Sprintf("pods by selector %s are controlled by more than one HPA (e.g. %v)", text, pair)
		return fail("AmbiguousSelector", conditionReason{"AmbiguousSelector", problem}, problem)
	}
	return nil
}

// overlappingHPA returns the name of another HPA that selects some of the same pods, or "".
func (e *evaluation) overlappingHPA() string {
	for key, other := range e.states.All(e.hpa.Namespace) {
		if key.Name == e.hpa.Name || other.Selector == "" {
			continue
		}
		selector, err := labels.Parse(other.Selector)
		if err == nil && slices.ContainsFunc(e.pods, func(pod *corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) }) {
			return key.Name
		}
	}
	return ""
}

// highestProposal returns the highest replica count that any metric proposes. While one metric fails, the
// others may only scale up.
func (e *evaluation) highestProposal() (replicaProposal, error) {
	metrics := e.hpa.Spec.Metrics
	e.status.CurrentMetrics = make([]autoscalingv2.MetricStatus, len(metrics))
	var highest replicaProposal
	var failures []error
	var firstFailure conditionReason
	for i, metric := range metrics {
		proposal, metricName, err := e.evaluateMetric(metric)
		if err == nil {
			e.status.CurrentMetrics[i] = proposal.status
			if highest.source == "" || proposal.replicas > highest.replicas {
				highest = proposal
			}
			continue
		}
		reason := "FailedGet" + string(metric.Type) + "Metric"
		e.warn(reason, err.Error())
		if failures == nil {
			firstFailure = conditionReason{reason, "the HPA was unable to compute the replica count: " + err.Error()}
		}
		failures = append(failures, fmt.Errorf("failed to get %s metric value: %w", metricName, err))
	}
	if failures != nil && highest.replicas < e.current {
		e.setCondition(autoscalingv2.ScalingActive, false, firstFailure)
		return highest, fmt.Errorf("invalid metrics (%d invalid out of %d), first error is: %w", len(failures), len(metrics), failures[0])
	}
	return highest, nil
}

func (e *evaluation) rescale(desired int32, why string) {
	if desired == e.current {
		e.status.DesiredReplicas = desired
		return
	}
	summary := fmt.Sprintf("New size: %d; reason: %s", desired, why)
	if err := e.env.API.SetScale(e.target, desired); err != nil {
		e.warn("FailedRescale", summary+"; error: "+err.Error())
		e.setCondition(autoscalingv2.AbleToScale, false, conditionReason{"FailedUpdateScale", "the HPA controller was unable to update the target scale: " + err.Error()})
		return
	}
	e.env.Event(e.hpa, corev1.EventTypeNormal, "SuccessfulRescale", summary)
	e.setCondition(autoscalingv2.AbleToScale, true, conditionReason{"SucceededRescale", fmt.Sprintf("the HPA controller was able to update the target scale to %d", desired)})
	e.status.DesiredReplicas, e.status.LastScaleTime, e.scaling = desired, new(e.env.Timestamp()), true
	const longestPeriod = 1800 // the longest periodSeconds that validation allows
	e.state.Changes = append(withinWindow(e.state.Changes, seconds(longestPeriod), e.env.Now()), timedReplicas{desired - e.current, e.env.Now()})
}

func (e *evaluation) warn(reason, message string) {
	e.warned = true
	e.env.Event(e.hpa, corev1.EventTypeWarning, reason, message)
}

func (e *evaluation) setCondition(conditionType autoscalingv2.HorizontalPodAutoscalerConditionType, isTrue bool, why conditionReason) {
	next := autoscalingv2.HorizontalPodAutoscalerCondition{
		Type: conditionType, Status: corev1.ConditionFalse, Reason: why.reason, Message: why.message, LastTransitionTime: e.env.Timestamp(),
	}
	if isTrue {
		next.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(e.status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Type == conditionType })
	if i < 0 {
		e.status.Conditions = append(e.status.Conditions, next)
		return
	}
	if e.status.Conditions[i].Status == next.Status {
		next.LastTransitionTime = e.status.Conditions[i].LastTransitionTime
	}
	e.status.Conditions[i] = next
}
