package argocd

import (
	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// healthProblems explains the objects that are not healthy. If the sync has not finished, it leaves out those
// that are merely Progressing, since they may be waiting for what the sync did not apply.
func (a *appDiagnosis) healthProblems() (problems []state.Problem) {
	for _, r := range a.inspection.Resources {
		if r.Hook || r.Stored == nil || a.explained[r.Ref] || r.Stored.GetAnnotations()[api.AnnotationIgnoreHealthCheck] == "true" {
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
	p = why.Complete(p, lead)
	p.Events = a.events(ref, why.Witness)
	return p
}

func (a *appDiagnosis) explainChild(child *state.App) diagnose.Explanation {
	if child == a.app {
		return diagnose.Explanation{Text: ", which is this app itself", Remedy: "annotate it with " + api.AnnotationIgnoreHealthCheck + ", and give it the last wave"}
	}
	return a.ExplainApp(child)
}
