package nodes

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestTolerationTime(t *testing.T) {
	taints := []corev1.Taint{{Key: "a", Effect: "NoExecute"}, {Key: "b", Effect: "NoExecute"}, {Key: "c", Effect: "NoSchedule"}}
	for name, test := range map[string]struct {
		tolerations []corev1.Toleration
		want        time.Duration
		limited     bool
	}{
		"one is not tolerated":   {[]corev1.Toleration{{Key: "a"}}, 0, true},
		"both tolerated forever": {[]corev1.Toleration{{Key: "a"}, {Key: "b"}}, 0, false},
		"the shorter time wins":  {[]corev1.Toleration{{Key: "a", TolerationSeconds: new(int64(60))}, {Key: "b", TolerationSeconds: new(int64(5))}}, 5 * time.Second, true},
	} {
		got, limited := tolerationTime(&corev1.Pod{Spec: corev1.PodSpec{Tolerations: test.tolerations}}, taints)
		if got != test.want || limited != test.limited {
			t.Errorf("%s: got %v, %v, want %v, %v", name, got, limited, test.want, test.limited)
		}
	}
}
