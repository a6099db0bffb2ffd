package daemonset

import "slices"

// daemon is a pod as the plan sees it.
type daemon struct {
	name                                       string
	updated, ready, available, leaving, exited bool
}

// post is a node and the DaemonSet's pods on it, oldest first.
type post struct {
	node string
	// wanted says that the node should get a pod, and tolerated that it may keep one.
	wanted, tolerated bool
	daemons           []daemon
}

// pace is how a DaemonSet replaces outdated pods. With a surge, the new pod
// starts beside the old one; without, after it.
type pace struct {
	rolling            bool
	surge, unavailable int
}

// moves lists the nodes to create pods on and the pods to delete.
type moves struct {
	create, remove []string
}

// plan gives each node the one pod it should have and, when that is so, advances the update.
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

func (m *moves) staff(p pace, at post) {
	if at.wanted && len(at.daemons) == 0 {
		m.create = append(m.create, at.node)
	}
	kept := map[bool]bool{} // a surge lets an old and an updated pod share the node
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

// pair returns the old and the updated pod that are staying on a node; either may be nil.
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

// replace deletes the old pods that are broken anyway, and as many others as may be unavailable.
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

// surge starts updated pods beside old ones, and deletes each old one once it has been relieved.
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
