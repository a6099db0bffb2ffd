package pods

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// SortForDeletion returns the candidates in the order in which a workload deletes them when it scales down.
// Other things being equal, pods on a node with many of the related pods come first.
func SortForDeletion(candidates, related []*corev1.Pod, now time.Time) []*corev1.Pod {
	podsOnNode := map[string]int64{}
	for _, pod := range related {
		podsOnNode[pod.Spec.NodeName]++
	}
	scores := make(map[*corev1.Pod][]int64, len(candidates))
	for _, pod := range candidates {
		scores[pod] = keepScore(pod, podsOnNode[pod.Spec.NodeName], now)
	}
	return slices.SortedFunc(slices.Values(candidates), func(a, b *corev1.Pod) int {
		return cmp.Or(slices.Compare(scores[a], scores[b]), cmp.Compare(a.UID, b.UID))
	})
}

// keepScore returns a pod's scores, the most significant first. The pod with the lowest scores is deleted
// first.
func keepScore(pod *corev1.Pod, relatedOnNode int64, now time.Time) []int64 {
	var scheduled, phase, ready, readyFor, restarts int64
	if pod.Spec.NodeName != "" {
		scheduled = 1
	}
	switch pod.Status.Phase {
	case corev1.PodUnknown:
		phase = 1
	case corev1.PodRunning:
		phase = 2
	}
	if Ready(pod) {
		ready, readyFor = 1, logAge(now.Sub(Condition(pod, corev1.PodReady).LastTransitionTime.Time))
	}
	for _, container := range pod.Status.ContainerStatuses {
		restarts = max(restarts, int64(container.RestartCount))
	}
	cost, _ := strconv.ParseInt(pod.Annotations[corev1.PodDeletionCost], 10, 32) // a missing annotation means 0
	return []int64{scheduled, phase, ready, cost, -relatedOnNode, readyFor, -restarts, logAge(now.Sub(pod.CreationTimestamp.Time))}
}

// logAge returns the binary logarithm of an age, so that similar ages compare as equal.
func logAge(age time.Duration) int64 { return int64(bits.Len64(uint64(max(age, 0)))) }
