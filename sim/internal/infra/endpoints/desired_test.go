package endpoints

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func podsWithPort(count int, port int32) []*corev1.Pod {
	return slices.Repeat([]*corev1.Pod{{
		Spec:   corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: port}}}}},
		Status: corev1.PodStatus{PodIP: "10.244.0.1"},
	}}, count)
}

func TestSliceAndSubsetSizes(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{TargetPort: intstr.FromString("http")}}}}
	for name, test := range map[string]struct {
		pods            []*corev1.Pod
		slices, subsets []int
	}{
		"no pods":          {nil, []int{0}, nil},
		"no address yet":   {[]*corev1.Pod{{}}, []int{0}, nil},
		"two target ports": {append(podsWithPort(2, 80), podsWithPort(1, 8080)...), []int{2, 1}, []int{2, 1}},
		"over both limits": {podsWithPort(1001, 80), append(slices.Repeat([]int{100}, 10), 1), []int{1000}},
	} {
		groups := groupByPorts(service, test.pods)
		var inSlices, inSubsets []int
		for _, slice := range slicesFor(service, groups, func(string) string { return "" }) {
			inSlices = append(inSlices, len(slice.Endpoints))
		}
		for _, subset := range endpointsFor(service, groups).Subsets {
			inSubsets = append(inSubsets, len(subset.NotReadyAddresses))
		}
		if !slices.Equal(inSlices, test.slices) || !slices.Equal(inSubsets, test.subsets) {
			t.Errorf("%s: got slices of %v and subsets of %v, want %v and %v", name, inSlices, inSubsets, test.slices, test.subsets)
		}
	}
}
