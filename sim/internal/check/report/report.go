// Package report holds the result of a check. Its JSON form is the output of "gitopsim check -o json".
package report

import (
	"cmp"
	"slices"
	"strconv"
)

// Outcome sums up a whole check.
type Outcome string

// The outcomes.
const (
	// Pass means that everything the change reaches was judged, and that nothing new is wrong.
	Pass Outcome = "pass"
	// Fail means that there is a new problem.
	Fail Outcome = "fail"
	// Incomplete means that no new problem was found, but that some of the change could not be judged.
	Incomplete Outcome = "incomplete"
)

// Verdict says what becomes of an app.
type Verdict string

// The verdicts.
const (
	Converges Verdict = "converges"
	Invalid   Verdict = "invalid"
	Refused   Verdict = "refused"
	Stalls    Verdict = "stalls"
	Degraded  Verdict = "degraded"
	Drifts    Verdict = "drifts"
	Fights    Verdict = "fights"
	Unknown   Verdict = "unknown"
)

// Verdicts lists every verdict. If several apply to an app, the first one after Converges wins.
func Verdicts() []Verdict {
	return []Verdict{Converges, Invalid, Refused, Stalls, Degraded, Drifts, Fights, Unknown}
}

// Report is the result of one rehearsal of every environment.
type Report struct {
	Outcome Outcome `json:"outcome"`
	// Passed is true if the exit status is 0: the outcome is Pass, or it is Incomplete and that is allowed.
	Passed bool `json:"passed"`
	// Base is the commit that was converged first, if there was one.
	Base   string `json:"base,omitempty"`
	Seed   uint64 `json:"seed"`
	Impact Impact `json:"impact"`
	// Files has the files that differ from the base.
	Files []File `json:"files"`
	// Roots are the files and folders that were applied by hand.
	Roots []string `json:"roots"`
	// Environments names the installations that were rehearsed apart. It is empty if there is only one.
	Environments []string `json:"environments,omitempty"`
	Apps         []App    `json:"apps"`
	Assumptions  []string `json:"assumptions"`
}

// Impact lists what the change does to the clusters. Every list is sorted. Without a base, all are empty.
type Impact struct {
	AppsAdded   []string `json:"appsAdded"`
	AppsRemoved []string `json:"appsRemoved"`
	AppsChanged []string `json:"appsChanged"`
	// Deleted has the objects that are gone at the end, written like "Deployment shop/web".
	Deleted []string `json:"deleted"`
	// Recreated has the objects that are deleted and created again.
	Recreated []string `json:"recreated"`
	// Outages has the workloads that the outage rule reports.
	Outages []string `json:"outages"`
}

// File is a file that the change adds, edits or removes.
type File struct {
	Path string `json:"path"`
	// Apps names the apps that read the file, or would have if they could be rendered.
	Apps []string `json:"apps"`
	// Checked is true if the file has apps, and all of its changed objects were judged.
	Checked bool `json:"checked"`
	// Manifest is true if the file is in the working tree and holds Kubernetes objects, a kustomization or
	// a part of a chart. Such a file is worth a mention when no app reads it.
	Manifest bool `json:"manifest,omitempty"`
}

