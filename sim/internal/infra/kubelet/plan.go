package kubelet

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/sim/internal/infra/behavior"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

// These defaults apply when no PodBehavior overrides them.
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

// podPlan is a pod's resolved behavior, with the defaults filled in and the restart policy applied.
type podPlan struct {
	// startAfter is how long pulling images and creating containers takes.
	startAfter time.Duration
	stopAfter  time.Duration
	containers []containerPlan
	inits      int // how many of the containers are init containers
}

type containerPlan struct {
	behavior.ContainerBehavior
	spec *corev1.Container

	init     bool // it must finish before the next container starts
	sidecar  bool // it must start before the next container starts
	finishes bool // it exits by itself
	restarts bool // it is restarted after a failure

	// A PodBehavior's times count from scheduling, but these count from the container's start. Anything that
	// delays the start therefore delays readiness and exit too.
	readyIn, exitsIn time.Duration
}

func planFor(pod *corev1.Pod, resolved behavior.Resolved) podPlan {
	p := podPlan{startAfter: defaultReadyAfter, inits: len(pod.Spec.InitContainers)}
	for i, spec := range behavior.Containers(pod) {
		c := containerPlan{ContainerBehavior: resolved.Containers[i], spec: spec}
		c.sidecar = i < p.inits && spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
		c.init = i < p.inits && !c.sidecar
		c.finishes = c.init || (!c.sidecar && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
		c.restarts = c.sidecar || (pod.Spec.RestartPolicy != corev1.RestartPolicyNever && !ownedByJob(pod))
		if limit, ok := spec.Resources.Limits[corev1.ResourceMemory]; ok && !limit.IsZero() && c.Memory != nil && c.Memory.Cmp(limit) > 0 {
			c.OOM = behavior.Failure{Source: "the memory limit"}
		}
		p.startAfter = min(p.startAfter, durationOr(c.ReadyAfter, defaultReadyAfter))
		if c.finishes {
			p.startAfter = min(p.startAfter, durationOr(c.RunFor, defaultRunFor))
		}
		if i >= p.inits {
			p.stopAfter = max(p.stopAfter, durationOr(c.StopAfter, defaultStopAfter))
		}
		p.containers = append(p.containers, c)
	}
	for i := range p.containers {
		c := &p.containers[i]
		c.readyIn = durationOr(c.ReadyAfter, 0) - p.startAfter
		if c.exitsIn = durationOr(c.RunFor, 0) - p.startAfter; c.finishes && !c.init {
			c.exitsIn = durationOr(c.RunFor, defaultRunFor) - p.startAfter
		}
	}
	return p
}

func durationOr(override *metav1.Duration, fallback time.Duration) time.Duration {
	if override == nil {
		return fallback
	}
	return override.Duration
}

func ownedByJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == kube.Job.Kind
}

// crash returns the failure that ends the container, or the zero value if there is none.
func (c *containerPlan) crash() behavior.Failure {
	if c.OOM.Source != "" {
		return c.OOM
	}
	return c.Exit
}

// exit returns how the next run ends, given the number of earlier failures. exits is false if the container
// keeps running.
func (c *containerPlan) exit(failures int) (code int32, reason string, exits bool) {
	switch {
	case c.OOM.AppliesAfter(failures):
		return exitKilled, reasonOOMKilled, true
	case c.Exit.AppliesAfter(failures):
		return c.ExitCode, reasonError, true
	}
	return 0, reasonCompleted, c.finishes
}

// fieldPath returns the path by which an Event refers to the container.
func (c *containerPlan) fieldPath() string {
	if c.init || c.sidecar {
		return "spec.initContainers{" + c.spec.Name + "}"
	}
	return "spec.containers{" + c.spec.Name + "}"
}
