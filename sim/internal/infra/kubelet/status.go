package kubelet

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

const (
	reasonDeadline  = "DeadlineExceeded"
	messageDeadline = "Pod was active on the node longer than the specified deadline"
)

// writeStatus writes the pod's state into a status, keeping the fields and conditions that others have set.
func (s *podSync) writeStatus(status *corev1.PodStatus, hostIP string) {
	state := &s.state
	status.ObservedGeneration = s.pod.Generation
	status.Phase = state.phase(s.plan.inits)
	status.StartTime = new(state.timeAt(0))
	if state.TimedOut {
		status.Reason, status.Message = reasonDeadline, messageDeadline
	}
	if hostIP != "" {
		status.HostIP, status.HostIPs = hostIP, []corev1.HostIP{{IP: hostIP}}
	}
	if state.IP != "" {
		status.PodIP, status.PodIPs = state.IP, []corev1.PodIP{{IP: state.IP}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for i := range state.Containers {
		if i < s.plan.inits {
			status.InitContainerStatuses = append(status.InitContainerStatuses, s.containerStatus(i))
		} else {
			status.ContainerStatuses = append(status.ContainerStatuses, s.containerStatus(i))
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return strings.Compare(a.Name, b.Name) })
	status.Conditions = s.conditions(status)
}

// timeAt converts an age to a timestamp in whole seconds, which is how the API stores times.
func (state *podState) timeAt(age time.Duration) metav1.Time {
	return metav1.NewTime(state.Scheduled.Add(age).Truncate(time.Second))
}

func (s *podSync) containerStatus(i int) corev1.ContainerStatus {
	c, p := s.state.Containers[i], &s.plan.containers[i]
	status := corev1.ContainerStatus{
		Name:         p.spec.Name,
		Image:        p.spec.Image,
		Ready:        c.Run.Ready || (p.init && c.Run.Reason == reasonCompleted),
		Started:      new(c.Run.running()),
		RestartCount: c.Restarts,
	}
	if c.Run.Begun || c.Previous.Begun {
		status.ImageID = "sha256:" + sha256Hex(p.spec.Image)
		status.ContainerID = s.containerID(p, c.Restarts)
	}
	previousID := status.ContainerID
	switch {
	case c.Run.ended():
		status.State.Terminated = s.state.terminated(c.Run, status.ContainerID)
	case c.Run.Begun:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: s.state.timeAt(c.Run.Started)}
	default:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: c.waitingReason(s.plan.inits), Message: c.Message}
	}
	if c.Previous.Begun {
		if c.Run.Begun {
			previousID = s.containerID(p, c.Restarts-1)
		}
		status.LastTerminationState.Terminated = s.state.terminated(c.Previous, previousID)
	}
	return status
}

func (c *containerState) waitingReason(inits int) string {
	switch {
	case c.Waiting != "":
		return c.Waiting
	case inits > 0:
		return reasonInitializing
	}
	return reasonCreating
}

func (state *podState) terminated(r containerRun, id string) *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{
		ExitCode: r.ExitCode, Reason: r.Reason, ContainerID: id,
		StartedAt: state.timeAt(r.Started), FinishedAt: state.timeAt(r.Ended),
	}
}

func (s *podSync) containerID(p *containerPlan, restarts int32) string {
	return "gitopsim://" + sha256Hex(string(s.pod.UID)+p.spec.Name+"/"+strconv.Itoa(int(restarts)))
}

func sha256Hex(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// conditions returns the pod's conditions: first those that others have set, and then the kubelet's.
func (s *podSync) conditions(status *corev1.PodStatus) []corev1.PodCondition {
	containersReady := s.containersReady(status.Phase)
	ready := containersReady
	ready.Type = corev1.PodReady
	if unmet := unmetReadinessGates(s.pod); ready.Status == corev1.ConditionTrue && len(unmet) > 0 {
		ready = condition(corev1.PodReady, false, "ReadinessGatesNotReady", strings.Join(unmet, ", "))
	}
	own := []corev1.PodCondition{
		condition(corev1.PodReadyToStartContainers, s.state.Mounted && !s.state.Stopped, "", ""),
		s.initialized(status.Phase),
		ready,
		containersReady,
		condition(corev1.PodScheduled, true, "", ""),
	}
	for i := range own {
		own[i].ObservedGeneration, own[i].LastTransitionTime = s.pod.Generation, s.state.timeAt(s.age)
		if _, old := podutil.GetPodCondition(status, own[i].Type); old != nil && old.Status == own[i].Status {
			own[i].LastTransitionTime = old.LastTransitionTime
		}
	}
	var others []corev1.PodCondition
	for _, old := range status.Conditions {
		if !slices.ContainsFunc(own, func(c corev1.PodCondition) bool { return c.Type == old.Type }) {
			others = append(others, old)
		}
	}
	return append(others, own...)
}

func condition(conditionType corev1.PodConditionType, isTrue bool, reason, message string) corev1.PodCondition {
	c := corev1.PodCondition{Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: message}
	if isTrue {
		c.Status = corev1.ConditionTrue
	}
	return c
}

func (s *podSync) initialized(phase corev1.PodPhase) corev1.PodCondition {
	var incomplete []string
	for i := s.state.Initialized; i < s.plan.inits; i++ {
		incomplete = append(incomplete, s.plan.containers[i].spec.Name)
	}
	switch {
	case len(incomplete) > 0:
		return condition(corev1.PodInitialized, false, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete))
	case phase == corev1.PodSucceeded:
		return condition(corev1.PodInitialized, true, "PodCompleted", "")
	}
	return condition(corev1.PodInitialized, true, "", "")
}

func (s *podSync) containersReady(phase corev1.PodPhase) corev1.PodCondition {
	var unready []string
	for i := range s.plan.containers {
		if p := &s.plan.containers[i]; !p.init && !s.state.Containers[i].Run.Ready {
			unready = append(unready, p.spec.Name)
		}
	}
	switch {
	case phase == corev1.PodSucceeded:
		return condition(corev1.ContainersReady, false, "PodCompleted", "")
	case phase == corev1.PodFailed:
		return condition(corev1.ContainersReady, false, "PodFailed", "")
	case len(unready) > 0:
		return condition(corev1.ContainersReady, false, "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready))
	}
	return condition(corev1.ContainersReady, true, "", "")
}

// unmetReadinessGates returns a message for each readiness gate whose condition is not True.
func unmetReadinessGates(pod *corev1.Pod) []string {
	var unmet []string
	for _, gate := range pod.Spec.ReadinessGates {
		switch _, c := podutil.GetPodCondition(&pod.Status, gate.ConditionType); {
		case c == nil:
			unmet = append(unmet, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case c.Status != corev1.ConditionTrue:
			unmet = append(unmet, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %v", gate.ConditionType, c.Status))
		}
	}
	return unmet
}
