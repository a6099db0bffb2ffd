package sim

import (
	"context"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/sim/internal/seedsearch"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

// CheckOptions says what [Check] should check. The zero value means the current folder, with no base revision.
type CheckOptions = check.Options

type (
	// Report is the result of [Check]. Its JSON form is the output of "gitopsim check -o json".
	Report = report.Report
	// AppReport is the result for one Application.
	AppReport = report.App
	// Finding is a problem, with its file and line and how to fix it.
	Finding = report.Finding
	// PlanStep is one effect that the change has on an object.
	PlanStep = report.Step
	// Verdict summarizes an [AppReport].
	Verdict = report.Verdict
	// CheckOutcome summarizes a [Report].
	CheckOutcome = report.Outcome
	// Impact lists what a change does to the clusters.
	Impact = report.Impact
	// ChangedFile says which apps a changed file reaches, and whether it was judged.
	ChangedFile = report.File
)

// The outcomes.
const (
	OutcomePass       = report.Pass
	OutcomeFail       = report.Fail
	OutcomeIncomplete = report.Incomplete
)

// The verdicts.
const (
	Converges = report.Converges
	Invalid   = report.Invalid
	Refused   = report.Refused
	Stalls    = report.Stalls
	Degraded  = report.Degraded
	Drifts    = report.Drifts
	Fights    = report.Fights
	Unknown   = report.Unknown
)

// ExplainRule says in one sentence what the rule of a [Finding] reports. It returns "" if there is no such rule.
func ExplainRule(name string) string {
	for _, rule := range rules.Table() {
		if string(rule.Name) == name {
			return rule.Explanation
		}
	}
	return ""
}

// Rehearsal is a [Report], together with the simulated run that produced it.
type Rehearsal struct {
	*Report
	// Search is set if a seed search was requested.
	Search *Finds `json:"search,omitempty"`

	run *check.Rehearsal
}

// Check simulates the deployment of a repository, or of the change from a base revision to the working tree. It
// never writes to the repository. An error means that the check could not run; problems with the repository's apps
// are in the report.
//
// The zero [Search] tries one seed. With more seeds, the report is for the first seed that fails, with the fewest
// faults that make it fail. If no seed fails, the report is for the first seed.
func Check(ctx context.Context, options CheckOptions, seedSearch Search) (Rehearsal, error) {
	var mu sync.Mutex
	progress := options.Progress
	options.Progress = func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if progress != nil {
			progress(text)
		}
	}
	plan, err := check.Prepare(ctx, options)
	if err != nil {
		return Rehearsal{}, secrets.HideInError(err)
	}
	result := Rehearsal{Report: plan.First.Report, run: plan.First}
	if seedSearch == (Search{}) {
		return result, nil
	}
	result.Search, _, err = seedSearch.run(ctx, options.Seed, options.Progress, func(seed uint64) (trial, error) { return tryPlan(ctx, plan, seed, seedSearch.Faults) })
	if err == nil && len(result.Search.Failing) > 0 {
		if result.run, err = runPlan(ctx, plan, result.Search.Failing[0], result.Search.faults); err == nil {
			result.Report = result.run.Report
		}
	}
	if err != nil {
		return Rehearsal{}, secrets.HideInError(err)
	}
	return result, nil
}

// Timeline lists what changed during the run, oldest first and one environment after another. If there are
// several environments, each cluster's name begins with that of its environment. Secret values are masked.
func (r Rehearsal) Timeline() []Change {
	changes := []Change{}
	var earlier uint64 // the last sequence number of the environments so far
	for _, environment := range r.run.Environments {
		entries := journal.At(environment.World.Store.Published())
		for entry := range entries.Since(0) {
			entry.Ref.Name = r.run.Masker.Text(entry.Ref.Name)
			change := newChange(entry.Masked(r.run.Masker))
			if change.Sequence += earlier; change.Cause != 0 {
				change.Cause += earlier
			}
			if environment.Name != "" && change.Cluster != "" {
				change.Cluster = environment.Name + "/" + change.Cluster
			}
			changes = append(changes, change)
		}
		earlier += entries.Head().Sequence
	}
	return changes
}

// runPlan rehearses a plan with a seed. Every environment gets the same faults.
func runPlan(ctx context.Context, plan *check.Plan, seed uint64, faults []world.Fault) (*check.Rehearsal, error) {
	if seed == plan.First.Report.Seed && len(faults) == 0 {
		return plan.First, nil
	}
	return plan.Rehearse(ctx, seed, func(w *world.World) error { return injectFaults(w, faults) })
}

// failureOf says how a rehearsal fails a seed search, or returns "". What the first seed could not judge is
// missing for every seed, and so tells none apart.
func failureOf(plan *check.Plan, run *check.Rehearsal) string {
	switch {
	case run.Report.Outcome == OutcomeFail:
		return "the check fails"
	case !run.Report.Passed && plan.First.Report.Passed:
		return "the check is incomplete"
	}
	return ""
}

func tryPlan(ctx context.Context, plan *check.Plan, seed uint64, withFaults bool) (trial, error) {
	withoutFaults, err := runPlan(ctx, plan, seed, nil)
	if err != nil {
		return trial{}, err
	}
	if failure := failureOf(plan, withoutFaults); failure != "" || !withFaults {
		return trial{failure: failure}, nil
	}
	var changeTimes []time.Duration
	for _, environment := range withoutFaults.Environments {
		changeTimes = append(changeTimes, seedsearch.ChangeTimes(environment.World, environment.Committed)...)
	}
	t := trial{faults: seedsearch.RandomFaults(seed, changeTimes)}
	t.rerun = func(faults []world.Fault) (string, error) {
		run, err := runPlan(ctx, plan, seed, faults)
		if err != nil {
			return "", err
		}
		return failureOf(plan, run), nil
	}
	t.failure, err = t.rerun(t.faults)
	return t, err
}
