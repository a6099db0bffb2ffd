package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/effects"
	"github.com/gitopsim/gitopsim/sim/internal/check/judge"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
)

// report sets the end of a rehearsal against its base.
func (r *rehearsal) report() (*report.Report, error) {
	result := &report.Report{Passed: true, Seed: r.stage.World.Origin.Seed, Roots: []string{}, Apps: []report.App{}}
	for _, root := range r.head.survey.Roots {
		result.Roots = append(result.Roots, root.Path)
	}
	if r.base != nil {
		result.Base = r.base.files.Commit.String()
		r.addRemoved()
		r.addLosses()
		r.addNewAssumptions()
	}
	r.addEffects()
	selected := glob.MustCompile(cmp.Or(r.options.App, "*")) // Prepare has checked it
	for _, app := range r.after {
		// A root that cannot be read may hold any app.
		if selected.Match(app.Name) || app.Kind == "Root" && app.Verdict != report.Unknown {
			r.weigh(&app)
			result.Apps, result.Passed = append(result.Apps, app), result.Passed && !app.Fails()
		}
	}
	if len(result.Apps) == 0 && r.options.App != "" {
		return nil, fmt.Errorf("no app matches %q; leave --app out to see them all", r.options.App)
	}
	if len(result.Apps) == 0 {
		return nil, fmt.Errorf("there is nothing to check: %s gave no Application; name the roots with --root, and a chart by one of its values files", strings.Join(result.Roots, ", "))
	}
	slices.SortStableFunc(result.Apps, func(a, b report.App) int { return strings.Compare(a.Name, b.Name) })
	result.Assumptions = r.assumptions(result.Apps)
	r.redact(result)
	return result, nil
}

func find(apps []report.App, kind, name string) *report.App {
	if i := slices.IndexFunc(apps, func(a report.App) bool { return a.Kind == kind && a.Name == name }); i >= 0 {
		return &apps[i]
	}
	return nil
}

func (r *rehearsal) appFor(s *survey.Survey, ref apiserver.Ref) *report.App {
	return find(r.after, ref.Kind, judge.Name(s, ref))
}

// addRemoved lists the apps that the change deletes.
func (r *rehearsal) addRemoved() {
	home := r.stage.World.Home.API.At(r.stage.World.Store.Published())
	for _, app := range r.base.survey.Apps {
		if app.Application != nil && r.appFor(r.base.survey, app.Ref) == nil && home.Get(app.Ref) == nil {
			r.after = append(r.after, report.App{Name: judge.Name(r.base.survey, app.Ref), Kind: app.Ref.Kind, Removed: true})
		}
	}
}

func (r *rehearsal) addEffects() {
	describe := func(a *act, app *survey.App) {
		var before *survey.App
		if r.base != nil {
			before = r.base.survey.App(app.Ref)
		}
		after, entry := r.head.survey.App(app.Ref), r.appFor(a.survey, app.Ref)
		if entry != nil && app.Application != nil && (after == nil || after.Fault == nil) {
			r.effects.Describe(entry, a.setup.Server(app.Application), before, after, r.base != nil)
		}
	}
	for _, app := range r.head.survey.Apps {
		describe(r.head, app)
	}
	for i := 0; r.base != nil && i < len(r.base.survey.Apps); i++ {
		if app := r.base.survey.Apps[i]; r.head.survey.App(app.Ref) == nil {
			describe(r.base, app)
		}
	}
}

