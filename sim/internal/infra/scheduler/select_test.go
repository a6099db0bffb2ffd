package scheduler

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSelectNode(t *testing.T) {
	const room = "status: {allocatable: {cpu: 2, pods: 10}}"
	candidates := []candidate{
		{decode[corev1.Node](t, "{metadata: {name: busy, labels: {disk: ssd}}, "+room+"}"), resourceAmounts{"pods": 5}},
		{decode[corev1.Node](t, "{metadata: {name: full}, "+room+"}"), resourceAmounts{"pods": 10}},
		{decode[corev1.Node](t, "{metadata: {name: quiet}, "+room+"}"), resourceAmounts{"pods": 1, "cpu": 1500}},
		{decode[corev1.Node](t, "{metadata: {name: tainted}, spec: {taints: [{key: k, effect: PreferNoSchedule}]}, "+room+"}"), nil},
	}
	for name, test := range map[string]struct{ spec, want string }{
		"the fewest pods": {"{}", "quiet"},
		"a toleration":    {"tolerations: [{key: k, operator: Exists}]", "tainted"},
		"an exact fit":    {"containers: [{resources: {requests: {cpu: 500m}}}]", "quiet"},
		"an init request": {"initContainers: [{resources: {requests: {cpu: 501m}}}]", "busy"},
		"a preference": {"affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: " +
			"[{weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}", "busy"},
		"an absurd request": {"containers: [{resources: {requests: {cpu: 9E}}}]", "0/4 nodes are available: 1 Too many pods, 4 Insufficient cpu. "},
		"a device":          {"containers: [{resources: {requests: {example.com/gpu: 1}}}]", "0/4 nodes are available: 1 Too many pods, 4 Insufficient example.com/gpu. "},
	} {
		t.Run(name, func(t *testing.T) {
			node, rejections := selectNode(&corev1.Pod{Spec: *decode[corev1.PodSpec](t, test.spec)}, candidates, volumeConstraints{}, interPodState{})
			got := failedSchedulingMessage(rejections)
			if node != nil {
				got = node.Name
			}
			if !strings.HasPrefix(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
