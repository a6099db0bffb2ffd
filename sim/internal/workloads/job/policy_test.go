package job

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestIndexes(t *testing.T) {
	for _, test := range []struct {
		text  string
		add   int
		want  string
		count int
	}{
		{"", 3, "3", 1},
		{"1", 2, "1,2", 2},
		{"1,3-5", 2, "1-5", 5},
		{"1,2,7", 7, "1,2,7", 3},
		{"8-20,30", 0, "0,8,9", 3},
	} {
		set := parseIndexes(test.text, 10).with(test.add)
		if set.String() != test.want || set.count() != test.count || !set.has(test.add) || set.has(6) {
			t.Errorf("%q with %d: got %q, of %d; want %q, of %d", test.text, test.add, set, set.count(), test.want, test.count)
		}
	}
}

func TestBackoff(t *testing.T) {
	failed := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for failures, want := range map[int32]time.Duration{0: 0, 1: 9 * time.Second, 3: 39 * time.Second, 100: 599 * time.Second} {
		if got := (failureHistory{Counted: failures, Last: failed}).remainingBackoff(failed.Add(time.Second)); got != want {
			t.Errorf("a second after failure %d: got %v, want %v", failures, got, want)
		}
	}
}

func TestMatchPodFailurePolicy(t *testing.T) {
	policy := &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{
		{Action: "Ignore", OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: "True"}}},
		{Action: "FailJob", OnExitCodes: &batchv1.PodFailurePolicyOnExitCodesRequirement{ContainerName: new("main"), Operator: "NotIn", Values: []int32{1}}},
	}}
	for _, test := range []struct {
		container string
		code      int32
		condition corev1.PodConditionType
		action    batchv1.PodFailurePolicyAction
		why       string
	}{
		{"main", 2, corev1.DisruptionTarget, "Ignore", "Pod shop/p has condition DisruptionTarget matching Ignore rule at index 0"},
		{"main", 2, "", "FailJob", "Container main for pod shop/p failed with exit code 2 matching FailJob rule at index 1"},
		{"main", 1, "", "Count", ""},
		{"main", 0, "", "Count", ""},
		{"other", 2, "", "Count", ""},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "p"}, Status: corev1.PodStatus{
			Conditions: []corev1.PodCondition{{Type: test.condition, Status: "True"}},
			ContainerStatuses: []corev1.ContainerStatus{
				{Name: test.container, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: test.code}}},
			},
		}}
		if action, why := matchPodFailurePolicy(policy, pod); action != test.action || why != test.why {
			t.Errorf("%+v: got %s, %q", test, action, why)
		}
	}
}

func TestMatchSuccessPolicy(t *testing.T) {
	spec := &batchv1.JobSpec{Completions: new(int32(10)), SuccessPolicy: &batchv1.SuccessPolicy{Rules: []batchv1.SuccessPolicyRule{
		{SucceededIndexes: new("0,1")},
		{SucceededIndexes: new("5-9"), SucceededCount: new(int32(2))},
		{SucceededCount: new(int32(4))},
	}}}
	for succeeded, want := range map[string]int{"": -1, "0,2,5": -1, "0,1": 0, "5,9": 1, "1-4": 2} {
		if got := matchSuccessPolicy(spec, parseIndexes(succeeded, 10)); got != want {
			t.Errorf("%q: got rule %d, want %d", succeeded, got, want)
		}
	}
}

func TestRestartedTooOften(t *testing.T) {
	for _, test := range []struct {
		limit, restarts int32
		want            bool
	}{{0, 0, false}, {0, 1, true}, {3, 2, false}, {3, 3, true}} {
		spec := &batchv1.JobSpec{BackoffLimit: &test.limit}
		spec.Template.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{RestartCount: test.restarts}}}}
		if got := restartedTooOften(spec, []*corev1.Pod{pod}); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
