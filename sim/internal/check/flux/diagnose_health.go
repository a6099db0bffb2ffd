package flux

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/workloads/rollout"
)

// unhealthyWorkloads explains the app's workloads that do not become healthy. Without a health check or Helm's wait,
// Flux calls the app Ready all the same.
func (a *appDiagnosis) unhealthyWorkloads() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		if o.Pod == nil || o.Hook != "" || a.explained[o.Ref] {
			continue
		}
		switch health := a.workloadHealth(o.Ref); {
		case health.Status == flux.HealthFailed:
			problems = append(problems, a.explain(a.cluster, a.about(o.Ref, state.Unhealthy), state.ShortName(o.Ref)+" has failed", health.Message))
		case health.Status == flux.HealthInProgress && !a.app.Unfinished:
			problems = append(problems, a.explain(a.cluster, a.about(o.Ref, state.Wait), state.ShortName(o.Ref)+" never finishes rolling out", health.Message))
		}
	}
	return problems
}

// workloadHealth judges a Rollout by its phase, because Flux cannot read its status.
func (a *appDiagnosis) workloadHealth(ref apiserver.Ref) flux.Health {
	live, isCustom := a.cluster.API.Get(ref).(*unstructured.Unstructured)
	if !isCustom || ref.GroupKind() != rollout.Kind {
		return a.health(ref)
	}
	r, _ := rollout.Parse(live) // the status reports a malformed spec
	statuses := map[rollout.Phase]flux.HealthStatus{rollout.Degraded: flux.HealthFailed, rollout.Progressing: flux.HealthInProgress}
	return flux.Health{Ref: ref, Status: cmp.Or(statuses[r.Status.Phase], flux.HealthCurrent), Message: r.Status.Message}
}

func (a *appDiagnosis) health(ref apiserver.Ref) flux.Health {
	if isKustomization(a.app.Ref) {
		return a.controllers().Kustomizations().Health(a.app.Ref, ref)
	}
	return a.controllers().Health(a.cluster.API, ref)
}

// explain completes a problem with an object that is unhealthy or is waited for. The cause begins with lead, and ends
// with Flux's own message if nothing better is known.
func (a *appDiagnosis) explain(cluster diagnose.Cluster, p state.Problem, lead, message string) state.Problem {
	var why diagnose.Explanation
	if live := cluster.Objects.Get(p.Object); live != nil {
		why = cluster.Explain(a.app, live, nothingPending)
	}
	if why.Text == "" && message != "" {
		why.Text = ": " + tidy(message)
	} else if unreadable := a.health(p.Object).Error; why.Text == "" && unreadable != "" {
		why.Text, why.Remedy = ", whose status Flux cannot read: "+tidy(unreadable), "say when its kind is ready under healthCheckExprs, or do not wait for it"
	}
	p = why.Complete(p, lead)
	p.Events = a.events(p.Object, why.Witness)
	return a.unknownIfGuessed(p, !why.Unknown && quotesMadeUp(why.Text))
}

// failedHealthChecks explains the objects that a Kustomization checks, and that are not healthy.
func (a *appDiagnosis) failedHealthChecks() (problems []state.Problem) {
	for _, ref := range a.spec.healthChecks(a.app.Objects) {
		health := a.health(ref)
		if child := a.Snapshot.App(ref); child != nil && a.app.Server == a.world.Home.Server {
			problems = append(problems, a.unreadyChild(child)...)
		} else if _, isOwn := a.app.Find(ref); health.Status != flux.HealthCurrent && !a.explained[ref] && (health.Status != flux.HealthNotFound || !isOwn) {
			problems = append(problems, a.failedHealthCheck(ref, health)...)
		}
	}
	return problems
}

func (a *appDiagnosis) unreadyChild(child *state.App) []state.Problem {
	if slices.Contains(a.cycleThrough(a.app.Ref), child.Ref) || !a.holdsUp(child) {
		a.excused = a.excused || !a.Engine.progress.of(child.Ref).isReady()
		return nil
	}
	p := a.ExplainApp(child).Complete(a.about(child.Ref, state.Wait), "its health check waits for "+state.ShortName(child.Ref))
	p.Inherited = a.Base == nil // the child's own problem fails the run
	return []state.Problem{p}
}

func (a *appDiagnosis) failedHealthCheck(ref apiserver.Ref, health flux.Health) []state.Problem {
	p, lead := a.about(ref, state.Wait), "its health check waits for "+state.ShortName(ref)
	if health.Status == flux.HealthFailed {
		p.Rule, lead = state.Unhealthy, "its health check fails at "+state.ShortName(ref)
	}
	stage, ofUnrendered := a.waits.ofUnrendered[ref]
	switch {
	case isSource(ref) && a.isUnavailable(ref), lacksOperator(a.cluster.API.Get(ref)), ofUnrendered && (stage != assume.Change || health.Status != flux.HealthNotFound):
		return nil
	case ofUnrendered:
		p.Rule, p.Cause = state.MissingInput, fmt.Sprintf("its health check now waits for %s, which only an app that cannot be rendered could create", ref)
		p.Remedy = "check the name; if it is right, list the finding under accept in .gitopsim.yaml"
	case health.Status == flux.HealthNotFound:
		p.Reason, p.Field, p.Cause = state.ObjectNotFound, "spec.healthChecks", fmt.Sprintf("its health check waits for %s, which does not exist", ref)
		p.Remedy = "correct the name, kind or namespace under healthChecks"
		p = a.unknownIfGuessed(p, quotesMadeUp(ref.String()))
	case isSource(ref):
		p.Cause, p.Remedy = lead+": "+tidy(conditionOf(a.live(ref), meta.ReadyCondition).message), "correct the source"
	default:
		p = a.explain(a.cluster, p, lead, health.Message)
	}
	return []state.Problem{p}
}
