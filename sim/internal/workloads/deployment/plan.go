package deployment

import (
	"cmp"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// bounds is how many pods a Deployment wants, and how far a rollout may stray from that.
// They are 64 bits wide because a surge may carry the largest replica count past 32.
type bounds struct {
	want, surge, unavailable int64
}

func boundsOf(spec *appsv1.DeploymentSpec) bounds {
	b := bounds{want: int64(*spec.Replicas)}
	rolling := spec.Strategy.RollingUpdate
	if spec.Strategy.Type != appsv1.RollingUpdateDeploymentStrategyType || rolling == nil {
		return b
	}
	// Validation has refused whatever these could fail on.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, int(b.want), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(b.want), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1 // rounding must not leave a rollout without room to move
	}
	b.surge, b.unavailable = int64(surge), min(int64(unavailable), b.want)
	return b
}

func (b bounds) ceiling() int64 { return b.want + b.surge }
func (b bounds) floor() int64   { return b.want - b.unavailable }

// member is a ReplicaSet as the arithmetic sees it.
type member struct {
	name            string
	size, available int64
	// ceiling is the Deployment's when this member was last resized, or 0 if unknown.
	ceiling int64
}

// resize sets a member's size.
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

// surgeTo returns the size that the current member may have beside the old ones.
func surgeTo(b bounds, current member, old []member) int64 {
	room := max(0, b.ceiling()-current.size-totalSize(old))
	return min(current.size+room, b.want)
}

// roll returns the next move of a rolling update, given the old members oldest
// first. It grows the current member if there is room, and otherwise shrinks
// the old ones: first by their broken pods, then by as many as availability allows.
//
// With 10 wanted, a surge of 3 and 2 unavailable, the floor is 8. At old 8 and
// current 5, none of them ready, nothing moves. Once 2 are ready, old goes to 6.
func roll(b bounds, current member, old []member) []resize {
	if size := surgeTo(b, current, old); size != current.size {
		return []resize{{current.name, size}}
	}
	// The current member's unready pods may never be ready, so they free nothing.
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
			return moves // it has yet to act on its last resize, so its count would mislead
		}
		allowance -= shrink(&old[i], min(allowance, m.size-m.available))
		spare += m.available
	}
	for i := range old {
		spare -= shrink(&old[i], min(spare, old[i].size))
	}
	return moves
}

// spread shares a change of replica count among the members that have pods,
// given oldest first, so that scaling does not advance a rollout.
//
// Members of 8 and 5 under a ceiling of 13 that becomes 18 are given
// 8×18/13 ≈ 11 and 5×18/13 ≈ 7. What rounding leaves over goes to the largest.
func spread(b bounds, active []member) []resize {
	ceiling := b.ceiling()
	if b.want == 0 {
		ceiling = 0
	}
	total := totalSize(active)
	left := ceiling - total
	active = slices.Clone(active)
	if left > 0 {
		slices.Reverse(active) // among equals, the newer gains and the older loses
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
