package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/search"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const maxSeeds = 10_000_000

// Search says which orderings to try. Seed 1 keeps every timer punctual; any
// other varies the controllers' latencies, pods' start times, the order within
// a wave and the polls' jitter.
type Search struct {
	// Seeds is how many are tried, counting up from the one that would be used otherwise.
	Seeds int
	// Faults also gives each seed faults of its own, and demands convergence once they have stopped.
	Faults bool
	// Shard and Shards, from 1, keep to one share of the seeds.
	Shard, Shards int
}

func (s Search) seeds(first uint64) ([]uint64, error) {
	shard, shards := cmp.Or(s.Shard, 1), cmp.Or(s.Shards, 1)
	if s.Seeds < 0 || s.Seeds > maxSeeds {
		return nil, fmt.Errorf("cannot try %d seeds: give a number from 1 to %d", s.Seeds, maxSeeds)
	}
	if shard < 1 || shard > shards {
		return nil, fmt.Errorf("there is no shard %d/%d: they count from 1", s.Shard, s.Shards)
	}
	if shard > max(s.Seeds, 1) {
		return nil, fmt.Errorf("shard %d/%d would try nothing; give at least as many seeds as shards", shard, shards)
	}
	var seeds []uint64
	for i := shard - 1; i < max(s.Seeds, 1); i += shards {
		seeds = append(seeds, cmp.Or(first, 1)+uint64(i))
	}
	return seeds, nil
}

// Finds is what a search came upon.
type Finds struct {
	Tried int `json:"tried"`
	// Failing lists the seeds that fail. The first is the one reported.
	Failing []uint64 `json:"failing,omitempty"`
	// Faults is the smallest set of that seed's faults with which it still fails, as scenario steps.
	Faults []string `json:"faults,omitempty"`

	faults []world.Fault
}

// trial is how one seed went.
type trial struct {
	failure string
	faults  []world.Fault
	again   func([]world.Fault) (failure string, err error)
}

// run tries every seed, and returns the failure of the first that fails.
func (s Search) run(ctx context.Context, first uint64, try func(seed uint64) (trial, error)) (*Finds, string, error) {
	seeds, err := s.seeds(first)
	if err != nil {
		return nil, "", err
	}
	trials, err := search.Each(ctx, seeds, func(_ context.Context, seed uint64) (trial, error) {
		t, err := try(seed)
		if t.failure == "" {
			return trial{}, err
		}
		return t, err
	})
	if err != nil {
		return nil, "", err
	}
	finds := &Finds{Tried: len(seeds)}
	for i, t := range trials {
		if t.failure != "" {
			finds.Failing = append(finds.Failing, seeds[i])
		}
	}
	if len(finds.Failing) == 0 {
		return finds, "", nil
	}
	t := trials[slices.Index(seeds, finds.Failing[0])]
	faults, failure, err := search.Shrink(t.faults, t.failure, t.again)
	finds.faults = faults
	for _, fault := range faults {
		finds.Faults = append(finds.Faults, fmt.Sprintf("- fault: {kind: %s, after: %s, for: %s}", fault.Kind, fault.After, fault.For))
	}
	return finds, failure, err
}

// Search is Run over many seeds, on all cores. The Result is that of the first
// seed that fails, or else of the first.
func (s *Scenario) Search(ctx context.Context, options Options, how Search) (Result, error) {
	options = s.complete(options)
	finds, failure, err := how.run(ctx, options.Seed, func(seed uint64) (trial, error) {
		options := options
		options.Seed = seed
		return s.try(ctx, options, how.Faults)
	})
	if err != nil {
		return Result{}, err
	}
	if failure != "" {
		options.Seed = finds.Failing[0]
	}
	result, err := s.Run(ctx, options)
	result.Passed, result.Failure, result.Search = failure == "", failure, finds
	return result, err
}

func (s *Scenario) try(ctx context.Context, options Options, withFaults bool) (trial, error) {
	play := func(ctx context.Context, faults []world.Fault, how func(context.Context, *world.World) error) (*world.World, string, error) {
		w, err := options.world()
		if err != nil {
			return nil, "", err
		}
		if err := inject(w, faults); err != nil {
			return nil, "", err
		}
		if failure := new(scenario.Error); errors.As(how(ctx, w), &failure) && ctx.Err() == nil {
			return w, failure.Error(), nil
		}
		return w, "", ctx.Err()
	}
	if _, failure, err := play(ctx, nil, s.parsed.Play); failure != "" || err != nil || !withFaults {
		return trial{failure: failure}, err
	}
	w, failure, err := play(ctx, nil, s.parsed.Endure)
	if failure != "" || err != nil {
		return trial{failure: failure}, err
	}
	calm := search.EndingOf(w)
	t := trial{faults: search.Faults(options.Seed, search.Moments(w, w.Origin.Start))}
	t.again = func(faults []world.Fault) (string, error) {
		w, failure, err := play(ctx, faults, s.parsed.Endure)
		if failure != "" || err != nil {
			return failure, err
		}
		return search.EndingOf(w).Shortfall(calm), nil
	}
	t.failure, err = t.again(t.faults)
	return t, err
}

func inject(w *world.World, faults []world.Fault) error {
	return w.Loop.Do(func() {
		for _, fault := range faults {
			w.Inject(fault)
		}
	})
}
