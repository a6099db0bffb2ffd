package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// orderProblems explains why an app would wait for its dependencies. The rehearsal has let it go ahead of them.
func (a *appDiagnosis) orderProblems() (problems []state.Problem) {
	cycle := a.cycleThrough(a.app.Ref)
	if cycle != nil {
		problems = append(problems, a.cycleProblem(cycle))
	}
	for _, dependency := range a.spec.dependencies() {
		if p := a.dependencyProblem(dependency); p.Rule != "" && !slices.Contains(cycle, dependency) {
			problems = append(problems, p)
		}
	}
	return problems
}

func (a *appDiagnosis) cycleProblem(cycle []apiserver.Ref) state.Problem {
	p := state.Problem{Rule: state.DependencyCycle, Field: "spec.dependsOn", Remedy: "take one of these out of dependsOn"}
	var links []string
	for i, ref := range cycle {
		next, verb := cycle[(i+1)%len(cycle)], "depends on"
		if !slices.Contains(a.Engine.spec(ref).dependencies(), next) {
			verb, p.Remedy = "waits for the health of", "take one of these out of dependsOn, or leave the health check out"
		}
		links = append(links, verb+" "+next.Name)
		// The finding points at the edit that closes the cycle, whichever of its apps has that.
		if app, before := a.Snapshot.App(ref), a.Base.App(ref); app != nil && (before == nil || !app.Manifest.Same(before.Manifest)) && p.Related.Kind == "" {
			p.Related = ref
		}
	}
	p.Cause = fmt.Sprintf("it is in a dependency cycle, so it waits for itself: %s %s", a.app.Ref.Name, strings.Join(links, ", which "))
	return p
}

// dependencyProblem returns the zero value if a dependency does not hold the app up.
func (a *appDiagnosis) dependencyProblem(ref apiserver.Ref) state.Problem {
	p := state.Problem{Rule: state.Wait, Subject: ref.String(), Field: "spec.dependsOn", Related: ref}
	dependency, lead := a.Snapshot.App(ref), "it waits for "+state.ShortName(ref)
	switch {
	case dependency == nil && a.mayExist(ref):
		a.assume("these dependencies, which are not in what could be rendered, exist and are ready", ref.String())
		return state.Problem{}
	case dependency == nil:
		p.Reason, p.Cause = state.ObjectNotFound, fmt.Sprintf("it waits for %s, which does not exist", ref)+a.namesakeOf(ref)
		p.Remedy = "correct the name or the namespace under dependsOn, or take the entry out"
	case a.isBehind(dependency):
		p.Cause, p.Remedy = lead+", which is suspended and so never gets to a new revision", "resume "+dependency.Name+", or take it out of dependsOn"
		if before := a.Base.App(ref); before == nil || specOf(ref, before.Manifest.Unstructured).Suspend {
			p.Inherited = true
		}
	case a.holdsUp(dependency):
		why := a.ExplainApp(dependency)
		p.Reason, p.Cause, p.Remedy = why.Reason, lead+why.Text, why.Remedy
		p.Inherited = a.Base == nil // the dependency's own problem fails the run
	default:
		return state.Problem{}
	}
	return p
}

// isBehind reports whether a dependency is suspended, although the app needs it to apply each revision of their source.
func (a *appDiagnosis) isBehind(dependency *state.App) bool {
	s := a.Engine.spec(dependency.Ref)
	return s.Suspend && isKustomization(dependency.Ref) && s.source() == a.spec.source()
}

// holdsUp reports whether an app would not be Ready in the real cluster. One that could not be judged is taken to be.
func (d *diagnoser) holdsUp(app *state.App) bool {
	if verdict := d.Verdict(app); verdict == report.Converges || verdict == report.Unknown {
		return false
	}
	wentAhead := slices.ContainsFunc(app.Problems, func(p state.Problem) bool { return p.Field == "spec.dependsOn" })
	return wentAhead || !d.progress.of(app.Ref).isReady()
}
