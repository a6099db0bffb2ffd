package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// resourceAmounts holds resources as integers. CPU is in millicores, and "pods" is a count.
type resourceAmounts map[corev1.ResourceName]int64

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	// The cap keeps a huge request from overflowing into a request that fits.
	const maxAmount = 1 << 52
	switch {
	case quantity.CmpInt64(maxAmount) > 0:
		return maxAmount * 1000
	case name == corev1.ResourceCPU:
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func requestsOf(pod *corev1.Pod) resourceAmounts {
	all := resourceAmounts{corev1.ResourcePods: 1}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if !quantity.IsZero() {
			all[name] = amount(name, quantity)
		}
	}
	return all
}

func (a resourceAmounts) plus(other resourceAmounts, sign int64) resourceAmounts {
	sum := make(resourceAmounts, len(a))
	maps.Copy(sum, a)
	for name, n := range other {
		sum[name] += sign * n
	}
	return sum
}

// filterResources rejects a node that has too little left of any resource that the pod requests.
func filterResources(requests resourceAmounts, c candidate) unschedulableReason {
	rejection := unschedulableReason{preemptionMayHelp: true}
	for name, requested := range requests {
		allocatable := amount(name, c.Status.Allocatable[name])
		switch {
		case requested <= allocatable-c.requested[name]:
		case name == corev1.ResourcePods:
			rejection.reasons = append(rejection.reasons, "Too many pods")
		default:
			rejection.reasons = append(rejection.reasons, "Insufficient "+string(name))
			rejection.preemptionMayHelp = rejection.preemptionMayHelp && requested <= allocatable
		}
	}
	slices.Sort(rejection.reasons)
	return rejection
}
