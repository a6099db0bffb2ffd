// Package judge reads a world that has settled, and says what became of each app and why.
package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/stage"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/standin"
)

// Judge looks at one act. Its methods need the turn.
type Judge struct {
	Stage    *stage.Stage
	Survey   *survey.Survey
	Origins  *origin.Map
	Files    *checkout.Revision
	StandIns standin.Catalog
	// KnownNodes is set if the nodes are as the user says, and so a pod that fits none is at fault.
	KnownNodes bool

	history map[located][]journal.Entry
	judged  map[apiserver.Ref]*report.App
}

// Name is how an app is called: with its namespace only if that is not Argo CD's.
func Name(s *survey.Survey, ref apiserver.Ref) string {
	if ref.Namespace == s.Home || ref.Namespace == api.Namespace {
		return ref.Name
	}
	return ref.Namespace + "/" + ref.Name
}

// Apps judges every Application that exists or should, and the sets and roots that are in trouble.
func (j *Judge) Apps() []report.App {
	j.judged = map[apiserver.Ref]*report.App{}
	var refs []apiserver.Ref
	for _, app := range j.Survey.Apps {
		refs = append(refs, app.Ref)
	}
	for _, live := range j.Stage.World.Home.API.List(api.ApplicationKind, "") {
		// One that has only been left behind is its parent's finding.
		if ref := apiserver.RefTo(live); j.Survey.App(ref) == nil && (live.GetDeletionTimestamp() != nil || !live.GetCreationTimestamp().Time.Before(j.Stage.Began)) {
			refs = append(refs, ref)
		}
	}
	var apps []report.App
	for _, ref := range refs {
		if app := j.app(ref); ref.GroupKind() == api.ApplicationKind || len(app.Findings) > 0 {
			apps = append(apps, *app)
		}
	}
	return append(apps, j.roots()...)
}

func (j *Judge) app(ref apiserver.Ref) *report.App {
	if app := j.judged[ref]; app != nil {
		return app
	}
	app, surveyed := &report.App{Name: Name(j.Survey, ref), Kind: ref.Kind}, j.Survey.App(ref)
	j.judged[ref] = app // first, since an app may manage itself
	if surveyed != nil {
		app.Place = surveyed.Place
	}
	switch live := j.Stage.World.Home.API.Get(ref); {
	case j.Stage.Refused[ref] != nil && surveyed != nil && surveyed.Parent == nil:
		app.Findings = []report.Finding{rootRefused(surveyed.Object, j.Stage.Refused[ref])}
	case live == nil:
		app.Findings = j.absent(surveyed)
	case ref.GroupKind() == api.ApplicationSetKind:
		app.Findings = j.set(live, surveyed)
	default:
		decoded, err := api.Decode[api.Application](live)
		if err != nil {
			app.Findings = []report.Finding{{Rule: "spec", Verdict: report.Invalid, Cause: err.Error(), Place: app.Place}}
			break
		}
		c := &hearing{Judge: j, ref: ref, app: decoded, surveyed: surveyed, place: app.Place, progress: j.Stage.Progress(ref), settled: map[apiserver.Ref]bool{}}
		app.Findings, app.Manual, app.Pinned, app.Removed = c.findings(), j.Stage.Manual(decoded), j.pin(decoded), decoded.DeletionTimestamp != nil
		if c.seen != nil && c.seen.SourceError != nil && strings.Contains(c.seen.SourceError.Message, unresolved) {
			app.Pinned = "" // it cannot stay where it has never been
		}
	}
	app.Decide()
	return app
}

func (j *Judge) pin(app *api.Application) string {
	for _, source := range app.Spec.AllSources() {
		if j.Origins.IsOwn(source.RepoURL) && !j.Origins.Follows(source.TargetRevision) {
			return source.TargetRevision
		}
	}
	return ""
}

// NotCreated is the rule of the finding that an app which is in git never reaches the cluster.
const NotCreated = "not-created"

func (j *Judge) absent(app *survey.App) []report.Finding {
	if app == nil {
		return nil
	}
	f := report.Finding{Rule: NotCreated, Verdict: report.Unknown, Cause: "it was deleted during the rehearsal", Place: app.Place}
	if app.Parent != nil {
		parent := j.app(app.Parent.Ref)
		f.Cause, f.Remedy = fmt.Sprintf("it is never created, because %s does not get that far", short(app.Parent.Ref)), "see the finding of "+parent.Name
		if !slices.Contains([]report.Verdict{"", report.Converges, report.Unknown}, parent.Verdict) {
			f.Verdict = report.Stalls
		}
	}
	findings := []report.Finding{f}
	if app.Fault != nil && app.Application != nil {
		findings = append(findings, j.sourceFault(app.Fault, app.Place, app.Application))
	}
	return findings
}

func rootRefused(o survey.Object, err error) report.Finding {
	f := report.Finding{Rule: "apply", Verdict: report.Refused, Object: o.Ref.String(), Place: o.Place, Cause: "kubectl apply refuses it: " + serverWords(err.Error())}
	if survey.IsApp(o.Ref) {
		f.Rule, f.Verdict = "spec", report.Invalid
	}
	f.Detail, f.Remedy = stable(f.Cause), remedyForRefusal(f.Cause)
	return f
}

