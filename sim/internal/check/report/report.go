// Package report holds what a rehearsal found. Its JSON form is the output of
// "gitopsim check -o json".
package report

import (
	"cmp"
	"slices"
	"strconv"
)

// Verdict is what becomes of an app.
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

// Verdicts lists them all. Where several fit, the first after Converges wins.
func Verdicts() []Verdict {
	return []Verdict{Converges, Invalid, Refused, Stalls, Degraded, Drifts, Fights, Unknown}
}

// Report is the outcome of one rehearsal.
type Report struct {
	// Passed is set unless a finding fails the run.
	Passed bool `json:"passed"`
	// Base is the commit that was converged first, if there was one.
	Base string `json:"base,omitempty"`
	Seed uint64 `json:"seed"`
	// Roots are the files and folders that were applied by hand.
	Roots       []string `json:"roots"`
	Apps        []App    `json:"apps"`
	Assumptions []string `json:"assumptions"`
}

// Place is where something was written, from the repository's root. It may be empty, or lack its line.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Location gives "app/web.yaml:12".
func (p Place) Location() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// App is an Application, or else an ApplicationSet or a root that has a finding of its own.
type App struct {
	Name string `json:"name"`
	// Kind is Application, ApplicationSet or Root.
	Kind    string  `json:"kind"`
	Verdict Verdict `json:"verdict"`
	// BaseVerdict is empty without a base, and for an app that the change adds.
	BaseVerdict Verdict `json:"baseVerdict,omitempty"`
	// Removed is set if the change deletes the app.
	Removed bool `json:"removed,omitempty"`
	// Manual is set if the app is synced only when a person asks.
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

// Rules returns every [Finding.Rule], sorted.
func Rules() []string {
	return []string{
		"apply", "blocked", "compare", "deletion", "drift", "fight", "fight-under-load", "generates-nothing", "generator", "hook",
		"ignored", "missing-dependency", "missing-input", "new-assumption", "not-created", "not-pruned", "not-synced",
		"other-installation", "other-values", "render", "same-name", "spec", "stuck", "suspended", "sync-window",
		"unexplained", "unhealthy", "unstable-render", "wait", "warning",
	}
}

// Finding is one thing that is wrong, or worth knowing.
type Finding struct {
	// Rule names the sort of finding, and is what a configuration accepts.
	Rule string `json:"rule"`
	// Verdict is the one that the finding calls for. A deletion and a warning have none.
	Verdict Verdict `json:"verdict,omitempty"`
	// Object is like "Deployment shop/web".
	Object string `json:"object,omitempty"`
	Cause  string `json:"cause"`
	Place
	Events []string `json:"events,omitempty"`
	Remedy string   `json:"remedy,omitempty"`
	// New is set unless the base had the same finding.
	New bool `json:"new"`
	// Accepted is the reason that the configuration gives for accepting it.
	Accepted string `json:"accepted,omitempty"`
	// Fails is set if the finding fails the run.
	Fails bool `json:"fails"`

	// Detail tells apart findings of one rule about one object, and is the same at any revision.
	Detail string `json:"-"`
}

// Deletion is the rule of a finding that data may be lost. It fails a run, although it has no verdict.
const Deletion = "deletion"

// Same reports whether two findings are of one problem.
func (f Finding) Same(other Finding) bool {
	return f.Rule == other.Rule && f.Object == other.Object && f.Detail == other.Detail && f.Verdict == other.Verdict
}

// Action is what a sync does to an object.
type Action string

// The actions. Blocked is for a change in git that never reached the cluster, and Kept for such a removal.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Prune   Action = "prune"
	RunHook Action = "hook"
	Blocked Action = "not applied"
	Kept    Action = "not pruned"
)

// Step is one object in a plan.
type Step struct {
	Phase  string `json:"phase"`
	Wave   int    `json:"wave"`
	Action Action `json:"action"`
	Object string `json:"object"`
	// Note says why a step is not taken, if no finding does.
	Note string `json:"note,omitempty"`
	// Diff is between the rendered manifests, in unified form and with a Secret's values hidden.
	Diff string `json:"diff,omitempty"`
}

// Dip is a fall in a workload's available replicas.
type Dip struct {
	Object string `json:"object"`
	Before int32  `json:"before"`
	Lowest int32  `json:"lowest"`
	After  int32  `json:"after"`
}

// Decide puts the findings in order of weight, and takes the verdict from the first.
func (a *App) Decide() {
	rank := func(f Finding) int {
		if f.Verdict == "" {
			return len(Verdicts())
		}
		return slices.Index(Verdicts(), f.Verdict)
	}
	slices.SortStableFunc(a.Findings, func(x, y Finding) int { return cmp.Compare(rank(x), rank(y)) })
	a.Verdict = Converges
	if len(a.Findings) == 0 {
		a.Findings = []Finding{} // for JSON
	} else {
		a.Verdict = cmp.Or(a.Findings[0].Verdict, Converges)
	}
}

// Fails reports whether the app fails the run.
func (a App) Fails() bool {
	return slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Fails })
}
