package statefulset

import (
	"maps"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// desiredState holds the parts of a StatefulSet's spec that plan needs.
type shape struct {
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
type moves struct {
	create, remove []int
}

// plan returns the next actions, given the pods by ordinal. It first creates missing pods, then deletes
// surplus pods, and then updates outdated pods.
//
// With OrderedReady, it stops at the first pod that is not available. This is why a rollout of a broken
// template stays stuck, even after a fix, until the broken pod is deleted by hand.
func plan(s shape, replicas map[int]replica) moves {
	var m moves
	unavailable := 0
	for ordinal := s.first; ordinal < s.end; ordinal++ {
		r, exists := replicas[ordinal]
		if !exists {
			m.create = append(m.create, ordinal)
		} else if r.finished && !r.terminating {
			m.remove = append(m.remove, ordinal)
		}
		if !r.available {
			unavailable++
		}
		if s.ordered && unavailable > 0 || len(m.create) == owner.Burst {
			return m
		}
	}

	ordinals := slices.Sorted(maps.Keys(replicas))
	surplus := slices.DeleteFunc(slices.Clone(ordinals), s.includes)
	if s.ordered && len(surplus) > 0 {
		// An unavailable surplus pod is not deleted until the surplus pods with lower ordinals are available.
		last := surplus[len(surplus)-1]
		firstBroken := slices.IndexFunc(surplus, func(ordinal int) bool { return !replicas[ordinal].available })
		if r := replicas[last]; !r.terminating && (r.available || surplus[firstBroken] == last) {
			m.remove = append(m.remove, last)
		}
		return m
	}

	budget := s.maxUnavailable - unavailable
	for _, ordinal := range slices.Backward(ordinals) {
		switch r := replicas[ordinal]; {
		case r.terminating:
		case !s.includes(ordinal):
			m.remove = append(m.remove, ordinal)
		case !s.rolling || !r.outdated || r.finished || ordinal < s.partition:
		case !r.available: // replacing this pod does not reduce availability
			m.remove = append(m.remove, ordinal)
		case budget > 0:
			m.remove, budget = append(m.remove, ordinal), budget-1
		}
	}
	return m
}

func (s shape) includes(ordinal int) bool { return s.first <= ordinal && ordinal < s.end }
