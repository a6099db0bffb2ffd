package rollout

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// step is one stage of an update. Both strategies are expressed as a list of steps. A step ends when the two
// versions have their sizes, and its pause or analysis is over. The last step ends with the promotion.
type step struct {
	description string
	// current and stable are the sizes of the new and of the stable ReplicaSet.
	current, stable int64
	pause           *pause
	analysis        bool
	// active is true if the active Service of a blue-green Rollout selects the new version.
	active bool
}

// steps returns the steps of an update of a valid spec.
func (s *Spec) steps() []step {
	if s.Strategy.BlueGreen != nil {
		return s.Strategy.BlueGreen.steps(s.replicas())
	}
	return s.Strategy.Canary.steps(s.replicas())
}

func (s *Spec) replicas() int64 { return int64(ptr.Deref(s.Replicas, 1)) }

// sharesReplicas reports whether the versions divide spec.replicas between them. Otherwise a Service or a
// traffic router divides the traffic, and a version keeps its pods for a while after it has lost its traffic.
func (s *Spec) sharesReplicas() bool {
	return s.Strategy.Canary != nil && s.Strategy.Canary.TrafficRouting == nil
}

func (s *Spec) scaleDownDelay() time.Duration {
	switch canary := s.Strategy.Canary; {
	case canary == nil:
		return seconds(s.Strategy.BlueGreen.ScaleDownDelaySeconds, 30)
	case canary.TrafficRouting == nil || canary.DynamicStableScale:
		return 0
	default:
		return seconds(canary.ScaleDownDelaySeconds, 30)
	}
}

func (b *blueGreen) steps(replicas int64) []step {
	preview := replicas
	if b.PreviewReplicaCount != nil {
		preview = int64(*b.PreviewReplicaCount)
	}
	steps := []step{{current: preview, stable: replicas, analysis: b.PrePromotionAnalysis != nil}}
	if !ptr.Deref(b.AutoPromotionEnabled, true) {
		steps = append(steps, step{current: preview, stable: replicas, pause: &pause{}})
	} else if b.AutoPromotionSeconds > 0 {
		steps = append(steps, step{current: preview, stable: replicas, pause: &pause{new(intstr.FromInt32(b.AutoPromotionSeconds))}})
	}
	if b.PostPromotionAnalysis != nil {
		steps = append(steps, step{current: replicas, stable: replicas, active: true, analysis: true})
	}
	return append(steps, step{current: replicas, stable: replicas, active: true})
}

func (c *canary) steps(replicas int64) (steps []step) {
	var weight int32
	var scale canaryScale
	for _, given := range c.Steps {
		weight, scale = ptr.Deref(given.SetWeight, weight), ptr.Deref(given.SetCanaryScale, scale)
		next := c.sizes(replicas, weight, scale)
		next.description, next.pause, next.analysis = given.String(), given.Pause, given.Analysis != nil || given.Experiment != nil
		steps = append(steps, next)
	}
	return append(steps, c.sizes(replicas, c.maxWeight(), canaryScale{}))
}

// sizes returns a step that has the two versions' sizes at a weight.
func (c *canary) sizes(replicas int64, weight int32, scale canaryScale) (s step) {
	if c.TrafficRouting == nil {
		s.current, s.stable = split(replicas, float64(weight)/100, c.bounds(replicas).maxSurge > 0)
		return s
	}
	share := func(weight int32) int64 {
		return (replicas*int64(weight) + int64(c.maxWeight()) - 1) / int64(c.maxWeight())
	}
	s.current, s.stable = share(ptr.Deref(scale.Weight, weight)), replicas
	if scale.Replicas != nil {
		s.current = int64(*scale.Replicas)
	}
	if c.DynamicStableScale {
		s.stable = share(c.maxWeight() - weight)
	}
	return s
}

// split divides the replicas so that the canary's share of the pods comes closest to its share of the traffic.
// Each version that has traffic gets a pod. With surge, there may be one pod more than the replicas.
//
// For 4 replicas and a share of 0.2, 1 pod in 4 would be 0.25. With surge, the result is 1 pod in 5.
func split(replicas int64, share float64, surge bool) (canary, stable int64) {
	switch {
	case replicas == 0 || share == 0:
		return 0, replicas
	case share == 1:
		return replicas, 0
	case replicas == 1 && !surge:
		canary = int64(math.Round(share))
		return canary, 1 - canary
	}
	totals, closest := []int64{replicas}, math.Inf(1)
	if surge {
		totals = append(totals, replicas+1)
	}
	for _, total := range totals {
		pods := min(max(1, int64(math.Round(share*float64(total)))), total-1)
		if distance := math.Abs(float64(pods)/float64(total) - share); pods > 0 && distance < closest {
			canary, stable, closest = pods, total-pods, distance
		}
	}
	return canary, stable
}

// bounds holds the limits on the pods of a canary that has no traffic routing.
type bounds struct{ replicas, maxSurge, maxUnavailable int64 }

func (c *canary) bounds(replicas int64) bounds {
	quarter := intstr.FromString("25%")
	// Validation has already rejected the values that would cause an error here.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(c.MaxSurge, &quarter), int(replicas), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(c.MaxUnavailable, &quarter), int(replicas), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1 // if both round to zero, the update could never advance
	}
	return bounds{replicas, int64(surge), int64(unavailable)}
}

// size holds a ReplicaSet's numbers, and the size that the step wants for it.
type size struct{ replicas, available, wanted int64 }

// approach returns the sizes that come closest to the wanted ones without leaving the bounds.
//
// With 4 replicas, maxSurge 1 and maxUnavailable 1, going from 4 old pods to 4 new ones first gives 3 and 1.
func (b bounds) approach(sets []size) []int64 {
	room, spare := b.replicas+b.maxSurge, b.maxUnavailable-b.replicas
	for _, set := range sets {
		room -= set.replicas
		spare += min(set.available, set.replicas)
	}
	next := make([]int64, len(sets))
	for i, set := range sets {
		if set.wanted >= set.replicas {
			added := max(0, min(room, set.wanted-set.replicas))
			next[i], room = set.replicas+added, room-added
			continue
		}
		kept := max(set.wanted, min(set.available, set.replicas)) // unavailable pods can go at any time
		removed := max(0, min(spare, kept-set.wanted))
		next[i], spare = kept-removed, spare-removed
	}
	return next
}

// String describes a step as Argo Rollouts' Events do.
func (s canaryStep) String() string {
	switch {
	case s.SetWeight != nil:
		return fmt.Sprintf("setWeight: %d", *s.SetWeight)
	case s.Pause != nil && s.Pause.Duration != nil:
		return "pause: " + s.Pause.Duration.String()
	case s.Pause != nil:
		return "pause"
	case s.Analysis != nil:
		return "analysis"
	case s.Experiment != nil:
		return "experiment"
	case s.SetCanaryScale != nil:
		return "setCanaryScale"
	}
	return "traffic routing or plugin"
}
