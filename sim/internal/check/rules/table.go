// Package rules turns a rehearsal into findings. It has the table of rules, compares the change with its base,
// and accounts for every changed file and object. It knows no particular GitOps engine.
package rules

import (
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Rule is one sort of finding.
type Rule struct {
	Name state.Rule
	// Verdict is what a finding of the rule makes of its app. A rule with none leaves the engine's own verdict alone.
	Verdict report.Verdict
	// Harmful is true for a rule that has no verdict and yet fails the run.
	Harmful     bool
	Explanation string
	// Find returns the rule's problems, beyond those that the engine's diagnosis has reported under its name.
	// It is nil for a rule that only the engine can apply.
	Find func(*Change) []Found
}

// Found is a problem with the app that has it.
type Found struct {
	App *state.App
	state.Problem
}

// Table returns every rule. The rules are applied in this order, so a rule may look at what those above it found.
func Table() []Rule {
	return []Rule{
		{Name: state.Render, Verdict: report.Invalid, Explanation: "The app's sources cannot be rendered."},
		{Name: state.Spec, Verdict: report.Invalid, Explanation: "The app's spec is malformed, or its project or destination does not allow it."},
		{Name: state.GeneratorFails, Verdict: report.Invalid, Explanation: "An ApplicationSet cannot generate its apps."},
		{Name: state.Ignored, Verdict: report.Invalid, Explanation: "Argo CD never looks at the app."},
		{Name: state.Compare, Verdict: report.Invalid, Explanation: "The app cannot be compared with the cluster."},
		{Name: state.SameName, Verdict: report.Invalid, Explanation: "Two different apps have one name, so only one is created."},
		{Name: state.PolicyInvalid, Verdict: report.Invalid, Explanation: "Gatekeeper accepts a ConstraintTemplate whose code does not compile."},
		{Name: state.Apply, Verdict: report.Refused, Explanation: "The API server or the project refuses an object."},
		{Name: state.PolicyRefuses, Verdict: report.Refused, Explanation: "A policy would refuse the next apply of an object."},
		{Name: state.TooLarge, Verdict: report.Stalls, Explanation: "The app has too many objects for its status to be stored."},
		{Name: state.Wait, Verdict: report.Stalls, Explanation: "A sync or a rollout is still waiting at the horizon."},
		{Name: state.Stuck, Verdict: report.Stalls, Explanation: "The app's deletion never ends."},
		{Name: state.Blocked, Verdict: report.Stalls, Explanation: "A sync of the base never ends, and holds up the change."},
		{Name: state.DependencyCycle, Verdict: report.Stalls, Explanation: "Kustomizations or HelmReleases wait for each other."},
		{Name: state.StalledRelease, Verdict: report.Stalls, Explanation: "A HelmRelease has used up its retries, and stays stalled although the cause has gone."},
		{Name: state.SyncWindow, Verdict: report.Stalls, Explanation: "The app's sync windows never allow a sync."},
		{Name: state.NotSynced, Verdict: report.Stalls, Explanation: "Nothing starts a sync of the app."},
		{Name: state.NotCreated, Verdict: report.Stalls, Explanation: "The app's parent never creates it."},
		{Name: state.Unhealthy, Verdict: report.Degraded, Find: failedStandIns, Explanation: "An object fails its health check."},
		{Name: state.HookFails, Verdict: report.Degraded, Explanation: "A hook fails."},
		{Name: state.MissingDependency, Verdict: report.Degraded, Explanation: "A workload's next pod would lack a Secret, a ConfigMap, an account or a claim."},
		{Name: state.PolicyRefusesPods, Verdict: report.Degraded, Explanation: "A policy would refuse a workload's next pod."},
		{Name: state.Drift, Verdict: report.Drifts, Explanation: "An object does not stay Synced."},
		{Name: state.NotPruned, Verdict: report.Drifts, Explanation: "An object has left git, and stays in the cluster."},
		{Name: state.UnstableRender, Verdict: report.Drifts, Explanation: "An object comes out differently at each render."},
		{Name: state.Fight, Verdict: report.Fights, Explanation: "The app and another party keep undoing each other's change to a field."},

		{Name: state.Outage, Harmful: true, Find: outages, Explanation: "A workload that stays in git is deleted, and so has no available pod."},
		{Name: state.Deletion, Harmful: true, Find: deletions, Explanation: "An object that holds data is deleted."},
		{Name: state.GeneratesNothing, Harmful: true, Explanation: "A generator is emptied, although what it generated from is still there."},
		{Name: state.BrokenReference, Harmful: true, Find: brokenReferences, Explanation: "A link that held in the base, such as that of a Service to its pods, is broken."},
		{Name: state.DroppedPort, Harmful: true, Find: droppedPorts, Explanation: "An edited Service has a port in git that it lacks in the cluster."},
		{Name: state.ChartVersion, Harmful: true, Explanation: "A chart in git is edited and keeps its version, so Flux does not release the edit."},
		{Name: state.Ciphertext, Harmful: true, Explanation: "An object is applied with values that SOPS has encrypted, because nothing decrypts them."},

		{Name: state.MissingInput, Verdict: report.Unknown, Explanation: "The rehearsal lacks a download, a plugin, an operator or a fact about the cluster."},
		{Name: state.Unexplained, Verdict: report.Unknown, Explanation: "The app does not end Synced and Healthy, and the rehearsal does not show why."},
		{Name: state.EditedFacts, Verdict: report.Unknown, Explanation: "The change passes only with its own edit of the facts or the schemas."},
		{Name: state.GuardedTemplate, Verdict: report.Unknown, Find: guardedEdits, Explanation: "The change edits a template that is skipped because the cluster is guessed to lack an API."},
		{Name: state.PolicyNotEvaluated, Verdict: report.Unknown, Explanation: "A policy matches an object, and cannot be evaluated."},
		{Name: state.NotJudged, Verdict: report.Unknown, Find: notJudged, Explanation: "An older problem keeps an edit from being judged."},

		{Name: state.NewAssumption, Explanation: "The change needs something that is not in git, and that the base did not need."},
		{Name: state.PolicyWarning, Explanation: "An object fails a policy that lets it in."},
		{Name: state.UnknownField, Find: unknownFields, Explanation: "The API server drops a field that the object's kind does not have."},
		{Name: state.UnknownValue, Find: unknownValues, Explanation: "The change adds a Helm value that the chart does not know."},
		{Name: state.FightUnderLoad, Explanation: "An autoscaler agrees with git only while it is idle."},
		{Name: state.RollingSyncOff, Explanation: "An ApplicationSet has a RollingSync, which Argo CD ignores because progressive syncs are off."},
		{Name: state.GeneratePaths, Explanation: "The change edits an app's objects from outside its manifest-generate-paths, so Argo CD is late to notice."},
		{Name: state.Suspended, Explanation: "A workload is suspended, as git asks."},
		{Name: state.Warning, Explanation: "Argo CD gives the app a warning condition."},
	}
}

// Names returns the name of every rule, sorted.
func Names() (names []string) {
	for _, rule := range Table() {
		names = append(names, string(rule.Name))
	}
	return slices.Sorted(slices.Values(names))
}

func ruleOf(p state.Problem) Rule {
	table := Table()
	return table[slices.IndexFunc(table, func(rule Rule) bool { return rule.Name == p.Rule })]
}

func verdictOf(p state.Problem) report.Verdict {
	switch {
	case p.Warning:
		return ""
	case p.Verdict != "":
		return p.Verdict
	}
	return ruleOf(p).Verdict
}

// isFailure reports whether a problem fails the run if it is new.
func isFailure(p state.Problem) bool {
	verdict := verdictOf(p)
	return !p.Warning && verdict != report.Unknown && (verdict != "" || ruleOf(p).Harmful)
}

// VerdictOf returns the verdict of an app that has some problems.
func VerdictOf(problems []state.Problem) report.Verdict {
	worst := report.Converges
	for _, p := range problems {
		if verdict := verdictOf(p); verdict.Rank() < worst.Rank() {
			worst = verdict
		}
	}
	return worst
}
