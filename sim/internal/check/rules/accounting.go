package rules

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// notJudged finds the edits about which no other rule says anything new, although they were not judged.
func notJudged(c *Change) (found []Found) {
	for _, app := range c.Head.Apps {
		edits, problems := c.editsOf(app.Ref), c.problemsOf(app)
		add := func(p state.Problem) {
			p.Rule = state.NotJudged
			found = append(found, Found{app, p})
		}
		if !app.Compared {
			explained := slices.ContainsFunc(problems, func(p state.Problem) bool {
				return c.leavesUnjudged(app, p) || isFailure(p) && (c.isNew(app, p) || c.Base == nil || app.Absent && edits.added)
			})
			if edits.reached() && !explained {
				add(state.Problem{Cause: "the change to it cannot be judged, because of a problem that it has already", Remedy: "fix that problem in the same change, or first"})
			}
			continue
		}
		for _, change := range edits.objects {
			if why := c.whyUnanswered(app, change.after, problems); why != "" {
				add(state.Problem{Object: change.after.Ref, Place: change.after.Place, Cause: fmt.Sprintf("%s is not judged: %s", state.ShortName(change.after.Ref), why)})
			}
		}
		for _, input := range c.unappliedInputs(app) {
			add(state.Problem{
				Subject: input.Ref.String(), Place: input.Place, Remedy: "see the finding of " + input.App.Name,
				Cause: fmt.Sprintf("the edit of %s is not judged for it, because %s does not apply that", state.ShortName(input.Ref), input.App.Name),
			})
		}
		for _, o := range c.editedButHidden(app) {
			add(state.Problem{
				Object: o.Ref, Subject: o.File, Place: o.Place, Remedy: "keep only one of them",
				Cause: state.ShortName(o.Ref) + " is not judged as it is here: the app has it twice, and applies only the other",
			})
		}
	}
	return append(found, c.unknownDeletions()...)
}

// unappliedInputs returns the edited inputs of an app that never reach the cluster, so that the app has the old ones.
func (c *Change) unappliedInputs(app *state.App) []state.Desired {
	return slices.DeleteFunc(slices.Clone(c.editsOf(app.Ref).inputs), func(input state.Desired) bool {
		written := c.Writes.Of(input.App.Server, input.Object)
		return c.Base == nil || !input.App.Unfinished || written.Created || written.Updated
	})
}

// unknownDeletions finds the apps that the change deletes with their objects, although those are not known. An app
// that is then created again counts, and so does one that a waiting sync will prune.
func (c *Change) unknownDeletions() (found []Found) {
	pending := c.pendingPrunes()
	for _, app := range c.apps() {
		before := c.Base.App(app.Ref)
		if !deletesUnknownObjects(before) {
			continue
		}
		p := state.Problem{
			Rule: state.NotJudged, Remedy: before.Error.Remedy,
			Cause: "the change deletes it with its objects, which may hold data and are not known: " + before.Error.Message,
		}
		switch {
		case c.isRemoved(app), slices.ContainsFunc(pending, func(d state.Desired) bool { return d.Ref == app.Ref }):
		case c.wasDeleted(before):
			p.Cause = "the change deletes it with its objects and creates it again; they may hold data, and are not known: " + before.Error.Message
			if ancestor := c.deletedAncestor(state.Key{Server: before.Parent.Server, Ref: app.Ref}); ancestor != nil {
				p.Remedy = fmt.Sprintf("keep the name of %s %s; or, in an earlier change, %s", ancestor.Ref.Kind, ancestor.Name, ancestor.Wording.KeepOnDeletion)
			}
		default:
			continue
		}
		found = append(found, Found{app, p})
	}
	return found
}

// deletesUnknownObjects reports whether the deletion of an app would take objects with it that are not known.
func deletesUnknownObjects(app *state.App) bool {
	return app != nil && app.Cascades && app.Error != nil && app.Error.Missing
}

// wasDeleted reports whether the change deletes an app of the base, even if it then creates the app again.
func (c *Change) wasDeleted(app *state.App) bool {
	return app.Parent != nil && c.Writes.At(state.Key{Server: app.Parent.Server, Ref: app.Ref}).Deleted
}

