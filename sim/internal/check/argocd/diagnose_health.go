package argocd

import (
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// healthProblems explains the objects that are not healthy. If the sync has not finished, it leaves out those
// that are merely Progressing, since they may be waiting for what the sync did not apply.
func (a *appDiagnosis) healthProblems() (problems []state.Problem) {
	for _, r := range a.inspection.Resources {
		if r.Hook || r.Live == nil || a.explained[r.Ref] || r.Live.GetAnnotations()[api.AnnotationIgnoreHealthCheck] == "true" {
			continue
		}
		switch name, status := state.ShortName(r.Ref), r.Health.Status; {
		case status == api.Degraded || status == api.HealthUnknown:
			problems = append(problems, a.explain(a.about(r.Ref, state.Unhealthy), name+" is "+string(status), r.Ref))
		case status == api.Progressing && !a.app.Unfinished && a.progress.heals < healsInAFight:
			problems = append(problems, a.explain(a.about(r.Ref, state.Wait), "the app stays Progressing for "+name, r.Ref))
		case status == api.Suspended:
			p := a.about(r.Ref, state.Suspended)
			p.Cause = name + " is suspended, as git asks, so nothing of it rolls out and the app is Suspended"
			problems = append(problems, p)
		}
	}
	return problems
}

// explain completes a problem with an object that is unhealthy or is waited for. The cause begins with lead.
func (a *appDiagnosis) explain(p state.Problem, lead string, ref apiserver.Ref) state.Problem {
	var why diagnose.Explanation
	if child := a.Snapshot.App(ref); child != nil && a.app.Server == api.InClusterServer {
		why = a.explainChild(child)
	} else if live := a.cluster.API.Get(ref); live != nil {
		why = a.cluster.Explain(a.app, live, a.pending)
	}
	if r := a.resource(ref); why.Text == "" && r != nil && r.Health.Message != "" {
		why.Text = ": " + r.Health.Message
	}
	p = withExplanation(p, lead, why)
	p.Events = a.events(ref, why.Witness)
	return p
}

func withExplanation(p state.Problem, lead string, why diagnose.Explanation) state.Problem {
	p.Cause, p.Remedy, p.Reason, p.Subject, p.Related = lead+why.Text, why.Remedy, why.Reason, why.Subject, why.Related
	if why.Unknown {
		p.Rule = state.MissingInput
	}
	return p
}

func (a *appDiagnosis) explainChild(child *state.App) diagnose.Explanation {
	if child == a.app {
		return diagnose.Explanation{Text: ", which is this app itself", Remedy: "annotate it with " + api.AnnotationIgnoreHealthCheck + ", and give it the last wave"}
	}
	verdict := a.diagnose(child)
	if verdict == report.Converges {
		return diagnose.Explanation{}
	}
	return diagnose.Explanation{
		Text: fmt.Sprintf(", whose own verdict is %s", verdict), Remedy: "see the finding of " + child.Name,
		Reason: state.ChildInTrouble, Unknown: verdict == report.Unknown,
	}
}

// missingDependencies finds the workloads that look well only because their pods started before something
// went, or have yet to start.
func (a *appDiagnosis) missingDependencies() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		finished := a.cluster.API.Get(o.Ref) != nil && (o.Ref.Kind == "Job" || o.Ref.Kind == "Pod")
		if o.Pod == nil || o.Idle() || finished || o.Hook != "" && !a.app.Unfinished && !a.isEditedAndUnsent(o) {
			continue
		}
		missing := a.cluster.BrokenDependencies(a.app, o)
		if rules.VerdictOf(a.app.Problems) == report.Converges && o.Hook == "" && len(missing) == 0 {
			missing = append(missing, a.cluster.MissingDependency(a.app, o, a.pending)) // such as one that another app fails to deploy
		}
		for _, why := range missing {
			p := withExplanation(state.Problem{Rule: state.MissingDependency, Object: o.Ref, Place: o.Place}, state.ShortName(o.Ref)+" cannot start its next pod", why)
			if why.Text != "" && !slices.ContainsFunc(slices.Concat(a.app.Problems, problems), p.Same) {
				p.Events = a.events(why.Related)
				problems = append(problems, p)
			}
		}
	}
	return problems
}

// isEditedAndUnsent reports whether the change adds or edits an object, and no sync has written it since.
func (a *appDiagnosis) isEditedAndUnsent(o state.Object) bool {
	before, _ := a.Base.Manifest(a.app.Ref, o.Ref)
	written := a.Writes.Of(a.app.Server, o)
	return a.Base != nil && !written.Created && !written.Updated && !o.Same(before)
}
