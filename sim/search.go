package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/gitopsim/gitopsim/sim/internal/scenario"
	"github.com/gitopsim/gitopsim/sim/internal/seedsearch"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const maxSeeds = 10_000_000

// Search configures a seed search. With seed 1, every timer runs exactly on time. Every other seed varies the
// controllers' latencies, the pods' start times, the order within a sync wave and the polls' jitter.
type Search struct {
	// Seeds is how many seeds to try, counting up from the seed that a single run would use.
	Seeds int
	// Faults also injects random faults for each seed, and requires the cluster to converge after they end.
	Faults bool
	// Shards splits the seeds into that many parts, and Shard, counted from 1, is the part to try.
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

// Finds is the result of a seed search.
type Finds struct {
	Tried int `json:"tried"`
	// Failing lists the seeds that fail. The failure that is reported is the first seed's.
	Failing []uint64 `json:"failing,omitempty"`
	// Faults is the smallest set of faults with which the first failing seed still fails, written as scenario
	// steps.
	Faults []string `json:"faults,omitempty"`

	faults []world.Fault
}

// trial is the outcome of one seed.
type trial struct {
	failure  string
	baseline seedsearch.Baseline
	faults   []world.Fault
	// rerun runs the same seed with other faults.
	rerun func([]world.Fault) (failure string, err error)
}

// run tries every seed, and returns the failure of the first seed that fails, with its faults shrunk.
func (s Search) run(ctx context.Context, first uint64, progress func(string), try func(seed uint64) (trial, error)) (*Finds, string, error) {
	seeds, err := s.seeds(first)
	if err != nil {
		return nil, "", err
	}
	var tried atomic.Int64
	report := func(more int64) { progress(fmt.Sprintf("%d of %d seeds tried", tried.Add(more), len(seeds))) }
	report(0)
	trials, err := seedsearch.Each(ctx, seeds, func(_ context.Context, seed uint64) (trial, error) {
		defer report(1)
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
	progress(fmt.Sprintf("seed %d fails; narrowing the failure down", finds.Failing[0]))
	faults, failure, err := seedsearch.Shrink(t.faults, t.failure, t.rerun)
	finds.faults = faults
	for _, fault := range faults {
		finds.Faults = append(finds.Faults, fmt.Sprintf("- fault: {kind: %s, after: %s, for: %s}", fault.Kind, fault.After, fault.For))
	}
	return finds, failure, err
}

// nothingToCheck is the failure of a search whose faults could not have made any seed fail.
const nothingToCheck = "the faults test nothing in this scenario: expect and absent steps are not checked under faults, " +
	"and no app, Deployment, StatefulSet or DaemonSet is ready at its end; add one, or a never or always step, or run it without faults"

// Search runs the scenario with many seeds, on all cores. The Result is for the first seed that fails or, if
// none fails, for the first seed.
//
// With faults, every never and always step must hold, and the apps that end up ready without faults must end up
// ready with them. If no app does, the workloads are compared instead. If that leaves nothing to check with any
// seed, the Result is a failure, and its Search field is nil.
func (s *Scenario) Search(ctx context.Context, options Options, seedSearch Search) (Result, error) {
	options = s.withFileDefaults(options)
	var anyBaseline atomic.Bool
	progress := func(text string) { options.progress("%s: %s", s.Name, text) }
	finds, failure, err := seedSearch.run(ctx, options.Seed, progress, func(seed uint64) (trial, error) {
		options := options
		options.Seed = seed
		t, err := s.trySeed(ctx, options, seedSearch.Faults)
		if len(t.baseline) > 0 {
			anyBaseline.Store(true)
		}
		return t, err
	})
	if err != nil {
		return Result{}, err
	}
	if failure != "" {
		options.Seed = finds.Failing[0]
	} else if seedSearch.Faults && !anyBaseline.Load() && !s.hasInvariant() {
		failure, finds = nothingToCheck, nil
	}
	result, err := s.Run(ctx, options)
	result.Passed, result.Failure, result.Search = failure == "", failure, finds
	return result, err
}

// hasInvariant reports whether the scenario or a file that it includes has a never or an always step. The scenario
// must have run successfully, which rules out a cycle of includes.
func (s *Scenario) hasInvariant() bool {
	return slices.ContainsFunc(s.parsed.Steps, func(step scenario.Step) bool {
		if step.Include == nil {
			return step.IsInvariant()
		}
		included, err := loadScenario(filepath.Join(filepath.Dir(s.File), string(*step.Include)))
		return err == nil && included.hasInvariant()
	})
}

// trySeed runs the scenario as written. With faults, it then runs the scenario's actions twice more: without
// faults for a baseline, and with the seed's faults.
func (s *Scenario) trySeed(ctx context.Context, options Options, withFaults bool) (trial, error) {
	run := func(faults []world.Fault, play func(context.Context, *world.World) error) (*world.World, string, error) {
		w, err := options.newWorld()
		if err != nil {
			return nil, "", err
		}
		if err := injectFaults(w, faults); err != nil {
			return nil, "", err
		}
		if failure, failed := errors.AsType[*scenario.Error](play(ctx, w)); failed && ctx.Err() == nil {
			return w, failure.Error(), nil
		}
		return w, "", ctx.Err()
	}
	if _, failure, err := run(nil, s.parsed.Play); failure != "" || err != nil || !withFaults {
		return trial{failure: failure}, err
	}
	w, failure, err := run(nil, s.parsed.PlayUnderFaults)
	if failure != "" || err != nil {
		return trial{failure: failure}, err
	}
	baseline := seedsearch.NewBaseline(w)
	t := trial{baseline: baseline, faults: seedsearch.RandomFaults(options.Seed, seedsearch.ChangeTimes(w, w.Origin.Start))}
	t.rerun = func(faults []world.Fault) (string, error) {
		w, failure, err := run(faults, s.parsed.PlayUnderFaults)
		if failure != "" || err != nil {
			return failure, err
		}
		return baseline.Compare(w), nil
	}
	t.failure, err = t.rerun(t.faults)
	return t, err
}

func injectFaults(w *world.World, faults []world.Fault) error {
	return w.Loop.Do(func() {
		for _, fault := range faults {
			w.Inject(fault)
		}
	})
}
