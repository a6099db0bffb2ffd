package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// pod checks a Pod. A Pod whose restartPolicy is not Always stays Progressing until it finishes, even if it
// cannot start, so that a temporary error does not fail a hook.
func pod(p *corev1.Pod) *api.HealthStatus {
	runsForever := p.Spec.RestartPolicy == corev1.RestartPolicyAlways
	if stuck := stuckContainers(p); runsForever && len(stuck) > 0 {
		return newHealth(api.Degraded, strings.Join(stuck, ", "))
	}
	phase, message := p.Status.Phase, p.Status.Message
	serving := phase == corev1.PodRunning && runsForever
	switch {
	case phase == corev1.PodSucceeded, serving && slices.ContainsFunc(p.Status.Conditions, isReady):
		return newHealth(api.Healthy, message)
	case serving && slices.ContainsFunc(p.Status.ContainerStatuses, hasCrashed):
		return newHealth(api.Degraded, message)
	case phase == corev1.PodPending, phase == corev1.PodRunning:
		return newHealth(api.Progressing, message)
	case phase == corev1.PodFailed:
		return newHealth(api.Degraded, cmp.Or(message, causeOfFailure(p)))
	}
	return newHealth(api.HealthUnknown, message)
}

func isReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

func hasCrashed(c corev1.ContainerStatus) bool { return c.LastTerminationState.Terminated != nil }

// stuckContainers returns the message of each container that is waiting because of an error.
func stuckContainers(p *corev1.Pod) []string {
	var messages []string
	for _, c := range p.Status.ContainerStatuses {
		if w := c.State.Waiting; w != nil &&
			(strings.HasPrefix(w.Reason, "Err") || strings.HasSuffix(w.Reason, "Error") || strings.HasSuffix(w.Reason, "BackOff")) {
			messages = append(messages, w.Message)
		}
	}
	return messages
}

func causeOfFailure(p *corev1.Pod) string {
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		switch end := c.State.Terminated; {
		case end == nil:
		case end.Message != "" || end.Reason == "OOMKilled":
			return cmp.Or(end.Message, end.Reason)
		case end.ExitCode != 0:
			return fmt.Sprintf("container %q failed with exit code %d", c.Name, end.ExitCode)
		}
	}
	return ""
}
