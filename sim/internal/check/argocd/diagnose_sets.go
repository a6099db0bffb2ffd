package argocd

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// setProblems explains an ApplicationSet.
func (d *diagnoser) setProblems(app *state.App) []state.Problem {
	set, err := api.Decode[api.ApplicationSet](d.home().Get(app.Ref))
	if err != nil {
		return []state.Problem{{Rule: state.GeneratorFails, Cause: err.Error()}}
	}
	failure := slices.IndexFunc(set.Status.Conditions, func(c api.SetCondition) bool { return c.Type == api.ErrorOccurred && c.Status == "True" })
	switch {
	case app.Deleting:
		return []state.Problem{{Rule: state.Stuck, Cause: "its deletion never ends"}}
	case app.Error != nil && app.Error.Missing:
		return []state.Problem{app.Error.Problem(report.Place{})}
	case app.Error != nil && d.render(app.Ref).panics:
		return []state.Problem{{Rule: state.GeneratorFails, Field: "spec.generators", Cause: app.Error.Message}}
	case failure >= 0:
		p := state.Problem{Rule: state.GeneratorFails, Cause: tidy(set.Status.Conditions[failure].Message), Remedy: "correct the generator or the template"}
		if app.Error == nil { // it generates Applications, and refuses one of them
			p.Subject, p.Remedy = p.Cause, d.remedyForSpec(app)
		}
		return []state.Problem{p}
	case len(set.Status.Conditions) == 0:
		return []state.Problem{{Rule: state.Ignored, Cause: d.noticeAbout(app.Ref)}}
	}
	app.Compared = true
	return append(d.outputProblems(app, set), d.ignoredRollingSync(set)...)
}

// ignoredRollingSync warns of a RollingSync while progressive syncs are off, which is Argo CD's default.
func (d *diagnoser) ignoredRollingSync(set *api.ApplicationSet) []state.Problem {
	if strategy := set.Spec.Strategy; strategy == nil || strategy.Type != "RollingSync" || d.reconciler().ProgressiveSyncs() {
		return nil
	}
	return []state.Problem{{
		Rule: state.RollingSyncOff, Field: "spec.strategy",
		Cause:  "its RollingSync is ignored, because nothing in git turns progressive syncs on; its apps sync in no order, as their own sync policy says",
		Remedy: `set applicationsetcontroller.enable.progressive.syncs: "true" in ` + paramsName + ", and keep that ConfigMap in git",
	}}
}

// outputProblems reports a set, or one of its generators, that gives no Application.
func (d *diagnoser) outputProblems(app *state.App, set *api.ApplicationSet) []state.Problem {
	if emptied := d.emptiedGenerators(app, set); len(emptied) > 0 {
		return emptied
	}
	if before := d.Base.App(app.Ref); len(app.Objects) > 0 || before != nil && len(before.Objects) > 0 {
		return nil
	}
	return []state.Problem{{
		Rule: state.GeneratesNothing, Verdict: report.Unknown, Cause: "it generates no Application, so nothing of it is checked",
		Remedy: "check its generators; if they select clusters that are registered outside git, list those under clusters in .gitopsim.yaml",
	}}
}

// emptiedGenerators finds the generators that the change empties although what they generated from is still
// there. The base's generator is run against the changed repository to tell.
func (d *diagnoser) emptiedGenerators(app *state.App, set *api.ApplicationSet) (problems []state.Problem) {
	if d.Base.App(app.Ref) == nil {
		return nil
	}
	old, err := api.Decode[api.ApplicationSet](d.Base.Live(state.Key{Server: api.InClusterServer, Ref: app.Ref}))
	if err != nil || reflect.DeepEqual(old.Spec.Generators, set.Spec.Generators) {
		return nil
	}
	for i := range set.Spec.Generators {
		current, earlier := set.Spec.Generators[i:i+1], old.Spec.Generators
		if len(earlier) == len(set.Spec.Generators) {
			earlier = earlier[i : i+1]
		}
		if len(d.generatedBy(set, current)) > 0 || listsNothing(current) {
			continue
		}
		lost := slices.DeleteFunc(d.generatedBy(old, earlier), func(name string) bool {
			return slices.ContainsFunc(app.Objects, func(o state.Object) bool { return o.Ref.Name == name })
		})
		if len(lost) > 0 {
			problems = append(problems, state.Problem{
				Rule: state.GeneratesNothing, Subject: fmt.Sprint(i), Field: "spec.generators",
				Cause:  fmt.Sprintf("generator %d no longer matches anything, although what gave %s is still there", i+1, state.List(lost)),
				Remedy: "correct the generator; to retire those apps, delete what they are generated from, or the generator itself",
			})
		}
	}
	return problems
}

// generatedBy names the Applications that a set would give now if it had only some generators.
func (d *diagnoser) generatedBy(set *api.ApplicationSet, generators []api.Generator) (names []string) {
	only := *set
	only.Spec.Generators = generators
	apps, _ := d.reconciler().Generate(&only) // a generator that fails gives none
	for _, app := range apps {
		names = append(names, app.Name)
	}
	return names
}

// listsNothing reports whether some generators hold a list with no elements. Emptying a list is never a typo.
func listsNothing(generators []api.Generator) (empty bool) {
	var generic any
	if text, err := json.Marshal(generators); err != nil || json.Unmarshal(text, &generic) != nil {
		return false
	}
	walk(generic, func(fields map[string]any) {
		if list, isList := fields["list"].(map[string]any); isList {
			elements, _ := list["elements"].([]any)
			empty = empty || len(elements) == 0 && list["elementsYaml"] == nil
		}
	})
	return empty
}
