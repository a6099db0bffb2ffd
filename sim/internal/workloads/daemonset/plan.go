package daemonset

import "slices"

// daemonPod holds the facts about a pod that plan needs.
type daemon struct {
	name                                       string
	updated, ready, available, leaving, exited bool
}

// nodeState is a node and the DaemonSet's pods on it, oldest first.
type post struct {
	node string
	// shouldRun means that the node should get a pod, and mayKeep that it may keep a pod that it already has.
	wanted, tolerated bool
	daemons           []daemon
}

// updateStrategy says how a DaemonSet replaces outdated pods. With a surge, the new pod starts while the old
// pod still runs. Without one, it starts after the old pod is gone.
type pace struct {
	rolling            bool
	surge, unavailable int
}

// actions lists the nodes to create pods on and the pods to delete.
type moves struct {
	create, remove []string
}

// plan first gives each eligible node exactly one pod. When nothing is left to do for that, it advances the
// rolling update.
func plan(p pace, posts []post) moves {
	var m moves
	for _, at := range posts {
		m.staff(p, at)
	}
	if !p.rolling || len(m.create)+len(m.remove) > 0 {
		return m
	}
	posts = slices.DeleteFunc(slices.Clone(posts), func(at post) bool { return !at.wanted })
	if p.surge > 0 {
		return surge(p.surge, posts)
	}
	return replace(p.unavailable, posts)
}

// syncNode creates a node's missing pod, and deletes its finished, duplicate or disallowed pods.
func (m *moves) staff(p pace, at post) {
	if at.wanted && len(at.daemons) == 0 {
		m.create = append(m.create, at.node)
	}
	kept := map[bool]bool{} // with a surge, one old pod and one updated pod may share the node
	for _, d := range at.daemons {
		switch slot := p.surge > 0 && d.updated; {
		case d.leaving:
		case !at.tolerated || d.exited || kept[slot]:
			m.remove = append(m.remove, d.name)
		default:
			kept[slot] = true
		}
	}
}

// oldAndUpdated returns the node's old pod and its updated pod, ignoring terminating pods. Either may be nil.
func (at post) pair() (old, updated *daemon) {
	for _, d := range at.daemons {
		switch {
		case d.leaving:
		case d.updated:
			updated = &d
		default:
			old = &d
		}
	}
	return old, updated
}

// planReplace deletes the old pods that are already unavailable, and as many others as maxUnavailable allows.
func replace(budget int, posts []post) moves {
	var m moves
	var serving []string
	for _, at := range posts {
		switch old, updated := at.pair(); {
		case old != nil && old.available:
			serving = append(serving, old.name)
		case old != nil:
			m.remove, budget = append(m.remove, old.name), budget-1
		case updated == nil || !updated.available:
			budget--
		}
	}
	m.remove = append(m.remove, serving[:max(0, min(budget, len(serving)))]...)
	return m
}

// planSurge starts updated pods next to old pods, and deletes each old pod once its replacement is available
// or the old pod is no longer ready.
func surge(budget int, posts []post) moves {
	var m moves
	var waiting []string
	for _, at := range posts {
		switch old, updated := at.pair(); {
		case old == nil:
		case updated == nil && old.available:
			waiting = append(waiting, at.node)
		case updated == nil:
			m.create = append(m.create, at.node)
		case updated.available || !old.ready:
			m.remove = append(m.remove, old.name)
		default:
			budget--
		}
	}
	m.create = append(m.create, waiting[:max(0, min(budget, len(waiting)))]...)
	return m
}
