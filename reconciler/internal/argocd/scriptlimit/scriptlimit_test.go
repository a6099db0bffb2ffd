package scriptlimit

import (
	"context"
	"errors"
	"testing"
)

func TestADoublingValueIsStoppedNearTheMemoryLimit(t *testing.T) {
	// The script must be stopped wherever its steps fall between samples, and even if garbage collection hides
	// its growth for a while.
	for period := 3; period < 3*sampleInterval; period++ {
		for _, garbage := range []uint64{0, maxGrowth} {
			var now heapSample
			size := uint64(1)
			m := newMeter(func() heapSample { return heapSample{now.inUse + garbage, now.allocated} })
			for step := 1; m.Done() == nil; step++ {
				if step%period == 0 {
					size *= 2
					now, garbage = heapSample{now.inUse + size, now.allocated + size}, garbage-min(garbage, size)
				}
			}
			if !errors.Is(m.Err(), errMemory) || size > 2*maxGrowth {
				t.Errorf("doubling every %d steps ended at %d MiB with: %v", period, size>>20, m.Err())
			}
		}
	}
}

func TestGarbageDoesNotCountTowardsTheMemoryLimit(t *testing.T) {
	var now heapSample
	m := newMeter(func() heapSample { return now })
	steps := 1
	for ; m.Done() == nil; steps++ {
		now.allocated += largeAllocation
	}
	if !errors.Is(m.Err(), context.DeadlineExceeded) || steps != maxSteps {
		t.Errorf("stopped after %d steps with: %v", steps, m.Err())
	}
}
