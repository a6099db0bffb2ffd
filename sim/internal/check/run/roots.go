package run

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// roots is what a person applies by hand in one stage.
type roots struct {
	all []*appliedRoot
	// deferred has the objects whose kind is not served yet.
	deferred []rootObject
}

type appliedRoot struct {
	*discover.Root
	// objects has those of the root's objects that it is the person's job to apply.
	objects  []state.Object
	problems []state.Problem
}

type rootObject struct {
	state.Object
	root *appliedRoot
}

// rootsOf chooses what to apply of an environment's roots and settings.
func (r *Runner) rootsOf(revision Revision) (chosen roots) {
	owners := map[apiserver.Ref]state.Object{}
	for _, root := range slices.Concat(revision.Environment.Roots, revision.Environment.Settings) {
		isSettings := !revision.Environment.Has(root.Key)
		if isSettings && r.leftToAnApp(revision, root) {
			continue
		}
		applied := &appliedRoot{Root: root}
		for _, o := range root.Objects {
			first, repeated := owners[o.Ref]
			if repeated && slices.Contains(root.Apps, o.Ref) && !first.Same(o) {
				applied.problems = append(applied.problems, sameName(o, first))
				continue
			}
			owners[o.Ref], applied.objects = o, append(applied.objects, o)
		}
		if root.Error != nil && !r.deployedInBase(root) { // otherwise its app reports the error
			applied.problems = append(applied.problems, root.Error.Problem(report.Place{File: root.Entry}))
		}
		chosen.all = append(chosen.all, applied)
	}
	return chosen
}

// leftToAnApp reports whether a change leaves a settings file to the app in whose folder it is. Before a change,
// settings are applied by hand whoever deploys them, because a running engine has them already.
func (r *Runner) leftToAnApp(revision Revision, settings *discover.Root) bool {
	if revision.Stage != assume.Change {
		return false
	}
	if slices.ContainsFunc(r.roots.all, func(old *appliedRoot) bool { return old.Key == settings.Key }) {
		return r.deployedInBase(settings)
	}
	return revision.Found.AppearsDeployed(settings) || slices.ContainsFunc(r.Base.Apps, func(app *state.App) bool { return belongsTo(app, settings.Entry) })
}

// deployedInBase reports whether an app of the base reads a root, as a root that manages itself is read. That
// also holds for a bootstrap that has moved, since the running app is still the only one to apply it.
func (r *Runner) deployedInBase(root *discover.Root) bool {
	return r.Base != nil && slices.ContainsFunc(r.Base.Apps, func(app *state.App) bool {
		_, managesItself := r.Base.Manifest(app.Ref, app.Ref)
		isItsBootstrap := managesItself && root.Engine != "" && root.IsFile() && slices.Contains(root.Apps, app.Ref)
		return app.Role == state.Deployer && app.Rendered() && (app.ReadsFile(root.Entry) || isItsBootstrap)
	})
}

func sameName(o, first state.Object) state.Problem {
	return state.Problem{
		Rule: state.SameName, Verdict: report.Unknown, Object: o.Ref, Place: o.Place,
		Cause:  fmt.Sprintf("%s is not rehearsed as it is here, because %s has one of the same name", o.Ref, first.Location()),
		Remedy: "rename one of them; if they are for different clusters, give each a folder of its own",
	}
}

// apps describes the roots as the topmost apps of a snapshot.
func (rs roots) apps(home *world.Cluster) (apps []*state.App) {
	for _, root := range rs.all {
		app := &state.App{
			Ref: state.RootRef(root.Key), Name: root.Key, Role: state.Root, Server: home.Server, Error: root.Error, Reads: root.Reads,
			Diagnosis: state.Diagnosis{Problems: slices.Clone(root.problems), Compared: len(root.problems) == 0 || root.Error == nil},
		}
		for _, o := range root.objects {
			// The scope of a custom kind is known only once its CRD is there.
			if resource, served := home.API.Resource(o.GroupVersionKind()); served && !resource.Namespaced {
				o.Ref.Namespace = ""
			}
			app.Objects = append(app.Objects, o)
		}
		apps = append(apps, app)
	}
	return apps
}

// simulationSettings returns the roots' PodBehaviors and stand-ins, which apply to every cluster.
func (rs roots) simulationSettings() (objects []*unstructured.Unstructured) {
	for _, root := range rs.all {
		for _, o := range root.objects {
			if o.Ref.Group == "gitopsim.dev" && o.Ref.Namespace == "" {
				objects = append(objects, o.Placed())
			}
		}
	}
	return objects
}