func (r *rehearsal) addLosses() {
	for _, loss := range r.effects.Losses {
		f := report.Finding{
			Rule: report.Deletion, Object: loss.Ref.String(), Cause: fmt.Sprintf("%s is deleted, and whatever it holds", loss.Ref),
			Remedy: "to keep it, annotate it with argocd.argoproj.io/sync-options: Prune=false,Delete=false in an earlier change; " +
				"if it is meant to go, list the finding under accept in .gitopsim.yaml",
		}
		owner, manifest := r.ownerOf(loss)
		if f.Place = manifest.Place; manifest.Unstructured != nil {
			if _, hooks := reconciler.WaveAndHooks(manifest.Unstructured); len(hooks) > 0 && loss.Ref.Kind != "Namespace" {
				f.Cause += ": it is a hook, and is made anew at each sync"
			}
		} else if loss.Actor != "argocd-controller" {
			f.Cause = fmt.Sprintf("%s is deleted by the %s, and whatever it holds", loss.Ref, loss.Actor)
		}
		var entry *report.App
		if owner != nil {
			entry = r.appFor(r.base.survey, owner.Ref)
		}
		if name := cmp.Or(manifest.Root, "."); entry == nil {
			if find(r.after, "Root", name) == nil {
				r.after = append(r.after, report.App{Name: name, Kind: "Root"})
			}
			entry = find(r.after, "Root", name)
		}
		entry.Findings = append(entry.Findings, f)
	}
}

// ownerOf returns the app that deployed what was lost, or else one that deployed to its namespace. Either result may be empty.
func (r *rehearsal) ownerOf(loss effects.Loss) (neighbour *survey.App, _ survey.Object) {
	for _, app := range r.base.survey.Apps {
		if app.Application == nil || r.base.setup.Server(app.Application) != loss.Server {
			continue
		}
		if manifest, ok := app.Find(loss.Ref); ok {
			return app, manifest
		}
		if neighbour == nil && app.Application.Spec.Destination.Namespace == cmp.Or(loss.Ref.Namespace, loss.Ref.Name) {
			neighbour = app
		}
	}
	for _, o := range r.base.survey.Applied {
		if o.Ref == loss.Ref && loss.Server == api.InClusterServer {
			return nil, o
		}
	}
	return neighbour, survey.Object{}
}

// addNewAssumptions warns each app of what only the change relies on, which the base gives no reason to believe in.
func (r *rehearsal) addNewAssumptions() {
	old := r.base.setup.All()
	for _, given := range r.head.setup.All() {
		if given.Text == "" || slices.ContainsFunc(old, func(other assume.Given) bool { return other.Text == given.Text }) {
			continue
		}
		for _, ref := range given.Apps {
			if app := r.appFor(r.head.survey, ref); app != nil {
				app.Findings = append(app.Findings, report.Finding{Rule: "new-assumption", Cause: "the change works only if " + given.Text, Detail: given.Text, Place: app.Place})
			}
		}
	}
}

// weigh says of each finding whether it is new, and whether it fails the run.
func (r *rehearsal) weigh(app *report.App) {
	app.Decide()
	before := cmp.Or(find(r.before, app.Kind, app.Name), &report.App{})
	app.BaseVerdict = before.Verdict
	for i := range app.Findings {
		f := &app.Findings[i]
		f.New = f.Rule != judge.Blocked && !slices.ContainsFunc(before.Findings, f.Same) && !r.unstableAtBase(app, *f)
		serious := f.Rule == report.Deletion || f.Verdict != "" && (f.Verdict != report.Unknown || r.options.FailOnUnknown)
		if serious {
			f.Accepted = r.config.Accepts(app.Name, f.Rule, f.Object)
		}
		inherited := f.Rule == judge.NotCreated && f.Verdict == report.Stalls && r.base == nil // the parent's finding fails the run
		f.Fails = serious && f.New && f.Accepted == "" && !inherited
	}
}

// unstableAtBase reports whether a finding is of a random render that the change has not touched.
// One with few outcomes, such as the order of a map's keys, may have come out the same twice at the base.
func (r *rehearsal) unstableAtBase(app *report.App, f report.Finding) bool {
	if f.Rule != judge.Unstable || r.base == nil {
		return false
	}
	for _, now := range r.head.survey.Apps {
		if now.Ref.Kind != app.Kind || judge.Name(r.head.survey, now.Ref) != app.Name {
			continue
		}
		// Both surveys draw the same random numbers.
		return slices.ContainsFunc(now.Objects, func(o survey.Object) bool {
			old, had := r.base.survey.App(now.Ref).Find(o.Ref)
			return o.Ref.String() == f.Object && had && reflect.DeepEqual(old.Object, o.Object)
		})
	}
	return false
}
