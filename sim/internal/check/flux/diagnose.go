package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// diagnoser works out what became of every Kustomization and HelmRelease in a stage that has settled.
type diagnoser struct {
	*Engine
	*diagnose.Evidence
	// compared has the apps that were rendered and have a cluster, in order.
	compared []*appDiagnosis
}

// appDiagnosis is the diagnosis of one app.
type appDiagnosis struct {
	*diagnoser
	app      *state.App
	spec     spec
	progress *progress
	failure  passFailure
	cluster  diagnose.Cluster
	// explained has the objects that already have a problem.
	explained map[apiserver.Ref]bool
	encrypted []apiserver.Ref
	// excused is true if the app is not Ready because it checks the health of an app that could not be judged.
	excused bool
}

// Diagnoser starts the diagnosis of the Kustomizations and HelmReleases.
func (e *Engine) Diagnoser(evidence *diagnose.Evidence) run.Diagnoser {
	qualifyNames(evidence.Snapshot, evidence.Base)
	return &diagnoser{Engine: e, Evidence: evidence}
}

// qualifyNames puts the namespace before each name that apps of one kind have in several namespaces.
func qualifyNames(snapshots ...*state.Snapshot) {
	var apps []*state.App
	for _, s := range snapshots {
		if s != nil {
			apps = append(apps, s.Apps...)
		}
	}
	namespaces, repeated := map[apiserver.Ref]string{}, map[apiserver.Ref]bool{}
	bare := func(app *state.App) apiserver.Ref { return apiserver.RefIn(app.Ref.GroupKind(), "", app.Ref.Name) }
	for _, app := range apps {
		other, seen := namespaces[bare(app)]
		namespaces[bare(app)], repeated[bare(app)] = app.Ref.Namespace, repeated[bare(app)] || seen && other != app.Ref.Namespace
	}
	for _, app := range apps {
		if isApp(app.Ref) && repeated[bare(app)] {
			app.Name = app.Ref.Namespace + "/" + app.Ref.Name
		}
	}
}

func (d *diagnoser) Diagnose(app *state.App) {
	if app.Absent {
		app.Problems = []state.Problem{d.Absence(app)}
		return
	}
	a := &appDiagnosis{
		diagnoser: d, app: app, spec: d.Engine.spec(app.Ref), progress: d.Engine.progress.of(app.Ref), failure: d.lastFailure(app.Ref),
		explained: map[apiserver.Ref]bool{}, encrypted: d.render(app.Ref).encrypted,
	}
	// Its own problems come first, for the apps in a cycle with it to see.
	app.Problems = a.ownProblems()
	if !app.Deleting && !a.spec.Suspend {
		app.Problems = append(app.Problems, a.orderProblems()...)
	}
	if ready := conditionOf(d.live(app.Ref), meta.ReadyCondition); !ready.isTrue() && !a.spec.Suspend && !a.excused && rules.VerdictOf(app.Problems) == report.Converges {
		app.Unfinished = true
		app.Problems = append(app.Problems, a.notReady(ready))
	}
}

