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

type nothingLacking struct{}

func (nothingLacking) mountError() string                   { return "" }
func (nothingLacking) configError(*corev1.Container) string { return "" }

func onePod(policy corev1.RestartPolicy) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: policy, Containers: []corev1.Container{{Name: "main", Image: "app"}}}}
}

// simulate follows a pod's timers until only routine ones are left, and returns a summary of its status at
// each.
func play(pod *corev1.Pod, conduct behavior.Conduct) (story []string, l life) {
	p := planFor(pod, behavior.Script{Containers: []behavior.Conduct{conduct}})
	l.Containers = make([]container, 1)
	for age := time.Duration(0); len(story) < 20; {
		s := advance(pod, p, l, nothingLacking{}, l.Scheduled.Add(age))
		var status corev1.PodStatus
		s.report(&status, "")
		c := status.ContainerStatuses[0]
		state := fmt.Sprintf("ready=%v", c.Ready)
		if c.State.Waiting != nil {
			state = c.State.Waiting.Reason
		} else if c.State.Terminated != nil {
			state = fmt.Sprintf("exit %d", c.State.Terminated.ExitCode)
		}
		story, l = append(story, fmt.Sprintf("%v %s %s", age, status.Phase, state)), s.life
		if !slices.ContainsFunc(s.alarms, func(a alarm) bool { return !a.routine }) {
			break
		}
		age = slices.MinFunc(s.alarms, func(a, b alarm) int { return cmp.Compare(a.at, b.at) }).at
	}
	return story, l
}

func seconds(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Second} }

func TestLives(t *testing.T) {
	const always, never = corev1.RestartPolicyAlways, corev1.RestartPolicyNever
	endless, twice := behavior.Fault{Source: "b"}, behavior.Fault{Source: "b", Times: 2}
	for name, test := range map[string]struct {
		policy  corev1.RestartPolicy
		conduct behavior.Conduct
		want    []string // after "0s Pending ContainerCreating"
	}{
		"a server":                {always, behavior.Conduct{}, []string{"2s Running ready=true"}},
		"a task":                  {never, behavior.Conduct{}, []string{"2s Running ready=true", "5s Succeeded exit 0"}},
		"a quick task":            {never, behavior.Conduct{RunFor: seconds(1)}, []string{"1s Succeeded exit 0"}},
		"a server ignores runFor": {always, behavior.Conduct{ReadyAfter: seconds(40), RunFor: seconds(40)}, []string{"2s Running ready=false", "40s Running ready=true"}},
		"a task fails":            {never, behavior.Conduct{Exit: endless, ExitCode: 3}, []string{"2s Running ready=true", "5s Failed exit 3"}},
		"a crash is never ready":  {always, behavior.Conduct{Exit: endless, ExitCode: 1}, []string{"2s Running CrashLoopBackOff"}},
		"a late crash":            {always, behavior.Conduct{OOM: endless, RunFor: seconds(30)}, []string{"2s Running ready=true", "30s Running CrashLoopBackOff"}},
		"two crashes": {always, behavior.Conduct{Exit: twice, ExitCode: 1},
			[]string{"2s Running CrashLoopBackOff", "12s Running CrashLoopBackOff", "32s Running ready=true"}},
		"two failed pulls": {always, behavior.Conduct{Pull: twice},
			[]string{"2s Pending ErrImagePull", "5s Pending ImagePullBackOff", "12s Pending ImagePullBackOff", "32s Running ready=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := play(onePod(test.policy), test.conduct)
			if diff := gocmp.Diff(append([]string{"0s Pending ContainerCreating"}, test.want...), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestLog(t *testing.T) {
	_, l := play(onePod(corev1.RestartPolicyNever), behavior.Conduct{})
	for _, test := range []struct{ scripted, want []string }{
		{nil, []string{"2 started app (simulated: no container runs)", "2 ready", "5 exited with code 0"}},
		{[]string{"hello"}, []string{"2 hello"}},
	} {
		var got []string
		for _, line := range l.log(l.Containers[0].Run, "app", test.scripted) {
			got = append(got, fmt.Sprint(line.Time.Second(), " ", line.Text))
		}
		if diff := gocmp.Diff(test.want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestUsage(t *testing.T) {
	pod := onePod(corev1.RestartPolicyAlways)
	_, l := play(pod, behavior.Conduct{})
	for want, script := range map[string]behavior.Script{
		"1m 10Mi": {Containers: []behavior.Conduct{{}}},
		"50m 1Gi": {Containers: []behavior.Conduct{{Memory: new(resource.MustParse("1Gi"))}}, Load: behavior.Load{Source: "b", Total: resource.MustParse("200m")}},
	} {
		used := usage(pod, &l, script, 4)["main"]
		if got := fmt.Sprint(used.Cpu(), used.Memory()); got != want {
			t.Errorf("one of four pods uses %s, want %s", got, want)
		}
	}
}
