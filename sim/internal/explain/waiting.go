package explain

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	waitsShown    = 6
	deepestOwners = 5
)

// waiting says what an object, and what it manages or owns, has yet to do.
func waiting(w *world.World, c *world.Cluster, ref apiserver.Ref) []string {
	object := c.API.Get(ref)
	if object == nil {
		return nil
	}
	var lines []string
	if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) > 0 {
		lines = append(lines, "its deletion waits for the finalizers "+strings.Join(object.GetFinalizers(), ", "))
	}
	roots := []apiserver.Object{object}
	if app, err := api.Decode[api.Application](object); err == nil && ref.GroupKind() == api.ApplicationKind {
		lines = append(lines, applicationWaits(app)...)
		c = destination(w, app)
		roots = managed(c, app)
	}
	lines = append(lines, podWaits(c, roots)...)
	return lines[:min(len(lines), waitsShown)]
}

func applicationWaits(app *api.Application) []string {
	var lines []string
	for _, condition := range app.Status.Conditions {
		lines = append(lines, fmt.Sprintf("%s: %s", condition.Type, condition.Message))
	}
	if state := app.Status.OperationState; state != nil && !state.Phase.Completed() {
		return append(lines, fmt.Sprintf("the sync is %s: %s", state.Phase, state.Message))
	}
	var unsynced []string
	for _, resource := range app.Status.Resources {
		if resource.Status == api.OutOfSync {
			unsynced = append(unsynced, resource.Kind+" "+resource.Name)
		}
	}
	if len(unsynced) == 0 {
		return lines
	}
	reason := "nothing syncs it but a person, since it is not automated"
	if policy := app.Spec.SyncPolicy; policy.IsAutomated() && policy.Automated.SelfHeals() {
		reason = "selfHeal is on, and waits longer after each attempt"
	} else if policy.IsAutomated() {
		reason = "selfHeal is off, so only a new commit or a person syncs it"
	}
	return append(lines, fmt.Sprintf("out of sync: %s; %s", strings.Join(unsynced, ", "), reason))
}

func destination(w *world.World, app *api.Application) *world.Cluster {
	for _, c := range w.Clusters() {
		if c.Server == app.Spec.Destination.Server || c.Name == app.Spec.Destination.Name {
			return c
		}
	}
	return w.Home
}

func managed(c *world.Cluster, app *api.Application) []apiserver.Object {
	var objects []apiserver.Object
	for _, r := range app.Status.Resources {
		if object := c.API.Get(apiserver.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// podWaits groups the unready pods at and below the roots by what holds them up.
func podWaits(c *world.Cluster, level []apiserver.Object) []string {
	var reasons []string
	names := map[string][]string{}
	for range deepestOwners {
		var below []apiserver.Object
		for _, object := range level {
			below = append(below, c.API.Owned(object.GetUID())...)
			if pod, ok := object.(*corev1.Pod); ok {
				if reason := holdUp(pod); reason != "" {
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
		who := "Pod " + names[reason][0]
		if more := len(names[reason]) - 1; more > 0 {
			who += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, who+": "+reason)
	}
	return lines
}

// holdUp says why a pod is not ready, or nothing if it is, or has ended.
func holdUp(pod *corev1.Pod) string {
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