func (d *diagnoser) Finish() error {
	err := d.world.Do(func() error {
		for _, a := range d.compared { // now it is known which apps have yet to prune
			a.app.Problems = append(a.app.Problems, a.cluster.MissingDependencies(a.app, nothingPending, a.events)...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.dryRunInFork()
}

// nothingPending says that no object is left for a later step, since Flux has no waves.
func nothingPending(apiserver.Ref) string { return "" }

// ownProblems explains an app, leaving aside the apps that it depends on.
func (a *appDiagnosis) ownProblems() []state.Problem {
	app, reachable := a.app, false
	a.cluster, reachable = a.At(app.Server)
	switch {
	case app.Deleting:
		return []state.Problem{{Rule: state.Stuck, Cause: "its deletion never ends; it waits for " + strings.Join(a.live(app.Ref).GetFinalizers(), ", ")}}
	case app.Error != nil && (a.failure.step != stepSpec || !isRelease(app.Ref)): // a release with a bad spec never gets its chart
		return []state.Problem{a.renderProblem()}
	case a.failure.step == stepRender:
		return []state.Problem{a.unknownIfGuessed(state.Problem{Rule: state.Render, Reason: state.RenderFailed, Cause: tidy(a.failure.message)}, a.hasUnknownInputs(a.spec))}
	case a.failure.step == stepSpec:
		return []state.Problem{{Rule: state.Spec, Cause: tidy(a.failure.message), Remedy: "correct the spec"}}
	case a.failure.step == stepCluster || !reachable:
		p := state.Problem{Rule: state.Spec, Field: "spec.kubeConfig", Cause: "its cluster cannot be reached: " + tidy(a.failure.message), Remedy: "correct kubeConfig"}
		secret := a.spec.KubeConfig.SecretRef
		return []state.Problem{a.unknownIfGuessed(p, secret.Name == "" || hasUnknownValues(a.home().Get(a.spec.secret(secret))))}
	}
	app.Compared, app.Prunes, a.compared = true, a.prunes, append(a.compared, a)
	if a.spec.Suspend {
		app.Unfinished = true
		return append(a.ciphertexts(), state.Problem{Rule: state.Suspended, Cause: "it is suspended, as git asks, so Flux applies nothing of it until it is resumed"})
	}
	if isRelease(app.Ref) {
		return a.releaseProblems()
	}
	return a.kustomizationProblems()
}

// unknownIfGuessed keeps a problem from failing the run if it may come of a guess.
func (a *appDiagnosis) unknownIfGuessed(p state.Problem, guessed bool) state.Problem {
	if guessed {
		p.Verdict, p.Cause = report.Unknown, p.Cause+" (with placeholders for the values that git does not show)"
		p.Remedy = "if the real values are right, list the finding under accept in .gitopsim.yaml"
	}
	return p
}

// renderProblem explains an app without objects. A source that does not exist may come from what was not rendered.
func (a *appDiagnosis) renderProblem() state.Problem {
	var place report.Place
	if a.Base.App(a.app.Ref) == nil {
		place = a.app.Manifest.Place // every file of a new app is edited, so none stands out
	}
	p, chain := a.app.Error.Problem(place), a.sourcesOf(a.app.Ref)
	if _, managesItself := a.Base.Manifest(a.app.Ref, a.app.Ref); managesItself && p.Reason == state.PathNotFound {
		p.Remedy += "; this app reads its own new path only from the old one, so to move a cluster, copy the folder and set the new path in both, and remove the old folder later"
	}
	i := slices.IndexFunc(chain, func(source apiserver.Ref) bool { return a.live(source) == nil })
	if p.Reason != state.SourceNotFound || i < 0 {
		return p
	}
	source := chain[i]
	isBootstrapped := source.Name == systemName && source.Namespace == systemName && a.Base.Desired(a.keyOf(source)) == nil && !a.emptyCluster
	if a.mayExist(source) || isBootstrapped {
		a.app.Error = unavailable(fmt.Sprintf("its source, %s, is not in what could be rendered", source), "add the source to git")
		return a.app.Error.Problem(place)
	}
	p.Related, p.Field, p.Cause = source, "sourceRef", p.Cause+a.namesakeOf(source)
	return p
}

// namesakeOf continues a sentence about an object that does not exist, if another namespace has one of that name.
func (d *diagnoser) namesakeOf(absent apiserver.Ref) string {
	for _, other := range d.list(absent.GroupKind()) {
		if other.Name == absent.Name {
			return "; there is one in the namespace " + other.Namespace
		}
	}
	return ""
}

// mayExist reports whether the real cluster may have one of Flux's objects that the rehearsal lacks. It does if a
// base needs it. Otherwise it may if it can come from an app that cannot be rendered, or from a ResourceSet.
func (d *diagnoser) mayExist(ref apiserver.Ref) bool {
	if d.Snapshot.Desired(d.keyOf(ref)) != nil || d.emptyCluster {
		return false
	}
	if d.revision.Stage == assume.Change {
		return d.assumedToExist[ref] || d.Base.Desired(d.keyOf(ref)) == nil && slices.ContainsFunc(d.Snapshot.Apps, func(app *state.App) bool {
			return hidesApps(app) && (d.Base.App(app.Ref) == nil || slices.ContainsFunc(d.changedFiles, app.ReadsFile))
		})
	}
	d.assumedToExist[ref] = slices.ContainsFunc(d.Snapshot.Apps, hidesApps) || d.revision.Stage == assume.Base && isSource(ref)
	return d.assumedToExist[ref]
}

// hidesApps reports whether an app may create apps or sources that the rehearsal does not see.
func hidesApps(app *state.App) bool {
	return app.Error != nil && app.Error.Missing && !isRelease(app.Ref) || slices.ContainsFunc(app.Objects, isResourceSet)
}

func isResourceSet(o state.Object) bool {
	return o.Ref.Group == "fluxcd.controlplane.io" && o.Ref.Kind == "ResourceSet"
}

// notReady is for an app that has not become ready, although nothing else is known to be wrong with it.
func (a *appDiagnosis) notReady(ready condition) state.Problem {
	if a.progress.awaitsDependency() {
		return state.Problem{Rule: state.Wait, Field: "spec.dependsOn", Cause: "it never starts: " + tidy(ready.message), Remedy: "correct dependsOn, or its readyExpr"}
	}
	return state.Problem{Rule: state.Unexplained, Cause: strings.TrimSuffix("it does not end Ready, and the rehearsal does not show why: "+tidy(ready.message), ": ")}
}

// about starts a problem with one of the app's objects.
func (a *appDiagnosis) about(ref apiserver.Ref, rule state.Rule) state.Problem {
	p := state.Problem{Rule: rule, Object: ref}
	if manifest, found := a.app.Find(ref); found {
		p.Object, p.Place = manifest.Ref, manifest.Place
	}
	a.explained[ref], a.explained[p.Object] = true, true
	return p
}

func (a *appDiagnosis) events(objects ...apiserver.Ref) []string {
	return a.cluster.Events(nil, slices.DeleteFunc(objects, isApp)...)
}

// prunes reports whether a finished pass would delete an object that has left git.
func (a *appDiagnosis) prunes(o state.Object) bool {
	if isRelease(a.app.Ref) {
		return o.Hook == "" && o.Wave != crdWave && o.GetAnnotations()["helm.sh/resource-policy"] != "keep"
	}
	return a.spec.Prune && !optsOut(o, kustomizationKind, "prune", "disabled") && !optsOut(o, kustomizationKind, "reconcile", "disabled") && !optsOut(o, kustomizationKind, "ssa", "Ignore")
}
