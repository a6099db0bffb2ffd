package run

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// handApplied is a manifest that belongs to no app and no root, and that was applied because an app needed it.
// A file of Namespaces is the usual example.
type handApplied struct {
	state.Object
	server string
	// edited is true if the present stage applied the manifest.
	edited   bool
	problems []state.Problem
}

// findByHand looks for an object's manifest in the files that belong to no app.
func (r *Runner) findByHand(ref apiserver.Ref, s *state.Snapshot) (state.Object, bool) {
	name := ref.Name
	if assume.Type(ref.Kind) == assume.CRD {
		name = schema.ParseGroupKind(ref.Name).Group
	}
	for _, file := range r.revision.Found.Layout.FilesThatDefine(ref.Kind, name) {
		if slices.ContainsFunc(s.Apps, func(app *state.App) bool { return belongsTo(app, file) }) {
			continue
		}
		objects := r.revision.ReadManifests(file)
		if i := slices.IndexFunc(objects, func(o state.Object) bool { return assume.Defines(o) == ref }); i >= 0 {
			return objects[i], true
		}
	}
	return state.Object{}, false
}

// belongsTo reports whether a file is an app's to deploy. If the app leaves it out, nobody applies it.
func belongsTo(app *state.App, file string) bool {
	return app.Role == state.Deployer && app.Rendered() && (app.ReadsFile(file) ||
		slices.ContainsFunc(app.Folders, func(folder string) bool { return folder != "." && discover.Within(file, folder) }))
}

// reapplyByHand applies again the manifests that the base got by hand, if the change edits them.
func (r *Runner) reapplyByHand() {
	for _, applied := range r.byHand {
		if applied.edited = false; !r.revision.Found.Layout.Files.Has(applied.File) {
			continue
		}
		for _, o := range r.revision.ReadManifests(applied.File) {
			if o.Ref != applied.Ref || o.Same(applied.Object) {
				continue
			}
			cluster := ClusterAt(r.World, applied.server)
			applied.Object, applied.edited = o, true
			if err := Apply(cluster, o.Placed()); err != nil {
				applied.problems = []state.Problem{refusedByKubectl(cluster, o, err)}
			}
		}
	}
}

// byHandRoots describes each file from which something was applied by hand as a root.
func (r *Runner) byHandRoots() (apps []*state.App) {
	for _, applied := range r.byHand {
		ref := state.RootRef(applied.File)
		ref.Namespace = applied.server // one file may be applied to several clusters
		i := slices.IndexFunc(apps, func(app *state.App) bool { return app.Ref == ref })
		if i < 0 {
			i, apps = len(apps), append(apps, &state.App{Ref: ref, Name: applied.File, Role: state.Root, Server: applied.server})
		}
		app := apps[i]
		app.Objects, app.Problems, app.Compared = append(app.Objects, applied.Object), append(app.Problems, applied.problems...), true
		if applied.edited && r.revision.Stage == assume.Change { // an edit of any other object in the file is not rehearsed
			app.Reads = func(file string) bool { return file == applied.File }
		}
	}
	return apps
}
