package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// dependencies checks the objects that a pod depends on. Each method returns the kubelet's error message, or
// "" if nothing is missing.
type needs interface {
	mountError() string
	configError(*corev1.Container) string
}

type event struct{ field, kind, reason, message string }

// timer is an age at which the pod must be synced again.
type alarm struct {
	at      time.Duration
	routine bool // the timer belongs to a permanent failure or a deadline, and does not keep the world from being settled
}

// podSync computes a pod's state at a given age, with the Events and timers that result.
type step struct {
	pod   *corev1.Pod
	plan  plan
	needs needs
	age   time.Duration

	life   life
	events []event
	alarms []alarm
}

// advance brings a pod's state up to the present. It does not modify its arguments.
func advance(pod *corev1.Pod, p plan, l life, lacks needs, now time.Time) *step {
	l.Containers = slices.Clone(l.Containers)
	s := &step{pod: pod, plan: p, needs: lacks, age: now.Sub(l.Scheduled), life: l}
	deadline := pod.Spec.ActiveDeadlineSeconds
	switch {
	case pod.DeletionTimestamp != nil:
		s.shutDown()
	case deadline != nil && s.reached(time.Duration(*deadline)*time.Second, true):
		s.events = append(s.events, event{"", corev1.EventTypeNormal, reasonDeadline, messageDeadline})
		s.life.TimedOut = true
		s.stopAll(false)
	case s.reached(p.startAfter, false) && s.mount():
		s.runContainers()
	}
	return s
}

// reached reports whether the pod has reached an age. If not, it sets a timer for that age.
func (s *step) reached(age time.Duration, routine bool) bool {
	if s.age < age {
		s.alarms = append(s.alarms, alarm{age, routine})
	}
	return s.age >= age
}

func (s *step) mount() bool {
	if s.life.Mounted {
		return true
	}
	problem := s.needs.mountError()
	if problem != "" && problem != s.life.MountError {
		s.events = append(s.events, event{"", corev1.EventTypeWarning, "FailedMount", problem})
	}
	s.life.Mounted, s.life.MountError = problem == "", problem
	return s.life.Mounted
}

func (s *step) runContainers() {
	for i := range s.plan.containers {
		c, p := &s.life.Containers[i], &s.plan.containers[i]
		s.runContainer(c, p)
		if i == s.life.Initialized && i < s.plan.inits {
			if passed := c.Run.Reason == reasonCompleted || (p.sidecar && c.Run.running()); !passed {
				break
			}
			s.life.Initialized++
		}
	}
	if phase := s.life.phase(s.plan.inits); phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		s.stopAll(false) // stop the sidecars
	}
}

// shutDown stops a deleted pod after its stopAfter, or kills it at the end of its grace period.
func (s *step) shutDown() {
	if s.life.Deleted == nil {
		s.life.Deleted = new(s.age)
		for i, c := range s.life.Containers {
			if p := &s.plan.containers[i]; c.Run.running() {
				s.normal(p, "Killing", "Stopping container "+p.spec.Name)
			}
		}
	}
	var grace time.Duration
	if seconds := s.pod.DeletionGracePeriodSeconds; seconds != nil {
		grace = time.Duration(min(*seconds, 1<<31)) * time.Second
	}
	if s.reached(*s.life.Deleted+min(s.plan.stopAfter, grace), false) {
		s.stopAll(s.plan.stopAfter > grace)
	}
}

// stopAll ends every running container. Unless it is killed, a long-running container exits with 0, and a
// container that was interrupted before it could finish exits with 143.
func (s *step) stopAll(kill bool) {
	for i := range s.life.Containers {
		switch r := &s.life.Containers[i].Run; {
		case !r.running():
		case kill:
			r.end(s.age, exitKilled, reasonError)
		case s.plan.containers[i].finishes:
			r.end(s.age, exitTerminated, reasonError)
		default:
			r.end(s.age, 0, reasonCompleted)
		}
	}
	s.life.Stopped, s.alarms = true, nil
}

func (s *step) normal(p *containerPlan, reason, message string) {
	s.events = append(s.events, event{p.field(), corev1.EventTypeNormal, reason, message})
}

func (s *step) warn(p *containerPlan, reason, message string) {
	s.events = append(s.events, event{p.field(), corev1.EventTypeWarning, reason, message})
}
