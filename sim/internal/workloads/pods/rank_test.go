package pods

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSortForDeletion(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }
	// Each criterion takes precedence over all the later ones.
	criteria := []struct {
		name  string
		apply func(*corev1.Pod)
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
	for _, criterion := range criteria {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: criterion.name, CreationTimestamp: ago(time.Hour)},
			Spec:       corev1.PodSpec{NodeName: "quiet"},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: ago(time.Minute)},
			}},
		}
		criterion.apply(pod)
		candidates = append([]*corev1.Pod{pod}, candidates...)
	}
	related := []*corev1.Pod{{Spec: corev1.PodSpec{NodeName: "busy"}}}
	for i, pod := range SortForDeletion(candidates, related, now) {
		if pod.Name != criteria[i].name {
			t.Errorf("position %d: got pod %q, want %q", i, pod.Name, criteria[i].name)
		}
	}
}
