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
	desired, maxSurge, maxUnavailable int64
}

func boundsOf(spec *appsv1.DeploymentSpec) bounds {
	b := bounds{desired: int64(*spec.Replicas)}
	rolling := spec.Strategy.RollingUpdate
	if spec.Strategy.Type != appsv1.RollingUpdateDeploymentStrategyType || rolling == nil {
		return b
	}
	// Validation has already rejected the values that would cause an error here.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, int(b.desired), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(b.desired), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1 // if both round to zero, the rollout could never advance
	}
	b.maxSurge, b.maxUnavailable = int64(surge), min(int64(unavailable), b.desired)
	return b
}

func (b bounds) maxReplicas() int64  { return b.desired + b.maxSurge }
func (b bounds) minAvailable() int64 { return b.desired - b.maxUnavailable }

// replicaSetSize holds the numbers of a ReplicaSet that the rollout arithmetic needs.
type replicaSetSize struct {
	name                string
	replicas, available int64
	// maxReplicas is the Deployment's desired replicas plus its surge when this ReplicaSet was last resized, or 0
	// if unknown.
	maxReplicas int64
}

// resize sets a ReplicaSet's replica count.
type resize struct {
	name string
	to   int64
}

func totalReplicas(sets []replicaSetSize) (total int64) {
	for _, set := range sets {
		total += set.replicas
	}
	return total
}

// maxCurrentSize returns how many replicas the current ReplicaSet may have, given the old ones and the surge.
func maxCurrentSize(b bounds, current replicaSetSize, old []replicaSetSize) int64 {
	room := max(0, b.maxReplicas()-current.replicas-totalReplicas(old))
	return min(current.replicas+room, b.desired)
}

// planRollingUpdate returns the next step of a rolling update, given the old ReplicaSets oldest first. It
// scales the current ReplicaSet up if the surge allows. Otherwise it scales the old ones down: first by their
// unavailable pods, and then by as many pods as maxUnavailable allows.
//
// With 10 replicas, maxSurge 3 and maxUnavailable 2, at least 8 pods must be available. If the old ReplicaSet
// has 8 pods and the current one has 5 that are not ready, nothing changes. Once 2 of those are ready, the
// old ReplicaSet is scaled to 6.
func planRollingUpdate(b bounds, current replicaSetSize, old []replicaSetSize) []resize {
	if size := maxCurrentSize(b, current, old); size != current.replicas {
		return []resize{{current.name, size}}
	}
	// The current ReplicaSet's unavailable pods may never become ready, so they do not allow any old pod to go.
	allowance := totalReplicas(old) + current.available - b.minAvailable()
	if allowance <= 0 {
		return nil
	}
	old = slices.Clone(old)
	var resizes []resize
	shrink := func(set *replicaSetSize, by int64) int64 {
		if by <= 0 {
			return 0
		}
		set.replicas -= by
		resizes = append(resizes, resize{set.name, set.replicas})
		return by
	}
	spare := current.available - b.minAvailable()
	for i, set := range old {
		if set.available > set.replicas {
			return resizes // this ReplicaSet has not acted on its last resize yet, so its available count is stale
		}
		allowance -= shrink(&old[i], min(allowance, set.replicas-set.available))
		spare += set.available
	}
	for i := range old {
		spare -= shrink(&old[i], min(spare, old[i].replicas))
	}
	return resizes
}

// scaleProportionally divides a change of spec.replicas among the ReplicaSets that have pods, given oldest
// first, so that scaling does not advance a rollout.
//
// If ReplicaSets have 8 and 5 pods and the maximum rises from 13 to 18, they get 8×18/13 ≈ 11 and
// 5×18/13 ≈ 7. Any remainder from rounding goes to the largest.
func scaleProportionally(b bounds, active []replicaSetSize) []resize {
	maxReplicas := b.maxReplicas()
	if b.desired == 0 {
		maxReplicas = 0
	}
	total := totalReplicas(active)
	left := maxReplicas - total
	active = slices.Clone(active)
	if left > 0 {
		slices.Reverse(active) // of two equally large ReplicaSets, the newer is scaled up first and the older is scaled down first
	}
	slices.SortStableFunc(active, func(a, b replicaSetSize) int { return cmp.Compare(b.replicas, a.replicas) })

	resizes := make([]resize, len(active))
	for i, set := range active {
		share := int64(math.Round(float64(set.replicas)*float64(maxReplicas)/float64(cmp.Or(set.maxReplicas, total)))) - set.replicas
		switch {
		case left > 0:
			share = min(share, left)
		case left < 0:
			share = max(share, left)
		default:
			share = 0
		}
		resizes[i] = resize{set.name, set.replicas + share}
		left -= share
	}
	resizes[0].to = max(0, resizes[0].to+left)
	return resizes
}
