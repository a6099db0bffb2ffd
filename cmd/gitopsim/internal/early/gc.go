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

// tuneGC sets the GC percentage from the size of the live heap, and runs again after each collection. A small
// cluster keeps a small heap. A medium one uses more memory, and collects a third as often.
func tuneGC() {
	const minHeadroom, mediumHeap = 32 << 20, 400 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), 4<<20)
	headroom := max(minHeadroom, allowedGarbage.Load(), min(3*(live-minHeadroom), mediumHeap-live), live*3/4)
	debug.SetGCPercent(int(100 * headroom / live))
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}
