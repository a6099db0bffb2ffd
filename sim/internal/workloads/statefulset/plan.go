package statefulset

import (
	"maps"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/workloads/owner"
)

// shape is what a StatefulSet asks for.
type shape struct {
	first, end int // its ordinals, end excluded
	ordered    bool
	// A rolling update replaces the pods from partition on, maxUnavailable at a time.
	rolling                   bool
	partition, maxUnavailable int
}

// replica is a pod as the plan sees it.
type replica struct {
	available, terminating, finished, outdated bool
}

// moves lists the ordinals to act on.
type moves struct {
	create, remove []int
}

// plan returns the next moves, given the pods by ordinal: first fill the gaps,
// then remove the surplus, then update. An ordered set goes no further than the
// first pod that is not available, which is why a rollout of a broken template
// stays stuck, even after a fix, until that pod is deleted by hand.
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
		// Of several unavailable pods, none may go before those below it have recovered.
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
		case !r.available: // it costs no availability to replace
			m.remove = append(m.remove, ordinal)
		case budget > 0:
			m.remove, budget = append(m.remove, ordinal), budget-1
		}
	}
	return m
}

func (s shape) includes(ordinal int) bool { return s.first <= ordinal && ordinal < s.end }
