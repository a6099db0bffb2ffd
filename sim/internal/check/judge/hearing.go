package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/stage"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// hearing is the judging of one Application.
type hearing struct {
	*Judge
	ref      apiserver.Ref
	app      *api.Application
	surveyed *survey.App // nil for one that is not in git
	place    report.Place
	progress *stage.Progress
	seen     *reconciler.Report
	cluster  *world.Cluster
	// settled has the objects that already have a finding.
	settled map[apiserver.Ref]bool
}

func (h *hearing) findings() []report.Finding {
	if findings := h.spec(); len(findings) > 0 {
		return findings
	}
	var err error
	if h.seen, err = h.Stage.World.ArgoCD.Reconciler.Inspect(h.ref); err != nil {
		return []report.Finding{{Rule: "compare", Verdict: report.Invalid, Cause: err.Error(), Place: h.place}}
	}
	if h.cluster = h.Stage.Cluster(h.seen.Server); h.app.DeletionTimestamp != nil {
		return h.deletion()
	}
	if findings := h.comparison(); len(findings) > 0 {
		return findings
	}
	if findings := h.window(); len(findings) > 0 {
		return findings
	}
	findings := slices.Concat(h.failure(), h.stall())
	syncEnded := len(findings) == 0
	findings = slices.Concat(findings, h.unstable(), h.fights(), h.health(syncEnded))
	if syncEnded {
		findings = append(findings, h.drifts()...)
	}
	if !hasVerdict(findings) {
		findings = append(findings, h.lacks()...)
	}
	if status := h.app.Status; !hasVerdict(findings) && (status.Sync.Status != api.Synced || status.Health.Status != api.Healthy && len(findings) == 0) {
		findings = append(findings, report.Finding{
			Rule: "unexplained", Verdict: report.Unknown, Place: h.place,
			Cause: fmt.Sprintf("it ends %s and %s, and the rehearsal does not show why", status.Sync.Status, status.Health.Status),
		})
	}
	return slices.Concat(findings, h.blocked(findings), h.warnings())
}

// about starts a finding about one of the app's objects.
func (h *hearing) about(ref apiserver.Ref, rule string, verdict report.Verdict) report.Finding {
	h.settled[ref] = true
	f := report.Finding{Rule: rule, Verdict: verdict, Object: ref.String(), Place: h.place}
	if r := h.resource(ref); r != nil {
		if r.File != "" {
			f.Place = report.Place{File: r.File, Line: r.Line}
		} else if h.surveyed != nil && h.surveyed.Entry != "" {
			f.Place = report.Place{File: h.surveyed.Entry}
		}
		if r.Ref != ref { // the name was generated, and differs at each sync
			f.Object = ref.Kind + " " + ref.Namespace + "/" + r.Desired.GetGenerateName() + "*"
		}
	}
	return f
}

func (h *hearing) resource(ref apiserver.Ref) *reconciler.Resource {
	var found *reconciler.Resource
	for i, r := range h.seen.Resources {
		generated := r.Ref.Name == "" && r.Desired != nil && r.Ref.Kind == ref.Kind && strings.HasPrefix(ref.Name, r.Desired.GetGenerateName())
		if generated || r.Ref == ref && found == nil {
			found = &h.seen.Resources[i]
		}
	}
	return found
}

func (h *hearing) condition(kind api.ConditionType) (messages []string) {
	for _, condition := range h.app.Status.Conditions {
		if condition.Type == kind {
			messages = append(messages, condition.Message)
		}
	}
	return messages
}

func (h *hearing) spec() (findings []report.Finding) {
	if h.app.Status.Sync.Status == "" {
		f := report.Finding{Rule: "ignored", Verdict: report.Invalid, Cause: h.noticeAbout(h.ref), Place: h.place}
		if h.app.Annotations[api.AnnotationSkipReconcile] != "" {
			f.Verdict, f.Cause = report.Unknown, "its skip-reconcile annotation leaves it to another controller"
		}
		return []report.Finding{f}
	}
	for _, message := range slices.Concat(h.condition(api.InvalidSpecError), h.condition(api.UnknownError)) {
		findings = append(findings, report.Finding{Rule: "spec", Verdict: report.Invalid, Cause: tidy(message), Detail: message, Place: h.place, Remedy: remedyForSpec(message)})
	}
	return findings
}

