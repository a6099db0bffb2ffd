package run

import (
	"context"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// rehearseStranded applies by hand the apps that a parent in trouble never creates or updates, and rehearses
// them. Otherwise one problem near the root would hide all that is below it.
func (r *Runner) rehearseStranded(ctx context.Context, unaided *state.Snapshot) (*state.Snapshot, error) {
	result, tried := unaided, map[apiserver.Ref]bool{}
	for {
		applied := false
		err := r.World.Do(func() error {
			for _, app := range result.Apps {
				if tried[app.Ref] || !r.isStranded(app) {
					continue
				}
				if tried[app.Ref] = true; Apply(r.World.Home, app.Manifest.Placed()) == nil { // the parent reports a refusal
					applied, r.stranded[r.revision.Stage] = true, append(r.stranded[r.revision.Stage], app.Name)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if !applied {
			break
		}
		if result, err = r.converge(ctx); err != nil {
			return nil, err
		}
	}
	if result != unaided {
		for _, app := range result.Apps {
			r.reconcileDiagnoses(app, unaided.App(app.Ref), tried)
		}
	}
	return result, nil
}

func (r *Runner) isStranded(app *state.App) bool {
	parent := app.Parent
	if parent == nil || parent.Role != state.Deployer || parent.Deleting || app.Manifest.Hook != "" {
		return false
	}
	if app.Absent || r.Base == nil {
		return app.Absent
	}
	before, _ := r.Base.Manifest(parent.Ref, app.Ref)
	written := r.Writes.Of(parent.Server, app.Manifest)
	return (parent.Unfinished || !parent.Compared) && !app.Manifest.Same(before) && !written.Updated && !written.Created
}

// reconcileDiagnoses joins an app's diagnosis with the one that it had before any app was applied by hand.
func (r *Runner) reconcileDiagnoses(app, unaided *state.App, applied map[apiserver.Ref]bool) {
	isBase, helped := r.revision.Stage == assume.Base, false
	for ancestor := app; ancestor != nil; ancestor = ancestor.Parent {
		helped = helped || applied[ancestor.Ref]
	}
	switch {
	case unaided == nil || app.Absent:
	case !helped && isBase: // what the stranded apps do to the others is not the change's doing
		app.Problems = slices.Concat(unaided.Problems, app.Problems)
	case !helped:
		app.Problems = unaided.Problems
	case unaided.Absent && !isBase: // a running cluster has a base's app from before its parent broke
		absence := unaided.Problems[0]
		if slices.ContainsFunc(app.Problems, func(p state.Problem) bool { return !p.Warning }) {
			absence.Warning, absence.Remedy = true, ""
			absence.Cause += "; it was applied by hand to be rehearsed"
		} else {
			absence.Cause += "; applied by hand, it converges"
		}
		app.Problems = append(app.Problems, absence)
	}
}
