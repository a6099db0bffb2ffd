package argocd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/diagnose"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

// syncManager is the actor of a sync's writes.
const syncManager = "argocd-controller"

// diagnoser works out what became of every app in a stage that has settled.
type diagnoser struct {
	*Engine
	*diagnose.Evidence
	// compared has the Applications that got as far as a comparison, in order.
	compared []*appDiagnosis
}

// appDiagnosis is the diagnosis of one Application.
type appDiagnosis struct {
	*diagnoser
	app      *state.App
	live     *api.Application
	progress *progress
	// inspection and cluster are set once the Application's spec is known to be valid.
	inspection *reconciler.Report
	cluster    diagnose.Cluster
	// explained has the objects that already have a problem.
	explained map[apiserver.Ref]bool
}

// Diagnoser starts the diagnosis of the Applications and ApplicationSets.
func (e *Engine) Diagnoser(evidence *diagnose.Evidence) run.Diagnoser {
	return &diagnoser{Engine: e, Evidence: evidence}
}

func (d *diagnoser) Diagnose(app *state.App) {
	switch {
	case app.Absent:
		app.Problems = []state.Problem{d.Absence(app)}
	case app.Role == state.Generator:
		app.Problems = d.setProblems(app)
	default:
		app.Problems = d.applicationProblems(app)
	}
	d.excuseUnsetValues(app)
}