func (rs roots) find(ref apiserver.Ref) (rootObject, bool) {
	for _, root := range rs.all {
		if i := slices.IndexFunc(root.objects, func(o state.Object) bool { return o.Ref == ref }); i >= 0 {
			return rootObject{root.objects[i], root}, true
		}
	}
	return rootObject{}, false
}

// applyRoots applies the objects that are new or have changed since the earlier stage.
func (r *Runner) applyRoots(earlier roots) {
	before := map[apiserver.Ref]state.Object{}
	for _, root := range earlier.all {
		for _, o := range root.objects {
			if len(root.problems) == 0 { // otherwise it is applied again, to show whether it is still refused
				before[o.Ref] = o
			}
		}
	}
	for i, app := range r.roots.apps(r.World.Home) {
		root := r.roots.all[i]
		if r.deployedInBase(root.Root) {
			continue
		}
		if r.revision.Facts != nil { // the facts have only a part of each object, so an update might be refused
			r.replaceGuesses(app)
		}
		r.engines.configure(app)
		for _, o := range root.objects {
			if !o.Same(before[o.Ref]) {
				r.roots.deferred = append(r.roots.deferred, rootObject{o, root})
			}
		}
	}
	order := func(o rootObject) int {
		switch {
		case o.Ref.Kind == string(assume.Namespace) || o.Ref.Kind == string(assume.CRD):
			return 0
		case slices.Contains(o.root.Apps, o.Ref):
			return 2
		}
		return 1
	}
	slices.SortStableFunc(r.roots.deferred, func(a, b rootObject) int { return cmp.Compare(order(a), order(b)) })
	r.applyDeferredRoots(false)
}

// applyDeferredRoots applies the roots' objects whose kind is served or, at the end, all that remain.
func (r *Runner) applyDeferredRoots(atEnd bool) {
	home := r.World.Home
	r.roots.deferred = slices.DeleteFunc(r.roots.deferred, func(o rootObject) bool {
		resource, served := home.API.Resource(o.GroupVersionKind())
		if !served && !atEnd {
			return false
		}
		// A person creates the namespace first.
		if namespace := (apiserver.Ref{Kind: string(assume.Namespace), Name: o.Ref.Namespace}); resource.Namespaced && home.API.Get(namespace) == nil {
			r.place(placement{home, assume.NewObject("v1", namespace, nil)})
		}
		if err := Apply(home, o.Placed()); err != nil {
			p := refusedByKubectl(home, o.Object, err)
			if slices.Contains(o.root.Apps, o.Ref) {
				p.Rule = state.Spec
			}
			o.root.problems = append(o.root.problems, p)
		}
		return true
	})
}

func refusedByKubectl(cluster *world.Cluster, o state.Object, err error) state.Problem {
	p := diagnose.Refusal(cluster.API.Client("kubectl"), o, err, err.Error())
	p.Cause = "kubectl apply refuses it: " + p.Cause
	return p
}

// deleteRemovedRoots deletes what the earlier stage applied by hand, and what is no longer anywhere in git.
func (r *Runner) deleteRemovedRoots(earlier roots, earlierFound *discover.Found) {
	var removed []rootObject
	for _, root := range earlier.all {
		now := r.revision.Found.Root(root.Key)
		if now != nil && now.Error != nil || r.deployedInBase(root.Root) {
			continue
		}
		for _, o := range root.objects {
			if _, kept := r.roots.find(o.Ref); !kept && !r.deployedByAnApp(r.Base, o) && !r.isRefusedOrDeferred(root.Key) {
				removed = append(removed, rootObject{o, root})
			}
		}
	}
	if len(removed) == 0 {
		return
	}
	s, client := r.snapshot(), r.World.Home.API.Client("kubectl")
	for _, o := range removed {
		if !r.deployedByAnApp(s, o.Object) && !r.revision.Found.HasMoved(o.Ref, earlierFound) && !r.engines.isEssential(o.Ref) {
			_ = client.Delete(o.Ref, metav1.DeleteOptions{}) // what cannot be deleted stays, as it would
		}
	}
}

func (r *Runner) deployedByAnApp(s *state.Snapshot, o state.Object) bool {
	return slices.ContainsFunc(s.Desired(state.Key{Server: r.World.Home.Server, Ref: o.Ref}), func(d state.Desired) bool { return d.App.Role != state.Root })
}

// isRefusedOrDeferred reports whether some of a root's objects have not been applied. A person who gets an error
// from kubectl apply does not go on to delete what the file used to hold.
func (r *Runner) isRefusedOrDeferred(key string) bool {
	return slices.ContainsFunc(r.roots.all, func(root *appliedRoot) bool { return root.Key == key && len(root.problems) > 0 }) ||
		slices.ContainsFunc(r.roots.deferred, func(o rootObject) bool { return o.root.Key == key })
}
