package rules

import (
	"cmp"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// phases has Argo CD's phases and Helm's hooks, in order.
var phases = []string{
	"PreSync", "pre-install", "pre-upgrade", "Sync", "PostSync", "post-install", "post-upgrade", "test",
	"SyncFail", "pre-rollback", "post-rollback", "PreDelete", "pre-delete", "PostDelete", "post-delete",
}

// describePlan fills in what the change does to an app's objects: its plan, restarts and dips.
func (c *Change) describePlan(app *state.App, entry *report.App) {
	edits, converges := c.editsOf(app.Ref), entry.Verdict == report.Converges
	synced := false
	var hooks []report.Step
	for _, o := range c.objectsOf(app) {
		change, edited := edits.byRef[o.Ref]
		write, inGit := c.Writes.Of(app.Server, o), !c.isRemoved(app) && (!edited || change.after.Unstructured != nil)
		step := report.Step{Phase: cmp.Or(o.Hook, "Sync"), Wave: o.Wave, Object: o.Ref.String()}
		if edited && c.BaseFiles != nil {
			step.Diff = diff(change.before, change.after, c.Masker)
		}
		if dip := write.Availability; dip != nil && inGit {
			if write.Restarted || write.Created && write.Deleted {
				entry.Restarts = append(entry.Restarts, o.Ref.String())
			}
			if dip.Lowest < dip.Before {
				entry.Dips = append(entry.Dips, *dip)
			}
		}
		if o.Hook != "" && inGit {
			if step.Action = report.RunHook; !write.Created {
				step.Action = report.NotApplied
			}
			hooks = append(hooks, step)
			continue
		}
		step.Action = actionOf(write, step.Diff != "", inGit, app.Parent != nil && c.Writes.At(state.Key{Server: app.Parent.Server, Ref: app.Ref}).Deleted)
		if step.Action == report.NotApplied && converges && !app.Unfinished {
			step.Note = app.Wording.Engine + " sees no difference to sync"
		}
		if step.Action != "" {
			entry.Plan, synced = append(entry.Plan, step), true
		}
	}
	for _, step := range hooks {
		if step.Action == report.NotApplied && converges && !synced {
			step.Note = "an edit of hooks alone starts no sync"
		}
		if step.Action == report.RunHook && synced || step.Diff != "" {
			entry.Plan = append(entry.Plan, step)
		}
	}
	slices.SortStableFunc(entry.Plan, func(a, b report.Step) int {
		return cmp.Or(cmp.Compare(slices.Index(phases, a.Phase), slices.Index(phases, b.Phase)), cmp.Compare(a.Wave, b.Wave))
	})
}

// objectsOf returns an app's objects, each name once, and then those that the change removes from it.
func (c *Change) objectsOf(app *state.App) (objects []state.Object) {
	for _, o := range app.Objects {
		if last, _ := c.Head.Manifest(app.Ref, o.Ref); !c.isRemoved(app) && last.Unstructured == o.Unstructured {
			objects = append(objects, o)
		}
	}
	for _, change := range c.editsOf(app.Ref).objects {
		if change.after.Unstructured == nil {
			objects = append(objects, change.before)
		}
	}
	return objects
}

// actionOf names what happened to an object. Writes that a fight or a TTL causes get no step, since the change
// neither edits the object nor deletes its app.
func actionOf(write state.Write, edited, inGit, appDeleted bool) report.Action {
	switch {
	case write.Deleted && write.Created && (edited || appDeleted):
		return report.Replace
	case write.Deleted && !write.Created && edited:
		return report.Prune
	case write.Created && (edited || !write.Deleted):
		return report.Create
	case !edited:
		return ""
	case !inGit:
		return report.NotPruned
	case write.Updated:
		return report.Update
	}
	return report.NotApplied
}
