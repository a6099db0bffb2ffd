package early

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets the heap grow between collections by what suits its size,
// and does so again after each one: a small cluster stays small, and a middling
// one trades memory that nobody misses for a third as many collections.
func paceCollector() {
	const least, comfortable = 32 << 20, 400 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := max(int64(sample[0].Value.Uint64()), 4<<20)
	room := max(least, min(3*(live-least), comfortable-live), live*3/4)
	debug.SetGCPercent(int(100 * room / live))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