func (h *hearing) comparison() (findings []report.Finding) {
	if fault := h.seen.SourceError; fault != nil {
		if h.surveyed != nil && fault.Missing != "" {
			fault = cmp.Or(h.surveyed.Fault, fault) // only the survey may fetch, so it knows why something is not in the cache
		}
		return []report.Finding{h.sourceFault(fault, h.place, h.app)}
	}
	for _, message := range h.condition(api.ComparisonError) {
		f := report.Finding{Rule: "compare", Verdict: report.Invalid, Cause: tidy(message), Detail: stable(message), Place: h.place}
		if strings.HasPrefix(message, "Failed to compare") { // the diff is a dry run, or needs the schema
			f.Verdict, f.Remedy = report.Refused, remedyForRefusal(message)
			h.blameDiff(&f)
		}
		findings = append(findings, f)
	}
	if len(findings) == 0 && h.cluster == nil {
		findings = append(findings, report.Finding{Rule: "spec", Verdict: report.Invalid, Cause: "its project or destination no longer permits it", Place: h.place})
	}
	return findings
}

// blameDiff finds the object that a comparison failed at, which Argo CD does not name: the first that a dry run refuses.
func (h *hearing) blameDiff(f *report.Finding) {
	if h.surveyed == nil || h.cluster == nil {
		return
	}
	for _, o := range h.surveyed.Objects {
		if h.cluster.API.Get(o.Ref) == nil {
			continue
		}
		if _, err := kubectl.Preview(h.cluster.API.Client(syncer), o.Placed()); err != nil {
			f.Object, f.Cause = o.Ref.String(), short(o.Ref)+" cannot be compared: "+f.Cause
			f.Place = h.pinpoint(cmp.Or(o.Place, f.Place), o.Unstructured)
			return
		}
	}
}

func (h *hearing) deletion() (findings []report.Finding) {
	for _, r := range h.seen.Resources {
		if r.Live != nil && r.Live.GetDeletionTimestamp() != nil {
			f := h.about(r.Ref, "stuck", report.Stalls)
			h.explain(&f, "its deletion waits for "+short(r.Ref), r.Ref)
			findings = append(findings, f)
		}
	}
	if len(findings) == 0 {
		findings = append(findings, report.Finding{Rule: "stuck", Verdict: report.Stalls, Cause: "its deletion never ends; it waits for " + strings.Join(h.app.Finalizers, ", ")})
	}
	return findings
}

func (h *hearing) window() []report.Finding {
	windows, err := h.Stage.World.ArgoCD.Reconciler.Windows(h.app)
	open := windows.Automated || windows.Manual && h.Stage.Manual(h.app)
	if h.app.Status.Sync.Status != api.OutOfSync || open {
		return nil
	}
	f := report.Finding{
		Rule: "sync-window", Verdict: report.Unknown, Place: h.place, Remedy: "sync it when a window allows, or by hand if the window has manualSync",
		Cause: "a sync window of project " + h.app.Spec.ProjectName() + " is shut during the rehearsal, so the sync is not tried",
	}
	if err != nil {
		f.Verdict, f.Cause, f.Remedy = report.Invalid, err.Error(), "correct the project's syncWindows"
	} else if slices.ContainsFunc(windows.Assigned, func(w api.SyncWindow) bool { return w.Kind == "deny" && w.Schedule == "* * * * *" }) {
		f.Verdict, f.Cause = report.Stalls, "a sync window of project "+h.app.Spec.ProjectName()+" denies every sync, at all times"
	}
	return []report.Finding{f}
}

// blocked tells of a sync that the base left running, unless the change does no better.
func (h *hearing) blocked(others []report.Finding) []report.Finding {
	if h.progress.Blocked == nil || hasVerdict(others) {
		return nil
	}
	return []report.Finding{{
		Rule: Blocked, Verdict: report.Stalls, Place: h.place,
		Cause:  "the change is never applied, because the sync of the base never ends: " + tidy(h.progress.Blocked.Message),
		Remedy: fmt.Sprintf("after the merge, run argocd app terminate-op %s; the rehearsal did, and the app then converged", h.app.Name),
	}}
}

// Blocked is the rule of a finding that is the base's doing, although only the change shows it.
const Blocked = "blocked"

func (h *hearing) warnings() (findings []report.Finding) {
	for _, kind := range []api.ConditionType{api.RepeatedResourceWarning, api.SharedResourceWarning, api.ExcludedResourceWarning} {
		for _, message := range h.condition(kind) {
			if kind != api.SharedResourceWarning || len(h.settled) == 0 {
				findings = append(findings, report.Finding{Rule: "warning", Cause: message, Detail: message, Place: h.place})
			}
		}
	}
	return findings
}

// short is how a sentence names an object.
func short(ref apiserver.Ref) string { return ref.Kind + " " + ref.Name }
