package hpa

import (
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

func TestProposeReplicas(t *testing.T) {
	using := func(usage int64) sample { return sample{usage: usage, request: 100} }
	starting, unreported := sample{state: unready, request: 100}, sample{state: missing, request: 100}
	half := metricTarget{utilization: 50}
	for _, test := range []struct {
		name    string
		target  metricTarget
		samples []sample
		want    int32
	}{
		{"up", half, []sample{using(100), using(100)}, 4},
		{"down, rounding up", half, []sample{using(20), using(20), using(20)}, 2},
		{"within tolerance", half, []sample{using(55), using(55)}, 2},
		{"just beyond tolerance", half, []sample{using(56), using(56)}, 3},
		{"starting pods can cancel a scale up", half, []sample{using(100), using(100), starting, starting}, 4},
		{"starting pods do not cancel a large scale up", half, []sample{using(300), starting}, 6},
		{"starting pods never reverse a scale up", half, []sample{using(60), starting, starting}, 3},
		{"starting pods are ignored in a scale down", half, []sample{using(10), using(10), starting}, 1},
		{"pods without metrics reduce a scale down", half, []sample{using(5), using(5), using(5), unreported}, 3},
		{"pods without metrics never reverse a scale down", half, []sample{using(40), unreported}, 2},
		{"an average value", metricTarget{average: 30}, []sample{using(50), using(70)}, 4},
	} {
		got, _, err := proposeReplicas(test.samples, test.target, toleranceOf(nil), int32(len(test.samples)))
		if err != nil || got != test.want {
			t.Errorf("%s: got %d, %v; want %d", test.name, got, err, test.want)
		}
	}
	if got, _, err := proposeReplicas([]sample{starting}, half, toleranceOf(nil), 1); err == nil {
		t.Errorf("with nothing measured: got %d, want an error", got)
	}
}

func TestStabilizeAndLimit(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	ago := func(age, replicas int32) []timedReplicas { return []timedReplicas{{replicas, now.Add(-seconds(age))}} }
	policies := []autoscalingv2.HPAScalingPolicy{{Type: "Pods", Value: 2, PeriodSeconds: 60}, {Type: "Percent", Value: 50, PeriodSeconds: 60}}
	behavior := func(choice autoscalingv2.ScalingPolicySelect) *autoscalingv2.HorizontalPodAutoscalerBehavior {
		rules := &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(30)), SelectPolicy: &choice, Policies: policies}
		return &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules, ScaleDown: rules}
	}
	for _, test := range []struct {
		name             string
		behavior         *autoscalingv2.HorizontalPodAutoscalerBehavior
		past             history
		proposal, want   int32
		stability, limit conditionReason
	}{
		{"at most doubles", nil, history{}, 40, 18, readyForScale, scaleUpLimit},
		{"holds for five minutes", nil, history{Proposals: ago(299, 9)}, 3, 9, scaleDownStabilized, withinRange},
		{"scales down to the minimum after five minutes", nil, history{Proposals: ago(300, 9)}, 1, 2, readyForScale, tooFewReplicas},
		{"stabilizes a scale up", behavior("Max"), history{Proposals: ago(15, 9)}, 12, 9, scaleUpStabilized, withinRange},
		{"the larger step up", behavior("Max"), history{}, 40, 14, readyForScale, scaleUpLimit},
		{"the smaller step up", behavior("Min"), history{}, 40, 11, readyForScale, scaleUpLimit},
		{"the larger step down", behavior("Max"), history{}, 1, 4, readyForScale, scaleDownLimit},
		{"a step already taken counts", behavior("Min"), history{Changes: ago(45, -1)}, 1, 8, readyForScale, scaleDownLimit},
		{"disabled", behavior("Disabled"), history{}, 1, 9, readyForScale, scaleDownLimit},
	} {
		spec := &autoscalingv2.HorizontalPodAutoscalerSpec{MinReplicas: new(int32(2)), MaxReplicas: 20, Behavior: test.behavior}
		h := test.past.withProposal(test.behavior, test.proposal, now)
		stable, stability := h.stabilize(test.behavior, 9, test.proposal, now)
		if got, limit := h.limit(spec, 9, stable, now); got != test.want || stability != test.stability || limit != test.limit {
			t.Errorf("%s: got %d, %s, %s; want %d, %s, %s", test.name, got, stability.reason, limit.reason, test.want, test.stability.reason, test.limit.reason)
		}
	}
}
