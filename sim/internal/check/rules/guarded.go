package rules

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// guardedEdits finds the edits of templates that are skipped because the cluster is guessed to lack an API. With no
// base there are no edits, and the guess is only an assumption.
func guardedEdits(c *Change) (found []Found) {
	if c.BaseFiles == nil {
		return nil
	}
	for _, app := range c.Head.Apps {
		var earlier state.Guarded
		before := c.Base.App(app.Ref)
		if before != nil && before.Guarded != nil {
			earlier = *before.Guarded
		}
		edits := c.editsOf(app.Ref)
		if app.Guarded == nil || !before.Rendered() && !edits.reached() {
			continue
		}
		condition := fmt.Sprintf("if the cluster serves %s, which is not known", state.List(app.Guarded.APIs))
		add := func(p state.Problem) {
			p.Rule, p.Remedy = state.GuardedTemplate, state.GuardedRemedy
			found = append(found, Found{app, p})
		}
		if failed := app.Guarded.Error; failed != nil && (earlier.Error == nil || earlier.Error.Message != failed.Message) {
			add(state.Problem{Place: failed.Place, Cause: fmt.Sprintf("it cannot be rendered %s: %s", condition, failed.Message)})
		}
		for _, o := range app.Guarded.Objects {
			_, deployed := c.Head.Manifest(app.Ref, o.Ref)
			_, edited := edits.byRef[o.Ref]
			switch {
			case slices.ContainsFunc(earlier.Objects, o.Same):
			case !deployed:
				add(state.Problem{Object: o.Ref, Place: o.Place, Cause: fmt.Sprintf("%s is not judged: its template gives it only %s", state.ShortName(o.Ref), condition)})
			case !edited: // if it is, the edit most likely lies outside the part that is skipped
				add(state.Problem{Object: o.Ref, Place: o.Place, Cause: fmt.Sprintf("the edit of %s is not judged: it takes effect only %s", state.ShortName(o.Ref), condition)})
			}
		}
	}
	return found
}
