package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// resourceAmounts holds resources as integers. CPU is in millicores, and "pods" is a count.
type amounts map[corev1.ResourceName]int64

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	// The cap keeps a huge request from overflowing into a request that fits.
	const most = 1 << 52
	switch {
	case quantity.CmpInt64(most) > 0:
		return most * 1000
	case name == corev1.ResourceCPU:
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func requestsOf(pod *corev1.Pod) amounts {
	all := amounts{corev1.ResourcePods: 1}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if !quantity.IsZero() {
			all[name] = amount(name, quantity)
		}
	}
	return all
}

func (a amounts) plus(other amounts, sign int64) amounts {
	sum := make(amounts, len(a))
	maps.Copy(sum, a)
	for name, n := range other {
		sum[name] += sign * n
	}
	return sum
}

// filterResources rejects a node that has too little left of any resource that the pod requests.
func shortages(requests amounts, c candidate) misfit {
	m := misfit{crowded: true}
	for name, wanted := range requests {
		room := amount(name, c.Status.Allocatable[name])
		switch {
		case wanted <= room-c.requested[name]:
		case name == corev1.ResourcePods:
			m.reasons = append(m.reasons, "Too many pods")
		default:
			m.reasons = append(m.reasons, "Insufficient "+string(name))
			m.crowded = m.crowded && wanted <= room
		}
	}
	slices.Sort(m.reasons)
	return m
}
