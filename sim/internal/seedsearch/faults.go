// Package seedsearch runs a simulation with many seeds and injected faults, to find an ordering that fails.
package seedsearch

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsim/gitopsim/sim/internal/journal"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	maxFaults        = 4
	minFaultDuration = 2 * time.Second
	maxFaultDuration = 40 * time.Second
	resolution       = 10 * time.Millisecond
)

// Each calls try for every seed, on all cores, and returns the results in the seeds' order.
func Each[T any](ctx context.Context, seeds []uint64, try func(ctx context.Context, seed uint64) (T, error)) ([]T, error) {
	results := make([]T, len(seeds))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, seed := range seeds {
		workers.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = try(ctx, seed)
			}
			return err
		})
	}
	return results, workers.Wait()
}

// ChangeTimes returns the times at which anything changed after since, as offsets from since.
func ChangeTimes(w *world.World, since time.Time) []time.Duration {
	var offsets []time.Duration
	for entry := range journal.At(w.Store.Published()).Since(0) {
		if entry.Time.After(since) {
			offsets = append(offsets, entry.Time.Sub(since))
		}
	}
	return slices.Compact(offsets)
}

// RandomFaults returns one to four faults, chosen by the seed. Each begins just before a time at which something
// changes in a run without faults, because a fault during a quiet minute tests nothing.
func RandomFaults(seed uint64, changeTimes []time.Duration) []world.Fault {
	if len(changeTimes) == 0 {
		return nil
	}
	rng, kinds := rand.New(rand.NewPCG(seed, 0)), world.FaultKinds()
	between := func(low, high time.Duration) time.Duration {
		return (low + time.Duration(rng.Int64N(int64(high-low)))).Truncate(resolution)
	}
	faults := make([]world.Fault, 1+rng.IntN(maxFaults))
	for i := range faults {
		changeTime := changeTimes[rng.IntN(len(changeTimes))]
		faults[i] = world.Fault{
			Kind:  kinds[rng.IntN(len(kinds))],
			After: max(between(changeTime-time.Second, changeTime), 0),
			For:   between(minFaultDuration, maxFaultDuration).Round(time.Second),
		}
	}
	slices.SortStableFunc(faults, func(a, b world.Fault) int { return int(a.After/resolution - b.After/resolution) })
	return faults
}

// Shrink returns the smallest subset of the faults with which try still fails, and that failure. There are so few
// faults that it tries every subset, smallest first.
func Shrink(faults []world.Fault, failure string, try func([]world.Fault) (failure string, err error)) ([]world.Fault, string, error) {
	for size := 1; size < len(faults); size++ {
		for mask := range uint(1) << len(faults) {
			if bits.OnesCount(mask) != size {
				continue
			}
			var subset []world.Fault
			for i, fault := range faults {
				if mask&(1<<i) != 0 {
					subset = append(subset, fault)
				}
			}
			if failure, err := try(subset); failure != "" || err != nil {
				return subset, failure, err
			}
		}
	}
	return faults, failure, nil
}