func (d *diagnoser) Finish() error {
	err := d.world.Do(func() error {
		for _, a := range d.compared { // now it is known which syncs have yet to prune
			a.app.Problems = append(a.app.Problems, a.cluster.MissingDependencies(a.app, a.pending, a.events)...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.tryInFork()
}

// excuseUnsetValues keeps an app from being called invalid if it comes from a chart that lacks values here.
func (d *diagnoser) excuseUnsetValues(app *state.App) {
	if app.Parent == nil || app.Parent.Role != state.Root {
		return
	}
	root := d.revision.Found.Root(app.Parent.Ref.Name)
	if root == nil || len(root.UnsetValues) == 0 || rules.VerdictOf(app.Problems) != report.Invalid {
		return
	}
	app.Compared, app.Problems = false, []state.Problem{{
		Rule: state.MissingInput, Reason: state.ValuesUnavailable, Remedy: valuesRemedy,
		Cause: fmt.Sprintf("nothing sets %s in the chart %s, so: %s", state.List(root.UnsetValues), root.Path, app.Problems[0].Cause),
	}}
}

func (d *diagnoser) applicationProblems(app *state.App) []state.Problem {
	live, err := api.Decode[api.Application](d.home().Get(app.Ref))
	if err != nil {
		return []state.Problem{{Rule: state.Spec, Cause: err.Error()}}
	}
	a := &appDiagnosis{diagnoser: d, app: app, live: live, progress: d.Engine.progress.of(app.Ref), explained: map[apiserver.Ref]bool{}}
	if problems := a.specProblems(); len(problems) > 0 {
		return problems
	}
	if problems := a.unreadableSettings(); len(problems) > 0 && !app.Deleting {
		return problems
	}
	if app.Error != nil && !app.Deleting {
		return []state.Problem{app.Error.Problem(report.Place{})}
	}
	if d.reconciler().StatusTooLarge(app.Ref) {
		return []state.Problem{a.tooLarge()}
	}
	if a.inspection, err = d.reconciler().InspectDifferences(app.Ref); err != nil {
		return []state.Problem{{Rule: state.Compare, Cause: err.Error()}}
	}
	var reachable bool
	switch a.cluster, reachable = d.At(a.inspection.Server); {
	case app.Deleting:
		return a.deletionProblems()
	case a.inspection.SourceError != nil:
		return []state.Problem{sourceError(a.inspection.SourceError, d.revision.Found.Layout.Files, false).Problem(report.Place{})}
	case !reachable:
		return []state.Problem{{Rule: state.Spec, Cause: "its project or destination no longer permits it"}}
	}
	app.Compared, app.Prunes, d.compared = true, a.prunes, append(d.compared, a)
	problems := a.syncProblems()
	if status := live.Status; len(problems) == 0 && (status.Sync.Status != api.Synced || status.Health.Status != api.Healthy) {
		problems = append(problems, state.Problem{
			Rule: state.Unexplained, Cause: fmt.Sprintf("it ends %s and %s, and the rehearsal does not show why", status.Sync.Status, status.Health.Status),
		})
	}
	return slices.Concat(problems, a.blocked(problems), a.repeatedApps(), a.outsideGeneratePaths(), a.warnings())
}

// syncProblems explains an Application that has been rendered.
func (a *appDiagnosis) syncProblems() []state.Problem {
	if problems := slices.Concat(a.comparisonProblems(), a.windowProblems()); len(problems) > 0 {
		a.app.Unfinished = true
		return problems
	}
	problems := slices.Concat(a.failures(), a.stalls())
	a.app.Unfinished = len(problems) > 0
	problems = slices.Concat(problems, a.unstableRenders(), a.fights(), a.healthProblems())
	if !a.app.Unfinished {
		problems = append(problems, a.drifts()...)
	}
	return problems
}

// about starts a problem with one of the app's objects.
func (a *appDiagnosis) about(ref apiserver.Ref, rule state.Rule) state.Problem {
	p := state.Problem{Rule: rule, Object: ref}
	if manifest, found := a.app.Find(ref); found {
		p.Object, p.Place = manifest.Ref, manifest.Place // a generated name differs at each sync
	}
	a.explained[ref], a.explained[p.Object] = true, true
	return p
}

func (a *appDiagnosis) resource(ref apiserver.Ref) *reconciler.Resource {
	var found *reconciler.Resource
	for i, r := range a.inspection.Resources {
		generated := r.Ref.Name == "" && r.Desired != nil && r.Ref.Kind == ref.Kind && strings.HasPrefix(ref.Name, r.Desired.GetGenerateName())
		if generated || r.Ref == ref && found == nil {
			found = &a.inspection.Resources[i]
		}
	}
	return found
}

func (a *appDiagnosis) conditions(kind api.ConditionType) (messages []string) {
	for _, condition := range a.live.Status.Conditions {
		if condition.Type == kind {
			messages = append(messages, condition.Message)
		}
	}
	return messages
}

// events describes how the app's syncs began and ended, and what happened to some of its objects.
func (a *appDiagnosis) events(objects ...apiserver.Ref) []string {
	var operations []journal.Entry
	for _, entry := range a.History.Of(a.world.Home.Name, a.app.Ref) {
		if reason, message := diagnose.EventOf(entry); reason == "OperationStarted" || reason == "OperationCompleted" {
			message, _, _ = strings.Cut(message, ":") // the finding itself gives the reason
			entry.Note = reason + ": " + strings.Replace(commitHash.ReplaceAllString(message, "$1"), " to  ", " ", 1)
			operations = append(operations, entry)
		}
	}
	return a.cluster.Events(operations, slices.DeleteFunc(objects, isApp)...)
}

var commitHash = regexp.MustCompile(`\b([0-9a-f]{7})[0-9a-f]{33}\b`)

func (a *appDiagnosis) specProblems() (problems []state.Problem) {
	if a.live.Status.Sync.Status == "" && !a.reconciler().StatusTooLarge(a.app.Ref) {
		p := state.Problem{Rule: state.Ignored, Cause: a.noticeAbout(a.app.Ref)}
		if a.live.Annotations[api.AnnotationSkipReconcile] != "" {
			p.Verdict, p.Cause = report.Unknown, "its skip-reconcile annotation leaves it to another controller"
		}
		return []state.Problem{p}
	}
	for _, message := range slices.Concat(a.conditions(api.InvalidSpecError), a.conditions(api.UnknownError)) {
		problems = append(problems, state.Problem{Rule: state.Spec, Subject: message, Cause: tidy(message), Remedy: a.remedyForSpec(a.app)})
	}
	return problems
}

func (d *diagnoser) remedyForSpec(app *state.App) string {
	for _, need := range d.Needs(app) {
		switch {
		case need.Met:
		case need.Type() == assume.Project:
			return "correct the project's name, or add the AppProject; if it is made elsewhere, list it under assume.projects in .gitopsim.yaml"
		case need.Type() == assume.Cluster:
			return "correct the destination; if the cluster is registered elsewhere, list it under clusters in .gitopsim.yaml"
		}
	}
	return "correct the spec; if the project does not permit it, allow it in the AppProject or use another project"
}

func (d *diagnoser) noticeAbout(ref apiserver.Ref) string {
	for _, notice := range d.world.Notices() {
		if notice.About == ref {
			return notice.Text
		}
	}
	return "Argo CD never looks at it"
}

func (a *appDiagnosis) tooLarge() state.Problem {
	return state.Problem{
		Rule: state.TooLarge, Remedy: "split it into several Applications",
		Cause: fmt.Sprintf("with %d objects, its status is larger than the %s that the API server stores for one object, so Argo CD cannot record its sync",
			len(a.app.Objects), reconciler.MaxObjectSize),
	}
}

func (a *appDiagnosis) comparisonProblems() (problems []state.Problem) {
	messages := a.conditions(api.ComparisonError)
	// After one poll, Argo CD's cache of server-side diffs hides a failed diff, and the app is Synced without the change.
	failed := slices.IndexFunc(a.inspection.Resources, func(r reconciler.Resource) bool { return r.DiffError != "" })
	if failed >= 0 && len(messages) == 0 {
		messages = []string{"Failed to compare desired state to live state: " + a.inspection.Resources[failed].DiffError}
	}
	for _, message := range messages {
		problems = append(problems, a.blameComparison(state.Problem{Rule: state.Compare, Subject: tidy(message), Cause: tidy(message)}))
	}
	return problems
}

// blameComparison finds the object at which a comparison failed, which Argo CD does not name. It is the first
// whose server-side apply is refused in a dry run.
func (a *appDiagnosis) blameComparison(failure state.Problem) state.Problem {
	client := a.cluster.API.Client(syncManager)
	for _, o := range a.app.Objects {
		if client.Get(o.Ref) == nil || o.Hook != "" {
			continue
		}
		if _, err := kubectl.Preview(client, o.Placed()); err != nil {
			p := diagnose.Refusal(client, o, err, err.Error())
			p.Rule, p.Verdict, p.Cause = state.Compare, report.Refused, state.ShortName(o.Ref)+" cannot be compared: "+failure.Cause
			a.explained[o.Ref] = true
			return p
		}
	}
	return failure
}

// windowProblems reports sync windows that never open. The rehearsal treats all others as open.
func (a *appDiagnosis) windowProblems() []state.Problem {
	if a.live.Status.Sync.Status != api.OutOfSync {
		return nil
	}
	switch windows, err := a.reconciler().Windows(a.live); {
	case err != nil:
		return []state.Problem{{Rule: state.SyncWindow, Verdict: report.Invalid, Subject: "malformed", Cause: err.Error(), Remedy: "correct the project's syncWindows"}}
	case windows.Automated || windows.Manual && a.app.Manual:
		return nil
	}
	return []state.Problem{{
		Rule: state.SyncWindow, Cause: "a sync window of project " + a.live.Spec.ProjectName() + " denies every sync, at all times",
		Remedy: "change the project's syncWindows, or sync by hand if the window has manualSync",
	}}
}

func (a *appDiagnosis) deletionProblems() (problems []state.Problem) {
	for _, r := range a.inspection.Resources {
		if r.Stored != nil && r.Stored.GetDeletionTimestamp() != nil {
			problems = append(problems, a.explain(a.about(r.Ref, state.Stuck), "its deletion waits for "+state.ShortName(r.Ref), r.Ref))
		}
	}
	if len(problems) == 0 {
		problems = append(problems, state.Problem{Rule: state.Stuck, Cause: "its deletion never ends; it waits for " + strings.Join(a.live.Finalizers, ", ")})
	}
	return problems
}

// blocked reports a sync that the base left running, unless the change does no better once that has been ended.
func (a *appDiagnosis) blocked(others []state.Problem) []state.Problem {
	if a.progress.blocked == nil || rules.VerdictOf(others) != report.Converges {
		return nil
	}
	return []state.Problem{{
		Rule: state.Blocked, Inherited: true,
		Cause:  "the change is never applied, because the sync of the base never ends: " + tidy(a.progress.blocked.Message),
		Remedy: fmt.Sprintf("after the merge, run argocd app terminate-op %s; the rehearsal did, and the app then converged", a.live.Name),
	}}
}

// repeatedApps reports two different child apps of one name. Argo CD only warns, and creates just the last.
func (a *appDiagnosis) repeatedApps() (problems []state.Problem) {
	for _, o := range a.app.Objects {
		if !isApp(o.Ref) {
			continue
		}
		if last, _ := a.Snapshot.Manifest(a.app.Ref, o.Ref); !last.Same(o) {
			problems = append(problems, state.Problem{
				Rule: state.SameName, Object: o.Ref, Place: o.Place, Field: "metadata.name", Remedy: "rename one of them",
				Cause: fmt.Sprintf("%s is declared both in %s and in %s, and only the second is created", o.Ref, o.Location(), last.Location()),
			})
		}
	}
	return problems
}

func (a *appDiagnosis) warnings() (problems []state.Problem) {
	for _, kind := range []api.ConditionType{api.RepeatedResourceWarning, api.SharedResourceWarning, api.ExcludedResourceWarning} {
		for _, message := range a.conditions(kind) {
			if kind != api.SharedResourceWarning || len(a.explained) == 0 {
				problems = append(problems, state.Problem{Rule: state.Warning, Subject: message, Cause: message})
			}
		}
	}
	return problems
}

// prunes reports whether a finished sync would delete an object that has left git.
func (a *appDiagnosis) prunes(o state.Object) bool {
	policy := a.live.Spec.SyncPolicy
	keeps := strings.Contains(o.GetAnnotations()[api.AnnotationSyncOptions], "Prune=false") || policy.Options().Has("Prune=false")
	tracked := assume.Type(o.Ref.Kind) != assume.CRD // Argo CD puts no tracking id on a CRD
	return tracked && !keeps && o.Hook == "" && (!policy.IsAutomated() || policy.Automated.Prunes())
}
