package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
)

type noMissingDependencies struct{}

func (noMissingDependencies) mountError() string                   { return "" }
func (noMissingDependencies) configError(*corev1.Container) string { return "" }

func onePod(policy corev1.RestartPolicy) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: policy, Containers: []corev1.Container{{Name: "main", Image: "app"}}}}
}

// simulate follows a pod's timers until only routine ones are left, and returns a summary of its status at
// each.
func simulate(pod *corev1.Pod, containerBehavior behavior.ContainerBehavior) (history []string, state podState) {
	p := planFor(pod, behavior.Resolved{Containers: []behavior.ContainerBehavior{containerBehavior}})
	state.Containers = make([]containerState, 1)
	for age := time.Duration(0); len(history) < 20; {
		s := advance(pod, p, state, noMissingDependencies{}, state.Scheduled.Add(age))
		var status corev1.PodStatus
		s.writeStatus(&status, "")
		c := status.ContainerStatuses[0]
		summary := fmt.Sprintf("ready=%v", c.Ready)
		if c.State.Waiting != nil {
			summary = c.State.Waiting.Reason
		} else if c.State.Terminated != nil {
			summary = fmt.Sprintf("exit %d", c.State.Terminated.ExitCode)
		}
		history, state = append(history, fmt.Sprintf("%v %s %s", age, status.Phase, summary)), s.state
		if !slices.ContainsFunc(s.timers, func(t timer) bool { return !t.routine }) {
			break
		}
		age = slices.MinFunc(s.timers, func(t, b timer) int { return cmp.Compare(t.at, b.at) }).at
	}
	return history, state
}

func seconds(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Second} }

func TestPodLifecycle(t *testing.T) {
	const always, never = corev1.RestartPolicyAlways, corev1.RestartPolicyNever
	permanent, twice := behavior.Failure{Source: "b"}, behavior.Failure{Source: "b", Times: 2}
	for name, test := range map[string]struct {
		policy            corev1.RestartPolicy
		containerBehavior behavior.ContainerBehavior
		want              []string // after "0s Pending ContainerCreating"
	}{
		"a server":                {always, behavior.ContainerBehavior{}, []string{"2s Running ready=true"}},
		"a task":                  {never, behavior.ContainerBehavior{}, []string{"2s Running ready=true", "5s Succeeded exit 0"}},
		"a quick task":            {never, behavior.ContainerBehavior{RunFor: seconds(1)}, []string{"1s Succeeded exit 0"}},
		"a server ignores runFor": {always, behavior.ContainerBehavior{ReadyAfter: seconds(40), RunFor: seconds(40)}, []string{"2s Running ready=false", "40s Running ready=true"}},
		"a task fails":            {never, behavior.ContainerBehavior{Exit: permanent, ExitCode: 3}, []string{"2s Running ready=true", "5s Failed exit 3"}},
		"a crash is never ready":  {always, behavior.ContainerBehavior{Exit: permanent, ExitCode: 1}, []string{"2s Running CrashLoopBackOff"}},
		"a late crash":            {always, behavior.ContainerBehavior{OOM: permanent, RunFor: seconds(30)}, []string{"2s Running ready=true", "30s Running CrashLoopBackOff"}},
		"two crashes": {always, behavior.ContainerBehavior{Exit: twice, ExitCode: 1},
			[]string{"2s Running CrashLoopBackOff", "12s Running CrashLoopBackOff", "32s Running ready=true"}},
		"two failed pulls": {always, behavior.ContainerBehavior{Pull: twice},
			[]string{"2s Pending ErrImagePull", "5s Pending ImagePullBackOff", "12s Pending ImagePullBackOff", "32s Running ready=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := simulate(onePod(test.policy), test.containerBehavior)
			if diff := gocmp.Diff(append([]string{"0s Pending ContainerCreating"}, test.want...), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestLog(t *testing.T) {
	_, state := simulate(onePod(corev1.RestartPolicyNever), behavior.ContainerBehavior{})
	for _, test := range []struct{ configured, want []string }{
		{nil, []string{"2 started app (simulated: no container runs)", "2 ready", "5 exited with code 0"}},
		{[]string{"hello"}, []string{"2 hello"}},
	} {
		var got []string
		for _, line := range state.log(state.Containers[0].Run, "app", test.configured) {
			got = append(got, fmt.Sprint(line.Time.Second(), " ", line.Text))
		}
		if diff := gocmp.Diff(test.want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestUsage(t *testing.T) {
	pod := onePod(corev1.RestartPolicyAlways)
	_, state := simulate(pod, behavior.ContainerBehavior{})
	for want, resolved := range map[string]behavior.Resolved{
		"1m 10Mi": {Containers: []behavior.ContainerBehavior{{}}},
		"50m 1Gi": {Containers: []behavior.ContainerBehavior{{Memory: new(resource.MustParse("1Gi"))}}, Load: behavior.Load{Source: "b", Total: resource.MustParse("200m")}},
	} {
		used := usage(pod, &state, resolved, 4)["main"]
		if got := fmt.Sprint(used.Cpu(), used.Memory()); got != want {
			t.Errorf("one of four pods uses %s, want %s", got, want)
		}
	}
}
