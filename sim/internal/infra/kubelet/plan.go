package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// What a pod does when no PodBehavior says otherwise.
const (
	defaultReadyAfter = 2 * time.Second
	defaultRunFor     = 5 * time.Second
	defaultStopAfter  = time.Second
)

// Exit codes of a process that was ended by a signal.
const (
	exitKilled     = 137
	exitTerminated = 143
)

// plan is a pod's script, with the defaults filled in and the restart policy applied.
type plan struct {
	// startAfter is how long pulling images and creating containers takes.
	startAfter time.Duration
	stopAfter  time.Duration
	containers []containerPlan
	inits      int // how many of them are init containers
}

type containerPlan struct {
	behavior.Conduct
	spec *corev1.Container

	init     bool // it has to finish before the next one starts
	sidecar  bool // it has to start before the next one does
	finishes bool // it exits of its own accord
	restarts bool // after a failure

	// Behaviours count from scheduling, but these count from the container's
	// start, so that whatever holds a container up postpones the rest.
	readyIn, exitsIn time.Duration
}

func planFor(pod *corev1.Pod, script behavior.Script) plan {
	p := plan{startAfter: defaultReadyAfter, inits: len(pod.Spec.InitContainers)}
	for i, spec := range behavior.Containers(pod) {
		c := containerPlan{Conduct: script.Containers[i], spec: spec}
		c.sidecar = i < p.inits && spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
		c.init = i < p.inits && !c.sidecar
		c.finishes = c.init || (!c.sidecar && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
		c.restarts = c.sidecar || (pod.Spec.RestartPolicy != corev1.RestartPolicyNever && !ownedByJob(pod))
		if limit, ok := spec.Resources.Limits[corev1.ResourceMemory]; ok && !limit.IsZero() && c.Memory != nil && c.Memory.Cmp(limit) > 0 {
			c.OOM = behavior.Fault{Source: "the memory limit"}
		}
		p.startAfter = min(p.startAfter, or(c.ReadyAfter, defaultReadyAfter))
		if c.finishes {
			p.startAfter = min(p.startAfter, or(c.RunFor, defaultRunFor))
		}
		if i >= p.inits {
			p.stopAfter = max(p.stopAfter, or(c.StopAfter, defaultStopAfter))
		}
		p.containers = append(p.containers, c)
	}
	for i := range p.containers {
		c := &p.containers[i]
		c.readyIn = or(c.ReadyAfter, 0) - p.startAfter
		if c.exitsIn = or(c.RunFor, 0) - p.startAfter; c.finishes && !c.init {
			c.exitsIn = or(c.RunFor, defaultRunFor) - p.startAfter
		}
	}
	return p
}

func or(given *metav1.Duration, otherwise time.Duration) time.Duration {
	if given == nil {
		return otherwise
	}
	return given.Duration
}

func ownedByJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == kube.Job.Kind
}

// crash returns the fault that ends the container, which may be none.
func (c *containerPlan) crash() behavior.Fault {
	if c.OOM.Source != "" {
		return c.OOM
	}
	return c.Exit
}

// exit says how a run ends that follows so many failures, if it ends at all.
func (c *containerPlan) exit(failures int) (code int32, reason string, exits bool) {
	switch {
	case c.OOM.Spoils(failures):
		return exitKilled, reasonOOMKilled, true
	case c.Exit.Spoils(failures):
		return c.ExitCode, reasonError, true
	}
	return 0, reasonCompleted, c.finishes
}

// field is the container's path in an event.
func (c *containerPlan) field() string {
	if c.init || c.sidecar {
		return "spec.initContainers{" + c.spec.Name + "}"
	}
	return "spec.containers{" + c.spec.Name + "}"
}
