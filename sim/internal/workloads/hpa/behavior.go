package hpa

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"
)

// defaultDownWindow is kube-controller-manager's stabilization window for scaling down, in seconds.
const defaultDownWindow = 300

// timedReplicas is a replica count with a timestamp.
type timedReplicas struct {
	Replicas int32     `json:"replicas"`
	At       time.Time `json:"at"`
}

// history holds an HPA's recent proposals and scaling changes.
type history struct {
	// Proposals holds the proposed replica counts. Of consecutive equal proposals, only the last is kept.
	Proposals []timedReplicas `json:"proposals,omitempty"`
	// Changes holds the number of replicas added by each rescale, which is negative for a scale down.
	Changes []timedReplicas `json:"changes,omitempty"`
}

// conditionReason is the reason and the message of a condition.
type conditionReason struct{ reason, message string }

var (
	readyForScale       = conditionReason{"ReadyForNewScale", "recommended size matches current size"}
	scaleUpStabilized   = conditionReason{"ScaleUpStabilized", "recent recommendations were lower than current one, applying the lowest recent recommendation"}
	scaleDownStabilized = conditionReason{"ScaleDownStabilized", "recent recommendations were higher than current one, applying the highest recent recommendation"}

	withinRange     = conditionReason{"DesiredWithinRange", "the desired count is within the acceptable range"}
	tooManyReplicas = conditionReason{"TooManyReplicas", "the desired replica count is more than the maximum replica count"}
	tooFewReplicas  = conditionReason{"TooFewReplicas", "the desired replica count is less than the minimum replica count"}
	scaleUpLimit    = conditionReason{"ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate"}
	scaleDownLimit  = conditionReason{"ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate"}
)

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func withinWindow(entries []timedReplicas, window time.Duration, now time.Time) []timedReplicas {
	return slices.DeleteFunc(slices.Clone(entries), func(m timedReplicas) bool { return now.Sub(m.At) >= window })
}

// stabilizationWindows returns the stabilization windows for scaling up and down.
func stabilizationWindows(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) (up, down time.Duration) {
	if behavior == nil {
		return 0, seconds(defaultDownWindow)
	}
	return seconds(ptr.Deref(behavior.ScaleUp.StabilizationWindowSeconds, 0)),
		seconds(ptr.Deref(behavior.ScaleDown.StabilizationWindowSeconds, defaultDownWindow))
}

// withProposal returns the history with a proposal added, and without the entries that are too old to matter.
func (h history) withProposal(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior, replicas int32, now time.Time) history {
	proposals := withinWindow(h.Proposals, max(stabilizationWindows(behavior)), now)
	if n := len(proposals); n > 0 && proposals[n-1].Replicas == replicas {
		proposals = proposals[:n-1]
	}
	var longest int32
	if behavior != nil {
		for _, policy := range slices.Concat(behavior.ScaleUp.Policies, behavior.ScaleDown.Policies) {
			longest = max(longest, policy.PeriodSeconds)
		}
	}
	return history{append(proposals, timedReplicas{replicas, now}), withinWindow(h.Changes, seconds(longest), now)}
}

// stabilize changes the replica count only as far as every proposal in the stabilization window agrees.
func (h history) stabilize(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior, current, proposal int32, now time.Time) (int32, conditionReason) {
	upWindow, downWindow := stabilizationWindows(behavior)
	lowest, highest := proposal, proposal
	for _, m := range withinWindow(h.Proposals, upWindow, now) {
		lowest = min(lowest, m.Replicas)
	}
	for _, m := range withinWindow(h.Proposals, downWindow, now) {
		highest = max(highest, m.Replicas)
	}
	stable := highest // without spec.behavior, an earlier and higher proposal may even cause a scale up
	if behavior != nil {
		stable = min(max(current, lowest), highest)
	}
	switch {
	case stable < proposal:
		return stable, scaleUpStabilized
	case stable > proposal:
		return stable, scaleDownStabilized
	}
	return stable, readyForScale
}

// limit clamps a replica count to minReplicas and maxReplicas, and to the allowed rate of change.
func (h history) limit(spec *autoscalingv2.HorizontalPodAutoscalerSpec, current, desired int32, now time.Time) (int32, conditionReason) {
	minReplicas, maxReplicas := ptr.Deref(spec.MinReplicas, 1), spec.MaxReplicas
	floor, ceiling := int64(0), max(2*int64(current), 4)
	if spec.Behavior != nil {
		floor = int64(current) - h.maxChange(spec.Behavior.ScaleDown, -1, current, now)
		ceiling = int64(current) + h.maxChange(spec.Behavior.ScaleUp, +1, current, now)
	}
	switch {
	case int64(desired) > ceiling && ceiling < int64(maxReplicas):
		return int32(ceiling), scaleUpLimit
	case desired > maxReplicas:
		return maxReplicas, tooManyReplicas
	case int64(desired) < floor && floor > int64(minReplicas):
		return int32(floor), scaleDownLimit
	case desired < minReplicas:
		return minReplicas, tooFewReplicas
	}
	return desired, withinRange
}

// maxChange returns how many replicas the scaling policies allow to be added (direction +1) or removed
// (direction -1) now. Each policy counts from the replica count at the start of its period.
func (h history) maxChange(rules *autoscalingv2.HPAScalingRules, direction int64, current int32, now time.Time) int64 {
	var changes []int64
	for _, policy := range rules.Policies {
		start := int64(current)
		for _, change := range withinWindow(h.Changes, seconds(policy.PeriodSeconds), now) {
			start -= int64(change.Replicas)
		}
		end := start + direction*int64(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			round := math.Ceil
			if direction < 0 {
				round = math.Floor
			}
			end = int64(round(float64(start) * (1 + float64(direction)*float64(policy.Value)/100)))
		}
		changes = append(changes, max(0, direction*(end-int64(current))))
	}
	switch ptr.Deref(rules.SelectPolicy, autoscalingv2.MaxChangePolicySelect) {
	case autoscalingv2.DisabledPolicySelect:
		return 0
	case autoscalingv2.MinChangePolicySelect:
		return slices.Min(changes)
	}
	return slices.Max(changes)
}

func toleranceOf(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) tolerance {
	tol := tolerance{down: 0.1, up: 0.1}
	if behavior != nil && behavior.ScaleDown.Tolerance != nil {
		tol.down = behavior.ScaleDown.Tolerance.AsApproximateFloat64()
	}
	if behavior != nil && behavior.ScaleUp.Tolerance != nil {
		tol.up = behavior.ScaleUp.Tolerance.AsApproximateFloat64()
	}
	return tol
}
