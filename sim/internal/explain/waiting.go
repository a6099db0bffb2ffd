package explain

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	maxWaitingLines = 6
	maxOwnerDepth   = 5
)

// waitingFor lists what an object, and the objects that it manages or owns, are waiting for.
func waitingFor(w *world.World, c *world.Cluster, ref apiserver.Ref) []string {
	object := c.API.Get(ref)
	if object == nil {
		return nil
	}
	var lines []string
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) > 0 {
		lines = append(lines, "its deletion waits for the finalizers "+strings.Join(object.GetFinalizers(), ", "))
	}
	roots := []apiserver.Object{object}
	if appEngine, isApp := w.EngineFor(ref.GroupKind()); isApp {
		lines = append(lines, appEngine.WaitingFor(object)...)
		if app, err := appEngine.App(object); err == nil {
			c = w.DestinationCluster(app.Destination)
			roots = liveObjects(c, appEngine.ManagedObjects(object))
		}
	}
	lines = append(lines, unreadyPods(c, roots)...)
	return lines[:min(len(lines), maxWaitingLines)]
}

func liveObjects(c *world.Cluster, refs []apiserver.Ref) []apiserver.Object {
	var objects []apiserver.Object
	for _, ref := range refs {
		if object := c.API.Get(ref); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// unreadyPods describes the unready pods among the given objects and their dependents, grouped by reason.
func unreadyPods(c *world.Cluster, level []apiserver.Object) []string {
	var reasons []string
	names := map[string][]string{}
	for range maxOwnerDepth {
		var below []apiserver.Object
		for _, object := range level {
			below = append(below, c.API.Owned(object.GetUID())...)
			if pod, ok := object.(*corev1.Pod); ok {
				if reason := unreadyReason(pod); reason != "" {
					if names[reason] = append(names[reason], pod.Name); len(names[reason]) == 1 {
						reasons = append(reasons, reason)
					}
				}
			}
		}
		level = below
	}
	var lines []string
	for _, reason := range reasons {
		pods := "Pod " + names[reason][0]
		if more := len(names[reason]) - 1; more > 0 {
			pods += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, pods+": "+reason)
	}
	return lines
}

// unreadyReason says why a pod is not ready. It returns "" for a pod that is ready or has finished.
func unreadyReason(pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return ""
	}
	if pod.DeletionTimestamp != nil {
		return "terminating"
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			return "not scheduled: " + condition.Message
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue:
			return ""
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if state := container.State.Waiting; state != nil {
			return strings.TrimSuffix(state.Reason+": "+state.Message, ": ")
		}
	}
	return "not ready yet"
}
