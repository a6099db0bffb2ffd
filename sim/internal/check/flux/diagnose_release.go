package flux

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// releaseProblems explains a HelmRelease whose chart has been rendered.
func (a *appDiagnosis) releaseProblems() []state.Problem {
	a.app.Unfinished = !a.progress.isReady()
	var problems []state.Problem
	if a.app.Unfinished {
		problems = append(a.refusals(), a.failedWaits()...)
		for i := range problems {
			problems[i].Cause += a.aftermath()
		}
	} else if a.spec.correctsDrift() {
		problems = append(a.fights(), a.fightsUnderLoad()...)
	}
	return slices.Concat(problems, a.unhealthyWorkloads(), a.stalled(), a.unreleasedChart(), a.editedUnknownValues())
}

// failedWaits explains the objects and hooks that an install or an upgrade waited for in vain, as they were then.
func (a *appDiagnosis) failedWaits() (problems []state.Problem) {
	objects, seen := a.failure.objects, a.progress.failedWait
	if a.failure.step == stepNone {
		objects, seen = a.awaitedByRelease(a.app.Ref), nil
	}
	for _, failed := range objects {
		if failed.err != nil || a.explained[failed.ref] {
			continue
		}
		p, name, then := a.about(failed.ref, state.Wait), state.ShortName(failed.ref), a.cluster
		if earlier, known := seen[failed.ref]; known {
			then.Objects = earlier
		}
		lead := "Helm waits in vain for " + name
		switch {
		case a.failure.step == stepHook && failed.hasFailed:
			p.Rule, lead = state.HookFails, "the hook "+name+" fails"
		case failed.hasFailed:
			p.Rule, lead = state.Unhealthy, name+" fails"
		}
		problems = append(problems, a.explain(then, p, lead, ""))
	}
	if len(problems) == 0 && len(a.explained) == 0 && (a.failure.step == stepHook || a.failure.step == stepHealth) {
		problems = append(problems, state.Problem{Rule: map[step]state.Rule{stepHook: state.HookFails, stepHealth: state.Wait}[a.failure.step], Cause: tidy(a.failure.message)})
	}
	return problems
}

// aftermath continues the cause of a failed release with what Flux then does.
func (a *appDiagnosis) aftermath() (text string) {
	live := a.live(a.app.Ref)
	switch conditionOf(live, "Remediated").reason {
	case "RollbackSucceeded":
		text = "; Flux rolls the release back"
	case "UninstallSucceeded":
		text = "; Flux uninstalls the release"
	}
	if conditionOf(live, meta.StalledCondition).isTrue() {
		text += "; the release then stays stalled until its spec changes or it is reset"
	}
	return text
}

// stalled reports a release that converged only once its retries were reset. Flux never tries a stalled release again.
func (a *appDiagnosis) stalled() []state.Problem {
	if !a.progress.reset || !a.progress.isReady() {
		return nil
	}
	if a.isGrown() {
		a.assume("these releases, which in a new cluster come too early and stall, have been reset", a.app.Name)
		return nil
	}
	return []state.Problem{{
		Rule:   state.StalledRelease,
		Cause:  "it has used up its retries before the cause of its failure is gone, and Flux never tries a stalled release again",
		Remedy: fmt.Sprintf("after the merge, run flux reconcile helmrelease %s -n %s --reset; the rehearsal did, and the release then converged", a.app.Ref.Name, a.app.Ref.Namespace),
	}}
}

// unreleasedChart reports an edit of a chart in git that Flux does not package, because the chart's version stays the same.
func (a *appDiagnosis) unreleasedChart() []state.Problem {
	chart, folder := a.spec.artifactSource(), a.locator(a.spec).folder()
	version, before := artifactOf(a.live(chart), "revision"), a.Base.App(a.app.Ref)
	if a.revision.Stage != assume.Change || version == "" || a.chartDigests[chart] != artifactOf(a.live(chart), "digest") {
		return nil
	}
	edited := slices.DeleteFunc(slices.Clone(a.changedFiles), func(file string) bool {
		isAside := discover.Within(file, path.Join(folder, "ci")) || discover.Within(file, path.Join(folder, "tests")) || strings.HasPrefix(path.Base(file), ".")
		return isAside || !a.app.ReadsFile(file) && !before.ReadsFile(file)
	})
	if len(edited) == 0 {
		return nil
	}
	return []state.Problem{{
		Rule: state.ChartVersion, Place: report.Place{File: edited[0]},
		Cause:  fmt.Sprintf("the edit of %s is never released, because the chart keeps the version %s", state.List(edited), version),
		Remedy: "raise the version in " + path.Join(folder, "Chart.yaml") + ", or set reconcileStrategy: Revision on the release's chart",
	}}
}

// editedUnknownValues reports an edit of values that are encrypted, or that an operator makes. The chart never sees them here.
func (a *appDiagnosis) editedUnknownValues() (problems []state.Problem) {
	for _, r := range a.spec.ValuesFrom {
		holder := a.spec.holder(r)
		if a.Base == nil || r.TargetPath != "" || !hasUnknownValues(a.home().Get(holder)) {
			continue
		}
		key := a.keyOf(holder)
		if owner, isMade := a.makerOf(holder); isMade {
			key = a.keyOf(owner)
		}
		before, after := a.Base.Desired(key), a.Snapshot.Desired(key)
		if len(after) > 0 && (len(before) == 0 || !after[0].Same(before[0].Object)) {
			problems = append(problems, state.Problem{
				Rule: state.MissingInput, Reason: state.ValuesUnavailable, Subject: holder.String(), Related: key.Ref, Place: after[0].Place,
				Cause:  fmt.Sprintf("the change edits the values in %s, which git does not show", state.ShortName(holder)),
				Remedy: "to go ahead without judging them, list the finding under accept in .gitopsim.yaml",
			})
		}
	}
	return problems
}
