package early

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

var allowedGarbage atomic.Int64

// AllowGarbage lets the heap grow by at least some bytes between collections. It is for a command that soon exits, and
// whose time matters more than its memory. It takes effect at the next collection.
func AllowGarbage(bytes int64) { allowedGarbage.Store(bytes) }

// tuneGC sets the GC percentage from the size of the live heap, and runs again after each collection.
func tuneGC() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), 4<<20)
	debug.SetGCPercent(int(100 * headroom(live) / live))
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}

// headroom returns how many bytes the heap may grow by before the next collection. A small cluster keeps a small heap.
// A medium one may grow to a fixed size, and so is rarely collected. A large one grows by a fraction of its size.
func headroom(live int64) int64 {
	const smallHeap, minHeadroom = 24 << 20, 32 << 20
	mediumHeap, fraction := int64(176<<20), live/3
	if allowedGarbage.Load() > 0 {
		mediumHeap, fraction = 400<<20, live*3/4 // with 1,000 apps, a fifth less time for a third more memory
	}
	return max(minHeadroom, allowedGarbage.Load(), min(5*(live-smallHeap), mediumHeap-live), fraction)
}
