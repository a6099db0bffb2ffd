package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/early"
)

// heapCheckInterval is how often --max-memory is checked. The heap cannot grow by much in this time.
const heapCheckInterval = 20 * time.Millisecond

// maxGarbage is how far the heap of a small simulation grows between collections. Garbage counts towards --max-memory,
// so a low limit allows less.
const maxGarbage = 128 << 20

// withMemoryLimit adds --max-memory to a command. It limits this process, which holds the simulated clusters.
// Renders and scripts run in worker processes, which have limits of their own.
func withMemoryLimit(cmd *cobra.Command) *cobra.Command {
	limit := resource.QuantityValue{Quantity: resource.MustParse("4Gi")}
	cmd.Flags().Var(&limit, "max-memory", "stop with an error if the heap grows past this size")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if limit.Sign() <= 0 {
			return errors.New("--max-memory must be a size such as 4Gi")
		}
		early.AllowGarbage(min(limit.Value()/16, maxGarbage))
		done := make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for ticks := time.Tick(heapCheckInterval); ; {
			select {
			case err := <-done:
				return err
			case <-ticks:
			}
			if metrics.Read(heap); heap[0].Value.Uint64() > uint64(limit.Value()) {
				return fmt.Errorf("stopped after using more than %s of memory: simulate fewer or smaller objects, or raise --max-memory", &limit)
			}
		}
	}
	return cmd
}

// releaseMemoryWhenIdle returns unused memory to the operating system after each burst of work, until ctx
// ends. The Go runtime would keep that memory for the next burst, but a cluster is idle most of the time.
func releaseMemoryWhenIdle(ctx context.Context) {
	const interval, idleBytes, minBurstBytes = 500 * time.Millisecond, 1 << 20, 16 << 20
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atLastTick, atLastRelease uint64
	debug.FreeOSMemory() // startup counts as a burst
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(heap)
		allocated, live := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		// The cost of a collection grows with the live heap, so a larger heap needs a larger burst to justify one.
		if allocated-atLastTick < idleBytes && allocated-atLastRelease > max(minBurstBytes, live/2) {
			runtime.GC() // an extra collection, because buffers in a sync.Pool survive the first
			debug.FreeOSMemory()
			atLastRelease = allocated
		}
		atLastTick = allocated
	}
}
