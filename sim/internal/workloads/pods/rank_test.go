package pods

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCheapestFirst(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }
	// Each criterion takes precedence over all the later ones.
	flaws := []struct {
		name  string
		spoil func(*corev1.Pod)
	}{
		{"unscheduled", func(p *corev1.Pod) { p.Spec.NodeName = "" }},
		{"pending", func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }},
		{"unready", func(p *corev1.Pod) { p.Status.Conditions = nil }},
		{"low deletion cost", func(p *corev1.Pod) { p.Annotations = map[string]string{corev1.PodDeletionCost: "-1"} }},
		{"on a crowded node", func(p *corev1.Pod) { p.Spec.NodeName = "busy" }},
		{"recently ready", func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime = ago(time.Second) }},
		{"restarted", func(p *corev1.Pod) { p.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}} }},
		{"young", func(p *corev1.Pod) { p.CreationTimestamp = ago(time.Minute) }},
		{"healthy", func(*corev1.Pod) {}},
	}
	var candidates []*corev1.Pod
	for _, flaw := range flaws {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: flaw.name, CreationTimestamp: ago(time.Hour)},
			Spec:       corev1.PodSpec{NodeName: "quiet"},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: ago(time.Minute)},
			}},
		}
		flaw.spoil(pod)
		candidates = append([]*corev1.Pod{pod}, candidates...)
	}
	neighbours := []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: "busy"}}}
	for i, pod := range CheapestFirst(candidates, neighbours, now) {
		if pod.Name != flaws[i].name {
			t.Errorf("position %d: got pod %q, want %q", i, pod.Name, flaws[i].name)
		}
	}
}
