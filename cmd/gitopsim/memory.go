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
)

// memoryGlance is how often the heap is looked at, which is too soon for much to be written to it.
const memoryGlance = 20 * time.Millisecond

// capMemory gives a command --max-memory. Templates and Jsonnet run in this
// process and cannot be stopped, so the only way to refuse one is to give up.
func capMemory(cmd *cobra.Command) *cobra.Command {
	limit := resource.QuantityValue{Quantity: resource.MustParse("4Gi")}
	cmd.Flags().Var(&limit, "max-memory", "give up beyond this much memory")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if limit.Sign() <= 0 {
			return errors.New("--max-memory must be a size such as 4Gi")
		}
		done := make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for glances := time.Tick(memoryGlance); ; {
			select {
			case err := <-done:
				return err
			case <-glances:
			}
			if metrics.Read(heap); heap[0].Value.Uint64() > uint64(limit.Value()) {
				return fmt.Errorf("gave up at more than %s of memory: look for a template or a Jsonnet file that builds something huge, or raise --max-memory", &limit)
			}
		}
	}
	return cmd
}

// shrinkAtRest gives back, until ctx ends, the memory that each burst of work has left
// behind. The runtime would keep room for another, and a cluster mostly stands idle.
func shrinkAtRest(ctx context.Context) {
	const glance, quiet, burst = 500 * time.Millisecond, 1 << 20, 16 << 20
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var atLastGlance, atLastShrink uint64
	debug.FreeOSMemory() // starting was a burst too
	for glances := time.Tick(glance); ; {
		select {
		case <-ctx.Done():
			return
		case <-glances:
		}
		metrics.Read(heap)
		allocated, live := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		// A collection costs in proportion to what is live, so the burst must have been too.
		if allocated-atLastGlance < quiet && allocated-atLastShrink > max(burst, live/2) {
			runtime.GC() // pooled buffers outlive one collection
			debug.FreeOSMemory()
			atLastShrink = allocated
		}
		atLastGlance = allocated
	}
}