// Place locates a line, by a path from the repository's root. It may be empty, or lack its line.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Location returns "app/web.yaml:12".
func (p Place) Location() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// App is an Application, a Kustomization or a HelmRelease, or else an ApplicationSet or a root that has a finding of its own.
type App struct {
	Name string `json:"name"`
	// Kind is Application, ApplicationSet, Kustomization, HelmRelease or Root.
	Kind string `json:"kind"`
	// Environment is one of [Report.Environments], if there are several.
	Environment string  `json:"environment,omitempty"`
	Verdict     Verdict `json:"verdict"`
	// BaseVerdict is empty without a base, and for an app that the change adds.
	BaseVerdict Verdict `json:"baseVerdict,omitempty"`
	// Changed is true if the change adds, removes or edits the app, or edits a file that decides its objects.
	Changed bool `json:"changed,omitempty"`
	// Removed is true if the change deletes the app.
	Removed bool `json:"removed,omitempty"`
	// Manual is true if the app is synced only when a person asks.
	Manual bool `json:"manual,omitempty"`
	// Pinned is the revision of the checkout at which the app stays, in spite of the change.
	Pinned string `json:"pinned,omitempty"`
	Place
	Findings []Finding `json:"findings"`
	// Plan has what the change does to the app's objects, by phase and wave.
	Plan []Step `json:"plan,omitempty"`
	// Restarts names the workloads whose pods the change replaces.
	Restarts []string `json:"restarts,omitempty"`
	Dips     []Dip    `json:"dips,omitempty"`
}

// Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	// Rule names the rule that reports the finding. An accept entry refers to it.
	Rule string `json:"rule"`
	// Verdict is the verdict that the finding gives its app. A warning has none, and neither has a finding
	// about an effect, such as a deletion, that the engine would not notice.
	Verdict Verdict `json:"verdict,omitempty"`
	// Object is like "Deployment shop/web".
	Object string `json:"object,omitempty"`
	Cause  string `json:"cause"`
	Place
	Events []string `json:"events,omitempty"`
	Remedy string   `json:"remedy,omitempty"`
	// Policies has the rules of Gatekeeper or Kyverno that the finding is about.
	Policies []Policy `json:"policies,omitempty"`
	// New is true unless the base had the same finding.
	New bool `json:"new"`
	// Accepted is the reason that the configuration gives for accepting the finding.
	Accepted string `json:"accepted,omitempty"`
	// Fails is true if the finding fails the run.
	Fails bool `json:"fails"`
	// Incomplete is true if the finding says why some of the change could not be judged.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Policy is a constraint or a policy, with the place where git has it.
type Policy struct {
	// Object is like "ClusterPolicy require-labels".
	Object string `json:"object"`
	// Rule is empty if the policy does not name its rules.
	Rule string `json:"rule,omitempty"`
	Place
}

// Action is what a sync does to an object.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Prune   Action = "prune"
	RunHook Action = "hook"
	// NotApplied is for an edit in git that never reaches the cluster.
	NotApplied Action = "not applied"
	// NotPruned is for an object that leaves git and stays in the cluster.
	NotPruned Action = "not pruned"
)

// Step is one object in a plan.
type Step struct {
	Phase  string `json:"phase"`
	Wave   int    `json:"wave"`
	Action Action `json:"action"`
	Object string `json:"object"`
	// Note says why a step is not taken, if no finding does.
	Note string `json:"note,omitempty"`
	// Diff compares the rendered manifests, in unified form and with a Secret's values hidden.
	Diff string `json:"diff,omitempty"`
}

// Dip is a fall in a workload's available replicas.
type Dip struct {
	Object string `json:"object"`
	Before int32  `json:"before"`
	Lowest int32  `json:"lowest"`
	After  int32  `json:"after"`
}

// Rank orders verdicts, worst first. The empty verdict comes last.
func (v Verdict) Rank() int {
	if v == "" || v == Converges {
		return len(Verdicts())
	}
	return slices.Index(Verdicts(), v)
}

// Decide sorts the findings, worst verdict first, and takes the app's verdict from the first.
func (a *App) Decide() {
	slices.SortStableFunc(a.Findings, func(x, y Finding) int { return cmp.Compare(x.Verdict.Rank(), y.Verdict.Rank()) })
	a.Verdict = Converges
	if len(a.Findings) == 0 {
		a.Findings = []Finding{} // JSON shows an empty list, and not null
	} else {
		a.Verdict = cmp.Or(a.Findings[0].Verdict, Converges)
	}
}

// Fails reports whether the app fails the run.
func (a App) Fails() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Fails })
}
