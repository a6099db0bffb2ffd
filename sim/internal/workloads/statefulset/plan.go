package statefulset

import (
	"maps"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// desiredState holds the parts of a StatefulSet's spec that plan needs.
type desiredState struct {
	first, end int // the range of ordinals, excluding end
	ordered    bool
	// A rolling update replaces the pods whose ordinal is at least partition, maxUnavailable at a time.
	rolling                   bool
	partition, maxUnavailable int
}

// replica holds the facts about a pod that plan needs.
type replica struct {
	available, terminating, finished, outdated bool
}

// actions lists the ordinals of the pods to create and to delete.
type actions struct {
	create, remove []int
}

// plan returns the next actions, given the pods by ordinal. It first creates missing pods, then deletes
// surplus pods, and then updates outdated pods.
//
// With OrderedReady, it stops at the first pod that is not available. This is why a rollout of a broken
// template stays stuck, even after a fix, until the broken pod is deleted by hand.
func plan(desired desiredState, replicas map[int]replica) actions {
	var a actions
	unavailable := 0
	for ordinal := desired.first; ordinal < desired.end; ordinal++ {
		r, exists := replicas[ordinal]
		if !exists {
			a.create = append(a.create, ordinal)
		} else if r.finished && !r.terminating {
			a.remove = append(a.remove, ordinal)
		}
		if !r.available {
			unavailable++
		}
		if desired.ordered && unavailable > 0 || len(a.create) == owner.BurstReplicas {
			return a
		}
	}

	ordinals := slices.Sorted(maps.Keys(replicas))
	surplus := slices.DeleteFunc(slices.Clone(ordinals), desired.includes)
	if desired.ordered && len(surplus) > 0 {
		// An unavailable surplus pod is not deleted until the surplus pods with lower ordinals are available.
		last := surplus[len(surplus)-1]
		firstBroken := slices.IndexFunc(surplus, func(ordinal int) bool { return !replicas[ordinal].available })
		if r := replicas[last]; !r.terminating && (r.available || surplus[firstBroken] == last) {
			a.remove = append(a.remove, last)
		}
		return a
	}

	budget := desired.maxUnavailable - unavailable
	for _, ordinal := range slices.Backward(ordinals) {
		switch r := replicas[ordinal]; {
		case r.terminating:
		case !desired.includes(ordinal):
			a.remove = append(a.remove, ordinal)
		case !desired.rolling || !r.outdated || r.finished || ordinal < desired.partition:
		case !r.available: // replacing this pod does not reduce availability
			a.remove = append(a.remove, ordinal)
		case budget > 0:
			a.remove, budget = append(a.remove, ordinal), budget-1
		}
	}
	return a
}

func (d desiredState) includes(ordinal int) bool { return d.first <= ordinal && ordinal < d.end }
