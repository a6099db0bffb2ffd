package assume

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
)

// This file has what a cluster's facts decide. They come before the configuration, what is applied by hand and any guess.

// presence says whether the facts have the target of a need.
func (a *Assumer) presence(need Need) facts.Presence {
	known, ref := a.Facts(need.Target.Server), need.Target.Ref
	switch need.Type() {
	case CRD:
		return known.Serves(kindOfCRD(need).WithVersion(need.Version))
	case NodePool, Project, Cluster, Setting, Variable: // the cluster has been given those that the facts have
		if need.Listed || need.Type() == NodePool && known.HasNodes() {
			return facts.Absent
		}
		return facts.NotKnown
	}
	// Nobody chose the namespace of a wrapped app.
	if own := TargetOf("", Namespace, need.App.Namespace).Ref; need.App.Wrapped && (ref == own || ref.Namespace == own.Name) && known.Lookup(own) != facts.Present {
		return facts.NotKnown
	}
	return known.Lookup(ref)
}

// Lacks reports whether the facts of a cluster say that it does not have an object.
func (a *Assumer) Lacks(key state.Key) bool {
	return a.Facts(key.Server).Lookup(key.Ref) == facts.Absent
}

// NoteFromFacts records that some objects came from the facts, so that git's own manifests replace them.
func (a *Assumer) NoteFromFacts(server string, refs []apiserver.Ref) {
	for _, ref := range refs {
		a.fromFacts[Target{Server: server, Ref: ref}] = true
	}
}

// supplyFromFacts gives a cluster something that its facts have.
func (d decider) supplyFromFacts(need Need) Assumption {
	known := d.Facts(need.Target.Server)
	supplied := Assumption{Target: need.Target, Version: need.Version}
	switch d.fromFacts[need.Target] = true; need.Type() {
	case CRD:
		supplied.Objects, supplied.Text = d.crdFromFacts(known, need)
	case Volume:
		supplied.Objects = guessVolume(d.Assumer, need, apiserver.Reader{})
	default:
		supplied.Objects = known.ObjectsFor(need.Target.Ref)
	}
	return supplied
}

// mayAppear decides about something that the facts lack. The facts are older than the change, so what the change
// sets going may yet create it.
func (a *Assumer) mayAppear(s *state.Snapshot, need Need) assessment {
	target := need.Target
	if a.stage == Base || a.base.made[target] || need.Listed || need.Type() == NodePool {
		return assessment{standing: missing}
	}
	for _, app := range s.Apps {
		before := a.base.snapshot.App(app.Ref)
		unrendered := app.Error != nil && app.Error.Missing && app.Role == state.Deployer && app.Server == target.Server
		isEdited := before == nil || app.Manifest.Unstructured != nil && !app.Manifest.Same(before.Manifest) || slices.ContainsFunc(a.changedFiles, app.ReadsFile)
		if unrendered && isEdited && (target.Ref.Namespace == "" || target.Ref.Namespace == app.Namespace) {
			return assessment{doubtful, fmt.Sprintf("which the cluster lacks and only %s could create, and that app cannot be rendered", app.Name)}
		}
	}
	if a.operatorMayCreate(s, target) && (a.base.snapshot == nil || !a.operatorMayCreate(a.base.snapshot, target)) {
		return assessment{standing: likely}
	}
	return assessment{standing: missing}
}

// NoteChange records the files that the change adds, edits or removes.
func (a *Assumer) NoteChange(files []string) { a.changedFiles = files }

// Explain makes the problems of a snapshot say what the facts have to do with them. Their usual fix, which is to
// list the missing thing in .gitopsim.yaml, would have no effect.
func (a *Assumer) Explain(s *state.Snapshot) {
	const refresh = "; if the cluster has it by now, write the facts again with gitopsim facts"
	for _, app := range s.Apps {
		known := a.Facts(app.Server)
		for i := range app.Problems {
			switch p := &app.Problems[i]; {
			case p.Reason == state.KindNotServed && a.isCustom(p.Object.Group) && known.KnowsAPI(p.Subject):
				p.Remedy = "correct the apiVersion and kind, or add the CRD to git" + refresh
				if versions, _ := known.Versions(p.Object.GroupKind()); len(versions) == 0 {
					p.Cause = fmt.Sprintf("%s is refused: the cluster's facts have no kind %s in the group %s", state.ShortName(p.Object), p.Object.Kind, p.Object.Group)
				} else if known.Serves(schema.FromAPIVersionAndKind(p.Subject, p.Object.Kind)) == facts.Absent {
					p.Cause = fmt.Sprintf("%s is refused: the cluster serves that kind in %s, and not in %s", state.ShortName(p.Object), state.List(versions), p.Subject)
				}
			case p.Reason == state.NamespaceNotFound && known.Lookup(TargetOf("", Namespace, p.Subject).Ref) == facts.Absent:
				p.Remedy = "correct the namespace, or have an app create it" + refresh
			case p.Reason == state.ObjectNotFound && known.Lookup(p.Related) == facts.Absent && s.Desired(state.Key{Server: app.Server, Ref: p.Related}) == nil:
				p.Cause, p.Remedy = p.Cause+"; the cluster's facts do not have it", "correct the name, or add it to git"+refresh
			case p.Rule == state.Spec && slices.ContainsFunc(a.EngineNeeds(app), func(n Need) bool { return n.Listed && !n.Met }):
				p.Remedy = "correct the project or the destination, or add it to git" + refresh
			}
		}
	}
	a.reportUnvalidated(s)
}