// whyUnanswered says why the API server's view of an edited object is not known, or returns "".
func (c *Change) whyUnanswered(app *state.App, o state.Object, problems []state.Problem) string {
	if o.Unstructured == nil {
		return ""
	}
	// Validation lists every field at fault. Any other refusal ends the request at the first thing that is wrong.
	if slices.ContainsFunc(problems, func(p state.Problem) bool {
		return p.Object == o.Ref && verdictOf(p) == report.Refused && !c.isNew(app, p) && p.Reason != state.InvalidField && p.Reason != state.ImmutableField
	}) {
		return "it is refused as it was before the change, which may hide a new problem"
	}
	return app.Unanswered[o.Ref]
}

// editedButHidden returns the manifests that the change edits, and that a later one of the same name replaces.
func (c *Change) editedButHidden(app *state.App) (hidden []state.Object) {
	if c.Base == nil || len(c.editsOf(app.Ref).files) == 0 {
		return nil
	}
	for _, o := range app.Objects {
		last, _ := c.Head.Manifest(app.Ref, o.Ref)
		if last.Unstructured == o.Unstructured || last.Same(o) || c.Head.App(o.Ref) != nil { // the rule same-name covers apps
			continue
		}
		if !slices.ContainsFunc(c.Base.Desired(state.Key{Server: app.Server, Ref: o.Ref}), func(old state.Desired) bool { return old.Same(o) }) {
			hidden = append(hidden, o)
		}
	}
	return hidden
}

// leavesUnjudged reports whether a problem is a gap in what is known about the change.
func (c *Change) leavesUnjudged(app *state.App, p state.Problem) bool {
	if verdictOf(p) != report.Unknown {
		return false
	}
	edits := c.editsOf(app.Ref)
	if p.Object.Kind == "" {
		return c.isNew(app, p) || edits.reached() || len(edits.files) > 0 && app.Role == state.Generator
	}
	_, edited := edits.byRef[p.Object]
	return c.isNew(app, p) || edited
}

// appsOf returns the apps that a changed file reaches: those that read it, and those whose manifest it changes.
func (c *Change) appsOf(file string) (reached []*state.App) {
	isReached := map[*state.App]bool{}
	for _, app := range c.apps() {
		edits := c.editsOf(app.Ref)
		direct := slices.Contains(edits.files, file)
		// A parent reads many files. If a child's own file has changed, the others are taken not to have changed it.
		inherited := app.Parent != nil && (edits.added || edits.specEdited || c.isRemoved(app)) &&
			(isReached[app.Parent] || isReached[c.Head.App(app.Parent.Ref)]) &&
			(app.Manifest.File == file || !slices.Contains(c.Files, app.Manifest.File))
		if direct || inherited {
			isReached[app], reached = true, append(reached, app)
		}
	}
	return reached
}

// account says which apps a changed file reaches, and whether all of its changed objects were judged. It leaves
// out the apps for which selected is false.
func (c *Change) account(file string, selected func(*state.App) bool) report.File {
	account := report.File{Path: file, Checked: true}
	var others []string
	for _, app := range slices.DeleteFunc(c.appsOf(file), func(app *state.App) bool { return !selected(app) }) {
		if app.Role == state.Deployer {
			account.Apps = append(account.Apps, app.Name)
		} else {
			others = append(others, app.Name)
		}
		for _, p := range c.problemsOf(app) {
			inAnotherFile := p.Object.Kind != "" && p.File != file && slices.Contains(c.Files, p.File) && c.holdsObjectsOf(app, file)
			account.Checked = account.Checked && (!c.leavesUnjudged(app, p) || inAnotherFile)
		}
	}
	if len(account.Apps) == 0 {
		account.Apps = others
	}
	account.Checked = account.Checked && len(account.Apps) > 0
	return account
}

// holdsObjectsOf reports whether a file holds some of an app's objects. A values file or a patch holds none, and may
// affect any.
func (c *Change) holdsObjectsOf(app *state.App, file string) bool {
	return slices.ContainsFunc(app.Objects, func(o state.Object) bool { return o.File == file })
}
