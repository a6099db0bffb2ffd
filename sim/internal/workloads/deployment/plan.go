package deployment

import (
	"cmp"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// bounds holds a Deployment's desired replicas, maxSurge and maxUnavailable, as pod counts. They are int64
// because adding the surge to the largest replica count overflows an int32.
type bounds struct {
	want, surge, unavailable int64
}

func boundsOf(spec *appsv1.DeploymentSpec) bounds {
	b := bounds{want: int64(*spec.Replicas)}
	rolling := spec.Strategy.RollingUpdate
	if spec.Strategy.Type != appsv1.RollingUpdateDeploymentStrategyType || rolling == nil {
		return b
	}
	// Validation has already rejected the values that would cause an error here.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, int(b.want), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(b.want), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1 // if both round to zero, the rollout could never advance
	}
	b.surge, b.unavailable = int64(surge), min(int64(unavailable), b.want)
	return b
}

func (b bounds) ceiling() int64 { return b.want + b.surge }
func (b bounds) floor() int64   { return b.want - b.unavailable }

// replicaSetSize holds the numbers of a ReplicaSet that the rollout arithmetic needs.
type member struct {
	name            string
	size, available int64
	// maxReplicas is the Deployment's desired replicas plus its surge when this ReplicaSet was last resized, or 0
	// if unknown.
	ceiling int64
}

// resize sets a ReplicaSet's replica count.
type resize struct {
	name string
	to   int64
}

func totalSize(members []member) (total int64) {
	for _, m := range members {
		total += m.size
	}
	return total
}

// maxCurrentSize returns how many replicas the current ReplicaSet may have, given the old ones and the surge.
func surgeTo(b bounds, current member, old []member) int64 {
	room := max(0, b.ceiling()-current.size-totalSize(old))
	return min(current.size+room, b.want)
}

// planRollingUpdate returns the next step of a rolling update, given the old ReplicaSets oldest first. It
// scales the current ReplicaSet up if the surge allows. Otherwise it scales the old ones down: first by their
// unavailable pods, and then by as many pods as maxUnavailable allows.
//
// With 10 replicas, maxSurge 3 and maxUnavailable 2, at least 8 pods must be available. If the old ReplicaSet
// has 8 pods and the current one has 5 that are not ready, nothing changes. Once 2 of those are ready, the
// old ReplicaSet is scaled to 6.
func roll(b bounds, current member, old []member) []resize {
	if size := surgeTo(b, current, old); size != current.size {
		return []resize{{current.name, size}}
	}
	// The current ReplicaSet's unavailable pods may never become ready, so they do not allow any old pod to go.
	allowance := totalSize(old) + current.available - b.floor()
	if allowance <= 0 {
		return nil
	}
	old = slices.Clone(old)
	var moves []resize
	shrink := func(m *member, by int64) int64 {
		if by <= 0 {
			return 0
		}
		m.size -= by
		moves = append(moves, resize{m.name, m.size})
		return by
	}
	spare := current.available - b.floor()
	for i, m := range old {
		if m.available > m.size {
			return moves // this ReplicaSet has not acted on its last resize yet, so its available count is stale
		}
		allowance -= shrink(&old[i], min(allowance, m.size-m.available))
		spare += m.available
	}
	for i := range old {
		spare -= shrink(&old[i], min(spare, old[i].size))
	}
	return moves
}

// scaleProportionally divides a change of spec.replicas among the ReplicaSets that have pods, given oldest
// first, so that scaling does not advance a rollout.
//
// If ReplicaSets have 8 and 5 pods and the maximum rises from 13 to 18, they get 8×18/13 ≈ 11 and 5×18/13
// ≈ 7. Any remainder from rounding goes to the largest.
func spread(b bounds, active []member) []resize {
	ceiling := b.ceiling()
	if b.want == 0 {
		ceiling = 0
	}
	total := totalSize(active)
	left := ceiling - total
	active = slices.Clone(active)
	if left > 0 {
		slices.Reverse(active) // of two equally large ReplicaSets, the newer is scaled up first and the older is scaled down first
	}
	slices.SortStableFunc(active, func(a, b member) int { return cmp.Compare(b.size, a.size) })

	moves := make([]resize, len(active))
	for i, m := range active {
		share := int64(math.Round(float64(m.size)*float64(ceiling)/float64(cmp.Or(m.ceiling, total)))) - m.size
		switch {
		case left > 0:
			share = min(share, left)
		case left < 0:
			share = max(share, left)
		default:
			share = 0
		}
		moves[i] = resize{m.name, m.size + share}
		left -= share
	}
	moves[0].to = max(0, moves[0].to+left)
	return moves
}
