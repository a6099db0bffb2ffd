// Package search tries seeds and faults, looking for the ordering that breaks something.
package search

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const (
	mostFaults    = 4
	shortestSpell = 2 * time.Second
	longestSpell  = 40 * time.Second
	resolution    = 10 * time.Millisecond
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

// Faults returns the faults that a seed stands for. Each begins at about one of
// the moments given: those at which something happens in a run without faults,
// since a fault in a quiet minute tests nothing.
func Faults(seed uint64, moments []time.Duration) []world.Fault {
	if len(moments) == 0 {
		return nil
	}
	random, kinds := rand.New(rand.NewPCG(seed, 0)), world.FaultKinds()
	between := func(least, most time.Duration) time.Duration {
		return (least + time.Duration(random.Int64N(int64(most-least)))).Truncate(resolution)
	}
	faults := make([]world.Fault, 1+random.IntN(mostFaults))
	for i := range faults {
		moment := moments[random.IntN(len(moments))]
		faults[i] = world.Fault{
			Kind:  kinds[random.IntN(len(kinds))],
			After: max(between(moment-time.Second, moment), 0),
			For:   between(shortestSpell, longestSpell).Round(time.Second),
		}
	}
	slices.SortStableFunc(faults, func(a, b world.Fault) int { return int(a.After/resolution - b.After/resolution) })
	return faults
}

// Shrink returns the smallest subset of faults with which try still fails, and
// that failure. There are few enough to try every subset, the smallest first.
func Shrink(faults []world.Fault, failure string, try func([]world.Fault) (failure string, err error)) ([]world.Fault, string, error) {
	for size := 1; size < len(faults); size++ {
		for chosen := range uint(1) << len(faults) {
			if bits.OnesCount(chosen) != size {
				continue
			}
			var subset []world.Fault
			for i, fault := range faults {
				if chosen&(1<<i) != 0 {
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
