package sim

import (
	"context"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/search"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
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

// Rehearsal is a [Report], together with the simulated run that produced it.
type Rehearsal struct {
	*Report
	// Search is set if a seed search was requested.
	Search *Finds `json:"search,omitempty"`

	end    *store.View
	redact func(string) string
}

// Check simulates the deployment of a repository, or of the change from a base revision to the working tree. It
// never writes to the repository. An error means that the check could not run; problems with the repository's apps
// are in the report.
//
// The zero [Search] tries one seed. With more seeds, the report is for the first seed that fails, with the fewest
// faults that make it fail. If no seed fails, the report is for the first seed.
func Check(ctx context.Context, options CheckOptions, seedSearch Search) (Rehearsal, error) {
	if progress := options.Progress; progress != nil {
		var mu sync.Mutex
		options.Progress = func(text string) {
			mu.Lock()
			defer mu.Unlock()
			progress(text)
		}
	}
	plan, err := check.Prepare(ctx, options)
	if err != nil {
		return Rehearsal{}, err
	}
	result, seed := Rehearsal{redact: plan.Hider()}, options.Seed
	var faults []world.Fault
	if seedSearch != (Search{}) {
		result.Search, _, err = seedSearch.run(ctx, seed, func(seed uint64) (trial, error) {
			return tryPlan(ctx, plan, seed, seedSearch.Faults)
		})
		if err != nil {
			return Rehearsal{}, err
		}
		if len(result.Search.Failing) > 0 {
			seed, faults = result.Search.Failing[0], result.Search.faults
		}
	}
	run, err := runPlan(ctx, plan, seed, faults)
	if err != nil {
		return Rehearsal{}, err
	}
	result.Report, result.end = run.report, run.world.Store.Published()
	return result, nil
}

// Timeline lists what changed during the run, oldest first. Secret values are masked.
func (r Rehearsal) Timeline() []Change {
	changes := []Change{}
	for entry := range journal.At(r.end).Since(0) {
		changes = append(changes, newChange(entry.Redacted(r.redact)))
	}
	return changes
}

type planRun struct {
	report *Report
	world  *world.World
	// commitTime is when the change was committed. The faults' delays count from then.
	commitTime time.Time
}

func runPlan(ctx context.Context, plan *check.Plan, seed uint64, faults []world.Fault) (run planRun, err error) {
	run.report, err = plan.Rehearse(ctx, seed, func(w *world.World) error {
		run.world, run.commitTime = w, w.Now()
		return injectFaults(w, faults)
	})
	return run, err
}

func (p planRun) failure() string {
	if p.report == nil || p.report.Passed {
		return ""
	}
	return "the check fails"
}

func tryPlan(ctx context.Context, plan *check.Plan, seed uint64, withFaults bool) (trial, error) {
	withoutFaults, err := runPlan(ctx, plan, seed, nil)
	if err != nil || !withoutFaults.report.Passed || !withFaults {
		return trial{failure: withoutFaults.failure()}, err
	}
	t := trial{faults: search.RandomFaults(seed, search.ChangeTimes(withoutFaults.world, withoutFaults.commitTime))}
	t.rerun = func(faults []world.Fault) (string, error) {
		run, err := runPlan(ctx, plan, seed, faults)
		return run.failure(), err
	}
	t.failure, err = t.rerun(t.faults)
	return t, err
}
