package diagnose

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Absence explains an app that its parent gives, and that is not in the cluster.
func (e *Evidence) Absence(app *state.App) state.Problem {
	parent := app.Parent
	p := state.Problem{
		Rule: state.NotCreated, Inherited: e.Base == nil || parent.Role == state.Root, // the parent's own problem fails the run
		Cause:  fmt.Sprintf("it is never created, because %s %s does not get that far", parent.Ref.Kind, parent.Name),
		Remedy: "see the finding of " + parent.Name,
	}
	if parent.Role == state.Root {
		p.Cause = "it is never created, because kubectl apply refuses it"
		if !slices.ContainsFunc(parent.Problems, func(refusal state.Problem) bool { return refusal.Object == app.Ref }) {
			p.Cause, p.Remedy, p.Inherited = "it is applied by hand, and is deleted during the rehearsal", "if it is meant to go, take it out of "+parent.Name, false
		}
	}
	if verdict := e.Verdict(parent); verdict == report.Converges || verdict == report.Unknown {
		p.Verdict = report.Unknown
	}
	return p
}

// ExplainApp says why another app, which is waited for, is not ready. The explanation is empty if that app converges.
func (e *Evidence) ExplainApp(other *state.App) Explanation {
	verdict := e.Verdict(other)
	if verdict == report.Converges {
		return Explanation{}
	}
	return Explanation{
		Text: fmt.Sprintf(", whose own verdict is %s", verdict), Remedy: "see the finding of " + other.Name,
		Reason: state.ChildInTrouble, Unknown: verdict == report.Unknown,
	}
}

// IsEditedAndUnsent reports whether the change adds or edits an app's object, and no sync has written it since.
func (e *Evidence) IsEditedAndUnsent(app *state.App, o state.Object) bool {
	before, _ := e.Base.Manifest(app.Ref, o.Ref)
	written := e.Writes.Of(app.Server, o)
	return e.Base != nil && !written.Created && !written.Updated && !o.Same(before)
}

// AddDryRuns adds to an app's diagnosis the answers to the dry run of the objects that no sync reached, and empties
// unsent. The answer is the zero Problem for an object that was accepted. If an object has no answer, neverSent says why.
func AddDryRuns(app *state.App, unsent map[apiserver.Ref]bool, answers map[apiserver.Ref]state.Problem, neverSent string) {
	app.Unanswered = map[apiserver.Ref]string{}
	for _, o := range app.Objects {
		if !unsent[o.Ref] {
			continue
		}
		delete(unsent, o.Ref)
		switch p, sent := answers[o.Ref]; {
		case !sent:
			app.Unanswered[o.Ref] = neverSent
		case p.Reason == state.ServerError:
			app.Unanswered[o.Ref] = "no sync reaches it, and its dry run fails: " + p.Cause
		case p.Rule != "":
			p.Cause += " (no sync reaches it; this is the answer to a dry run)"
			app.Problems = append(app.Problems, p)
		}
	}
}
