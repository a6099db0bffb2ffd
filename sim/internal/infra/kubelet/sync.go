package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// dependencies checks the objects that a pod depends on. Each method returns the kubelet's error message, or
// "" if nothing is missing.
type dependencies interface {
	mountError() string
	configError(*corev1.Container) string
}

type event struct{ fieldPath, eventType, reason, message string }

// timer is an age at which the pod must be synced again.
type timer struct {
	at      time.Duration
	routine bool // the timer belongs to a permanent failure or a deadline, and does not keep the world from being settled
}

// podSync computes a pod's state at a given age, with the Events and timers that result.
type podSync struct {
	pod          *corev1.Pod
	plan         podPlan
	dependencies dependencies
	age          time.Duration

	state  podState
	events []event
	timers []timer
}

// advance brings a pod's state up to the present. It does not modify its arguments.
func advance(pod *corev1.Pod, p podPlan, state podState, deps dependencies, now time.Time) *podSync {
	state.Containers = slices.Clone(state.Containers)
	s := &podSync{pod: pod, plan: p, dependencies: deps, age: now.Sub(state.Scheduled), state: state}
	deadline := pod.Spec.ActiveDeadlineSeconds
	switch {
	case pod.DeletionTimestamp != nil:
		s.shutDown()
	case deadline != nil && s.reached(time.Duration(*deadline)*time.Second, true):
		s.events = append(s.events, event{"", corev1.EventTypeNormal, reasonDeadline, messageDeadline})
		s.state.TimedOut = true
		s.stopAll(false)
	case s.reached(p.startAfter, false) && s.mount():
		s.runContainers()
	}
	return s
}

// reached reports whether the pod has reached an age. If not, it sets a timer for that age.
func (s *podSync) reached(age time.Duration, routine bool) bool {
	if s.age < age {
		s.timers = append(s.timers, timer{age, routine})
	}
	return s.age >= age
}

func (s *podSync) mount() bool {
	if s.state.Mounted {
		return true
	}
	problem := s.dependencies.mountError()
	if problem != "" && problem != s.state.MountError {
		s.events = append(s.events, event{"", corev1.EventTypeWarning, "FailedMount", problem})
	}
	s.state.Mounted, s.state.MountError = problem == "", problem
	return s.state.Mounted
}

func (s *podSync) runContainers() {
	for i := range s.plan.containers {
		c, p := &s.state.Containers[i], &s.plan.containers[i]
		s.runContainer(c, p)
		if i == s.state.Initialized && i < s.plan.inits {
			if passed := c.Run.Reason == reasonCompleted || (p.sidecar && c.Run.running()); !passed {
				break
			}
			s.state.Initialized++
		}
	}
	if phase := s.state.phase(s.plan.inits); phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		s.stopAll(false) // stop the sidecars
	}
}

// shutDown stops a deleted pod after its stopAfter, or kills it at the end of its grace period.
func (s *podSync) shutDown() {
	if s.state.Deleted == nil {
		s.state.Deleted = new(s.age)
		for i, c := range s.state.Containers {
			if p := &s.plan.containers[i]; c.Run.running() {
				s.normalEvent(p, "Killing", "Stopping container "+p.spec.Name)
			}
		}
	}
	var grace time.Duration
	if seconds := s.pod.DeletionGracePeriodSeconds; seconds != nil {
		grace = time.Duration(min(*seconds, 1<<31)) * time.Second
	}
	if s.reached(*s.state.Deleted+min(s.plan.stopAfter, grace), false) {
		s.stopAll(s.plan.stopAfter > grace)
	}
}

// stopAll ends every running container. Unless it is killed, a long-running container exits with 0, and a
// container that was interrupted before it could finish exits with 143.
func (s *podSync) stopAll(kill bool) {
	for i := range s.state.Containers {
		switch r := &s.state.Containers[i].Run; {
		case !r.running():
		case kill:
			r.end(s.age, exitKilled, reasonError)
		case s.plan.containers[i].finishes:
			r.end(s.age, exitTerminated, reasonError)
		default:
			r.end(s.age, 0, reasonCompleted)
		}
	}
	s.state.Stopped, s.timers = true, nil
}

func (s *podSync) normalEvent(p *containerPlan, reason, message string) {
	s.events = append(s.events, event{p.fieldPath(), corev1.EventTypeNormal, reason, message})
}

func (s *podSync) warningEvent(p *containerPlan, reason, message string) {
	s.events = append(s.events, event{p.fieldPath(), corev1.EventTypeWarning, reason, message})
}
