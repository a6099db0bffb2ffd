package rules

import (
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// Change is what the rehearsal of one environment showed.
type Change struct {
	// Base is nil if there is no base, or if the change adds the environment.
	Base, Head *state.Snapshot
	Writes     *state.Writes

	// BaseFiles is nil if there is no base.
	BaseFiles, HeadFiles *checkout.Revision
	// Files has the paths that differ between the two.
	Files []string
	// Unread has the manifests among them that no app of any environment reads.
	Unread []string

	Config config.Config
	// Lacks reports whether the facts of a cluster say that it does not have an object.
	Lacks func(state.Key) bool
	// FailOnUnknown makes a failure of whatever could not be judged.
	FailOnUnknown bool
	// Masker hides the values of Secrets in diffs.
	Masker *secrets.Masker

	// problems has what the rules have found, by app. The engine's own problems are in the apps.
	problems map[apiserver.Ref][]state.Problem
	edits    map[apiserver.Ref]*appEdits
	edited   map[string][]editedLine
}

// edit is one object that differs between the base and the change. Either side may be empty.
type edit struct {
	before, after state.Object
}

// appEdits is what the change does to one app in git.
type appEdits struct {
	added bool
	// specEdited is also true for an app that cannot be rendered, and that is deleted and created again.
	specEdited bool
	objects    []edit
	byRef      map[apiserver.Ref]edit
	// files has the changed files that the app reads, or would have.
	files []string
	// inputs has the edited objects among the app's inputs, as the change has them or else as the base did.
	inputs []state.Desired
	// known is true if the app's objects are known on both sides, so that objects is complete.
	known bool
}

// reached reports whether the change can make any difference to the app.
func (e *appEdits) reached() bool {
	return e.added || e.specEdited || len(e.objects) > 0 || !e.known && len(e.files)+len(e.inputs) > 0
}

func (c *Change) editsOf(ref apiserver.Ref) *appEdits {
	if known := c.edits[ref]; known != nil {
		return known
	}
	before, after := c.Base.App(ref), c.Head.App(ref)
	e := &appEdits{added: before == nil, byRef: map[apiserver.Ref]edit{}, known: (before == nil || before.Rendered()) && (after == nil || after.Rendered())}
	c.edits[ref] = e
	if before != nil && after != nil && after.Manifest.Unstructured != nil {
		e.specEdited = !after.Manifest.Same(before.Manifest) || deletesUnknownObjects(before) && c.wasDeleted(before)
	}
	for _, file := range c.Files {
		if before.ReadsFile(file) || after.ReadsFile(file) || after != nil && after.MayReadAnyManifest && slices.Contains(c.Unread, file) {
			e.files = append(e.files, file)
		}
	}
	if after == nil || after.Rendered() { // otherwise nothing of it is synced or pruned
		c.compareObjects(e, ref)
	}
	if after != nil {
		c.compareInputs(e, after)
	}
	return e
}

// compareInputs finds the app's edited inputs. If they can have changed the app, it counts their files as the app's.
func (c *Change) compareInputs(e *appEdits, app *state.App) {
	last := func(all []state.Desired) state.Desired { return append([]state.Desired{{}}, all...)[len(all)] }
	for _, key := range app.Inputs {
		before, after := last(c.Base.Desired(key)), last(c.Head.Desired(key))
		input := after
		if after.App == nil {
			input = before
		}
		if input.App == nil || after.Same(before.Object) {
			continue
		}
		isBlamed := slices.ContainsFunc(app.Problems, func(p state.Problem) bool { return p.Related == key.Ref })
		if e.inputs = append(e.inputs, input); e.known && len(e.objects) == 0 && !isBlamed {
			continue
		}
		for _, file := range c.Files {
			if !slices.Contains(e.files, file) && (file == input.File || input.App.ReadsFile(file) && !c.holdsObjectsOf(input.App, file)) {
				e.files = append(e.files, file)
			}
		}
	}
}

func (c *Change) compareObjects(e *appEdits, ref apiserver.Ref) {
	before, after := c.Base.App(ref), c.Head.App(ref)
	for _, app := range []*state.App{after, before} {
		for i := 0; app != nil && i < len(app.Objects); i++ {
			object := app.Objects[i].Ref
			var change edit
			change.before, _ = c.Base.Manifest(ref, object)
			change.after, _ = c.Head.Manifest(ref, object)
			moved := before != nil && after != nil && before.Server != after.Server
			if _, seen := e.byRef[object]; !seen && (moved || !change.after.Same(change.before)) {
				e.objects, e.byRef[object] = append(e.objects, change), change
			}
		}
	}
}

// apps returns the apps at the end of the change, and then those that it removes.
func (c *Change) apps() []*state.App {
	apps := slices.Clone(c.Head.Apps)
	for i := 0; c.Base != nil && i < len(c.Base.Apps); i++ {
		if c.isRemoved(c.Base.Apps[i]) {
			apps = append(apps, c.Base.Apps[i])
		}
	}
	return apps
}

func (c *Change) isRemoved(app *state.App) bool { return c.Head.App(app.Ref) == nil }

// problemsOf returns all that is known to be wrong with an app at the end of the change.
func (c *Change) problemsOf(app *state.App) []state.Problem {
	if current := c.Head.App(app.Ref); current != nil {
		return slices.Concat(current.Problems, c.problems[app.Ref])
	}
	return c.problems[app.Ref]
}

// isNew reports whether the change brings a problem about.
func (c *Change) isNew(app *state.App, p state.Problem) bool {
	before := c.Base.App(app.Ref)
	// The base had the problem in git, but it is a resume that applies it. What another app causes stays inherited.
	if isFailure(p) && (!p.Inherited || p.Policies != nil) && c.isResumed(app) {
		return true
	}
	if p.Inherited || before == nil {
		return !p.Inherited
	}
	// Mending one render error can uncover the next, in a file that the change leaves alone.
	if p.Rule == state.Render && before.Error != nil && before.Error.Reason == p.Reason && !slices.Contains(c.Files, p.Subject) {
		return false
	}
	return !slices.ContainsFunc(before.Problems, p.Same)
}

// isResumed reports whether the change resumes an app, or an app above it that applies its manifest.
func (c *Change) isResumed(app *state.App) bool {
	for app = c.Head.App(app.Ref); app != nil && !app.Suspended; app = app.Parent {
		if before := c.Base.App(app.Ref); before != nil && before.Suspended {
			return true
		}
	}
	return false
}

// pendingPrunes returns the objects that have left git, and that a sync which has not finished would delete.
func (c *Change) pendingPrunes() (pending []state.Desired) {
	for _, app := range c.Head.Apps {
		if c.Base.App(app.Ref) == nil {
			continue
		}
		for _, change := range c.editsOf(app.Ref).objects {
			key := state.Key{Server: app.Server, Ref: change.before.Ref}
			if change.after.Unstructured == nil && app.WouldPrune(change.before) && c.Head.Desired(key) == nil && !c.Writes.At(key).Deleted {
				pending = append(pending, state.Desired{Object: change.before, App: app})
			}
		}
	}
	return pending
}
