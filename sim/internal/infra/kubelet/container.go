package kubelet

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/util/parsers"
)

// A back-off doubles from initialBackOff up to maxBackOff. It is reset once a container has run for
// backOffResetAfter.
const (
	initialBackOff    = 10 * time.Second
	maxBackOff        = 5 * time.Minute
	backOffResetAfter = 10 * time.Minute

	// pullErrorDuration is how long the status shows ErrImagePull before it shows ImagePullBackOff.
	pullErrorDuration = 3 * time.Second
)

func (s *podSync) runContainer(c *containerState, p *containerPlan) {
	if c.Run.ended() {
		return
	}
	if c.Image != p.spec.Image {
		if c.Run.running() {
			s.normalEvent(p, "Killing", fmt.Sprintf("Container %s definition changed, will be restarted", p.spec.Name))
			c.Run.end(s.age, 0, reasonCompleted)
			c.Previous, c.Run = c.Run, containerRun{}
		}
		c.Image, c.Waiting, c.BackOff, c.FailedPulls = p.spec.Image, "", 0, 0
	}
	if !c.Run.Begun && !s.start(c, p) {
		return
	}
	routine := c.Failures > 0 && p.restarts && p.crash().Permanent()
	if code, reason, exits := p.exit(c.Failures); exits && s.reached(c.Run.Started+p.exitsIn, routine) {
		s.exit(c, p, code, reason)
	} else if !p.init {
		s.probe(&c.Run, p, routine)
	}
}

// start tries to start a waiting container. A back-off ends at once if its cause has been removed, so that
// the user does not wait minutes to see the effect of a fix.
func (s *podSync) start(c *containerState, p *containerPlan) bool {
	if failure := p.crash(); c.Waiting == reasonCrashLoop && failure.Source != "" && !s.reached(c.RetryAt, failure.Permanent()) {
		return false
	}
	if !s.pull(c, p) {
		return false
	}
	if problem := s.dependencies.configError(p.spec); problem != "" {
		s.failToStart(c, p, reasonConfigError, problem)
		return false
	}
	if p.spec.ImagePullPolicy == corev1.PullAlways || c.Waiting == reasonPullFailed || c.Waiting == reasonPullBackOff {
		s.normalEvent(p, "Pulling", fmt.Sprintf("Pulling image %q", c.Image))
		s.normalEvent(p, "Pulled", fmt.Sprintf("Successfully pulled image %q in %[2]v (%[2]v including waiting)", c.Image, s.plan.startAfter))
	} else {
		s.normalEvent(p, "Pulled", fmt.Sprintf("Container image %q already present on machine and can be accessed by the pod", c.Image))
	}
	s.normalEvent(p, "Created", "Container created")
	s.normalEvent(p, "Started", "Container started")
	if c.Previous.Begun {
		c.Restarts++
	}
	c.Run, c.Waiting, c.Message = containerRun{Begun: true, Started: s.age}, "", ""
	return true
}

// failToStart makes a container wait because of an error that a retry alone will not fix.
func (s *podSync) failToStart(c *containerState, p *containerPlan, reason, message string) {
	if c.Waiting != reason || c.Message != message {
		s.warningEvent(p, "Failed", "Error: "+message)
	}
	c.Waiting, c.Message = reason, message
}

// pull reports whether the image has been pulled. Retries show only in Events. The status stays at
// ImagePullBackOff, as it does nearly all of the time in a real cluster.
func (s *podSync) pull(c *containerState, p *containerPlan) bool {
	if _, _, _, err := parsers.ParseImageName(c.Image); err != nil {
		s.failToStart(c, p, reasonInvalidImage, fmt.Sprintf("Failed to apply default image tag %q: %v", c.Image, err))
		return false
	}
	if p.Pull.Source == "" {
		return true
	}
	failing := c.Waiting == reasonPullFailed || c.Waiting == reasonPullBackOff
	cause := fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", c.Image)
	if !failing || s.age >= c.RetryAt {
		if !p.Pull.AppliesAfter(c.FailedPulls) {
			return true
		}
		s.normalEvent(p, "Pulling", fmt.Sprintf("Pulling image %q", c.Image))
		s.warningEvent(p, "Failed", fmt.Sprintf("Failed to pull image %q: %s", c.Image, cause))
		s.warningEvent(p, "Failed", "Error: "+reasonPullFailed)
		c.FailedPulls++
		c.backOff(s.age)
		if !failing {
			c.Waiting, c.Message = reasonPullFailed, cause
		}
	}
	if c.Waiting == reasonPullFailed && s.reached(c.RetryAt-c.BackOff+pullErrorDuration, false) {
		backOff := fmt.Sprintf("Back-off pulling image %q", c.Image)
		s.normalEvent(p, "BackOff", backOff)
		s.warningEvent(p, "Failed", "Error: "+reasonPullBackOff)
		c.Waiting, c.Message = reasonPullBackOff, backOff+": "+reasonPullFailed+": "+cause
	}
	return s.reached(c.RetryAt, p.Pull.Permanent())
}

func (c *containerState) backOff(age time.Duration) {
	c.BackOff = min(max(2*c.BackOff, initialBackOff), maxBackOff)
	c.RetryAt = age + c.BackOff
}

func (s *podSync) exit(c *containerState, p *containerPlan, code int32, reason string) {
	c.Run.end(s.age, code, reason)
	if code == 0 || !p.restarts {
		return
	}
	if s.age-c.Run.Started >= backOffResetAfter {
		c.BackOff = 0
	}
	c.Previous, c.Run = c.Run, containerRun{}
	c.Failures++
	c.backOff(s.age)
	s.reached(c.RetryAt, p.crash().Permanent())

	pod := fmt.Sprintf("%s_%s(%s)", s.pod.Name, s.pod.Namespace, s.pod.UID)
	c.Waiting = reasonCrashLoop
	c.Message = fmt.Sprintf("back-off %v restarting failed container=%s pod=%s", c.BackOff, p.spec.Name, pod)
	s.warningEvent(p, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", p.spec.Name, pod))
}

// probe decides whether a running container is ready. Raising readyAfter does not make a ready container
// unready again.
func (s *podSync) probe(r *containerRun, p *containerPlan, routine bool) {
	if p.NeverReady && !r.Unready {
		s.warningEvent(p, "Unhealthy", "Readiness probe failed: a PodBehavior says neverReady")
	}
	r.Unready = p.NeverReady
	r.Ready = !p.NeverReady && (r.WasReady || s.reached(r.Started+p.readyIn, routine))
	if r.Ready && !r.WasReady {
		r.WasReady, r.ReadyAt = true, s.age
	}
}
