package daemonset

import "slices"

// daemonPod holds the facts about a pod that plan needs.
type daemonPod struct {
	name                                             string
	updated, ready, available, terminating, finished bool
}

// nodeState is a node and the DaemonSet's pods on it, oldest first.
type nodeState struct {
	node string
	// shouldRun means that the node should get a pod, and mayKeep that it may keep a pod that it already has.
	shouldRun, mayKeep bool
	pods               []daemonPod
}

// updateStrategy says how a DaemonSet replaces outdated pods. With a surge, the new pod starts while the old
// pod still runs. Without one, it starts after the old pod is gone.
type updateStrategy struct {
	rolling                  bool
	maxSurge, maxUnavailable int
}

// actions lists the nodes to create pods on and the pods to delete.
type actions struct {
	create, remove []string
}

// plan first gives each eligible node exactly one pod. When nothing is left to do for that, it advances the
// rolling update.
func plan(strategy updateStrategy, nodes []nodeState) actions {
	var a actions
	for _, state := range nodes {
		a.syncNode(strategy, state)
	}
	if !strategy.rolling || len(a.create)+len(a.remove) > 0 {
		return a
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(state nodeState) bool { return !state.shouldRun })
	if strategy.maxSurge > 0 {
		return planSurge(strategy.maxSurge, nodes)
	}
	return planReplace(strategy.maxUnavailable, nodes)
}

// syncNode creates a node's missing pod, and deletes its finished, duplicate or disallowed pods.
func (a *actions) syncNode(strategy updateStrategy, state nodeState) {
	if state.shouldRun && len(state.pods) == 0 {
		a.create = append(a.create, state.node)
	}
	kept := map[bool]bool{} // with a surge, one old pod and one updated pod may share the node
	for _, d := range state.pods {
		switch slot := strategy.maxSurge > 0 && d.updated; {
		case d.terminating:
		case !state.mayKeep || d.finished || kept[slot]:
			a.remove = append(a.remove, d.name)
		default:
			kept[slot] = true
		}
	}
}

// oldAndUpdated returns the node's old pod and its updated pod, ignoring terminating pods. Either may be nil.
func (state nodeState) oldAndUpdated() (old, updated *daemonPod) {
	for _, d := range state.pods {
		switch {
		case d.terminating:
		case d.updated:
			updated = &d
		default:
			old = &d
		}
	}
	return old, updated
}

// planReplace deletes the old pods that are already unavailable, and as many others as maxUnavailable allows.
func planReplace(budget int, nodes []nodeState) actions {
	var a actions
	var serving []string
	for _, state := range nodes {
		switch old, updated := state.oldAndUpdated(); {
		case old != nil && old.available:
			serving = append(serving, old.name)
		case old != nil:
			a.remove, budget = append(a.remove, old.name), budget-1
		case updated == nil || !updated.available:
			budget--
		}
	}
	a.remove = append(a.remove, serving[:max(0, min(budget, len(serving)))]...)
	return a
}

// planSurge starts updated pods next to old pods, and deletes each old pod once its replacement is available
// or the old pod is no longer ready.
func planSurge(budget int, nodes []nodeState) actions {
	var a actions
	var waiting []string
	for _, state := range nodes {
		switch old, updated := state.oldAndUpdated(); {
		case old == nil:
		case updated == nil && old.available:
			waiting = append(waiting, state.node)
		case updated == nil:
			a.create = append(a.create, state.node)
		case updated.available || !old.ready:
			a.remove = append(a.remove, old.name)
		default:
			budget--
		}
	}
	a.create = append(a.create, waiting[:max(0, min(budget, len(waiting)))]...)
	return a
}
