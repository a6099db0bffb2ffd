package sim

import (
	"context"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/search"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// Rehearsal is a [Report] with what led to it.
type Rehearsal struct {
	*Report
	// Search is set if more than one ordering was asked for.
	Search *Finds `json:"search,omitempty"`

	end  *store.View
	hide func(string) string
}

// Check rehearses a repository, or the change from a base revision to its working
// tree, and never writes to it. An error means that the rehearsal could not be
// held; what is wrong with the repository's apps is in the report.
//
// The zero [Search] tries one ordering. With more, the report is that of the first
// seed that fails, with the fewest faults that make it, or else of the first seed.
func Check(ctx context.Context, options CheckOptions, how Search) (Rehearsal, error) {
	if progress := options.Progress; progress != nil {
		var one sync.Mutex
		options.Progress = func(text string) {
			one.Lock()
			defer one.Unlock()
			progress(text)
		}
	}
	plan, err := check.Prepare(ctx, options)
	if err != nil {
		return Rehearsal{}, err
	}
	result, seed := Rehearsal{hide: plan.Hider()}, options.Seed
	var faults []world.Fault
	if how != (Search{}) {
		result.Search, _, err = how.run(ctx, seed, func(seed uint64) (trial, error) {
			return tryPlan(ctx, plan, seed, how.Faults)
		})
		if err != nil {
			return Rehearsal{}, err
		}
		if len(result.Search.Failing) > 0 {
			seed, faults = result.Search.Failing[0], result.Search.faults
		}
	}
	played, err := playPlan(ctx, plan, seed, faults)
	if err != nil {
		return Rehearsal{}, err
	}
	result.Report, result.end = played.report, played.world.Store.Published()
	return result, nil
}

// Timeline lists what changed during the rehearsal, oldest first, without any Secret's value.
func (r Rehearsal) Timeline() []Change {
	changes := []Change{}
	for entry := range journal.At(r.end).Since(0) {
		changes = append(changes, changeOf(entry.Redacted(r.hide)))
	}
	return changes
}

type playedPlan struct {
	report *Report
	world  *world.World
	// committed is when the change was, from which the faults count.
	committed time.Time
}

func playPlan(ctx context.Context, plan *check.Plan, seed uint64, faults []world.Fault) (played playedPlan, err error) {
	played.report, err = plan.Rehearse(ctx, seed, func(w *world.World) error {
		played.world, played.committed = w, w.Now()
		return inject(w, faults)
	})
	return played, err
}

func (p playedPlan) failure() string {
	if p.report == nil || p.report.Passed {
		return ""
	}
	return "the check fails"
}

func tryPlan(ctx context.Context, plan *check.Plan, seed uint64, withFaults bool) (trial, error) {
	calm, err := playPlan(ctx, plan, seed, nil)
	if err != nil || !calm.report.Passed || !withFaults {
		return trial{failure: calm.failure()}, err
	}
	t := trial{faults: search.Faults(seed, search.Moments(calm.world, calm.committed))}
	t.again = func(faults []world.Fault) (string, error) {
		played, err := playPlan(ctx, plan, seed, faults)
		return played.failure(), err
	}
	t.failure, err = t.again(t.faults)
	return t, err
}