func (j *Judge) set(live apiserver.Object, surveyed *survey.App) []report.Finding {
	set, err := api.Decode[api.ApplicationSet](live)
	if err != nil || surveyed == nil {
		return nil
	}
	f := report.Finding{Rule: "generator", Verdict: report.Invalid, Place: surveyed.Place}
	for _, condition := range set.Status.Conditions {
		if condition.Type == api.ErrorOccurred && condition.Status == "True" {
			f.Cause = tidy(condition.Message)
		}
	}
	switch fault := surveyed.Fault; {
	case fault != nil && strings.Contains(fault.Message, api.GeneratorAnswerKind.Kind):
		f.Rule, f.Verdict, f.Cause = "missing-input", report.Unknown, "a generator asks an outside service, whose reply is not known"
		f.Remedy = "give the reply under answers in .gitopsim.yaml; " + tidy(fault.Message)
	case fault != nil && (fault.Missing != "" || j.unfetched(fault)):
		f = j.sourceFault(fault, surveyed.Place, nil)
	case f.Cause != "":
	case len(set.Status.Conditions) == 0:
		f.Rule, f.Cause = "ignored", j.noticeAbout(surveyed.Ref)
	case len(surveyed.Objects) == 0:
		f.Rule, f.Verdict, f.Cause = "generates-nothing", report.Unknown, "it generates no Application, so nothing of it is checked"
		f.Remedy = "if it selects clusters that are registered outside git, list them under clusters in .gitopsim.yaml"
	default:
		return nil
	}
	f.Detail = stable(f.Cause)
	return []report.Finding{f}
}

func (j *Judge) noticeAbout(ref apiserver.Ref) string {
	for _, notice := range j.Stage.World.Notices() {
		if notice.About == ref {
			return notice.Text
		}
	}
	return "Argo CD never looks at it"
}

func (j *Judge) roots() (apps []report.App) {
	add := func(name string, findings ...report.Finding) {
		if app := (report.App{Name: name, Kind: "Root", Findings: findings}); len(findings) > 0 {
			app.Decide()
			apps = append(apps, app)
		}
	}
	for _, root := range j.Survey.Roots {
		var findings []report.Finding
		if root.Fault != nil {
			f := j.sourceFault(root.Fault, report.Place{File: root.Path}, nil)
			if root.Guessed && f.Verdict == report.Invalid {
				f.Rule, f.Verdict, f.Cause = "missing-input", report.Unknown, "it is a template of Applications that cannot be filled in without values: "+f.Cause
				f.Remedy = "name the root with its values, under roots in .gitopsim.yaml or as --root CHART/values-prod.yaml"
			}
			findings = append(findings, f)
		}
		if len(root.Unchecked) > 0 {
			findings = append(findings, report.Finding{
				Rule: "other-values", Verdict: report.Unknown, Place: report.Place{File: root.Path},
				Cause:  "the chart is checked with these values only, and not with " + list(root.Unchecked),
				Remedy: "check each environment with its own --root, or name those that are deployed under roots in .gitopsim.yaml",
			})
		}
		for _, o := range j.Survey.Applied {
			if err := j.Stage.Refused[o.Ref]; o.Root == root.Path && err != nil && !survey.IsApp(o.Ref) {
				findings = append(findings, rootRefused(o, err))
			}
		}
		for _, app := range j.Survey.Shadowed {
			if app.Root == root.Path {
				findings = append(findings, j.shadowed(app))
			}
		}
		add(root.Path, findings...)
	}
	return apps
}

func (j *Judge) shadowed(app *survey.App) report.Finding {
	f := report.Finding{
		Rule: "other-installation", Verdict: report.Unknown, Object: app.Ref.String(), Place: app.Place,
		Cause:  fmt.Sprintf("%s is not checked, because most apps are for an Argo CD in the namespace %s", app.Ref, j.Survey.Home),
		Remedy: "if they are for different installations of Argo CD, check each with its own --root",
	}
	if namesake := j.Survey.App(app.Ref); namesake != nil {
		f.Rule, f.Cause = "same-name", fmt.Sprintf("%s is not checked as it is here, because %s has one of that name", app.Ref, namesake.File)
	}
	return f
}

// sourceFault words a failure to render. Place is for one that names no file, and app may be nil.
func (j *Judge) sourceFault(fault *reconciler.SourceError, place report.Place, app *api.Application) report.Finding {
	f := report.Finding{Rule: "render", Verdict: report.Invalid, Cause: tidy(fault.Message), Place: place}
	if fault.File != "" {
		f.Place = report.Place{File: fault.File, Line: fault.Line}
	}
	switch {
	case fault.Missing != "":
		f.Rule, f.Verdict, f.Remedy = "missing-input", report.Unknown, remedyForMissing(string(fault.Missing))
	case j.unfetched(fault) && (app == nil || j.pin(app) != ""):
		f.Rule, f.Verdict, f.Remedy = "missing-input", report.Unknown, "this clone is partial: fetch that revision, or list it under branches in .gitopsim.yaml"
	case strings.Contains(fault.Message, unresolved):
		f.Remedy = "correct targetRevision, or push or fetch that revision; a branch listed under branches in .gitopsim.yaml follows the change"
	case strings.Contains(fault.Message, "app path does not exist"):
		f.Remedy = "correct the source's path, or commit the folder; git keeps no empty one"
	}
	f.Detail = stable(f.Cause)
	return f
}

const unresolved = "unable to resolve"

func (j *Judge) unfetched(fault *reconciler.SourceError) bool {
	return j.Origins.Partial() && strings.Contains(fault.Message, unresolved)
}

func hasVerdict(findings []report.Finding) bool {
	return slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Verdict != "" })
}
