//go:build unix

package bench

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

const mebibyte = 1 << 20

// measure runs work in a benchmark loop, and reports the mean elapsed time and CPU time of one iteration.
func measure(b *testing.B, unit time.Duration, work func()) { measureMean(b, unit, 1, work) }

// measureMean is like measure, but repeats work in each iteration. It is for work that is too short to time
// in a single run, as -benchtime 1x would.
func measureMean(b *testing.B, unit time.Duration, times int, work func()) {
	runtime.GC()
	before := cpuTime(b)
	for b.Loop() {
		for range times {
			work()
		}
	}
	spent := cpuTime(b) - before
	report(b, b.Elapsed()/time.Duration(times), unit, "")
	report(b, spent/time.Duration(times), unit, "cpu-")
}

// report reports a total time as the mean of one iteration, in the given unit instead of ns/op.
func report(b *testing.B, total, unit time.Duration, prefix string) {
	name := map[time.Duration]string{time.Second: "s", time.Millisecond: "ms"}[unit]
	b.ReportMetric(float64(total)/float64(unit)/float64(b.N), prefix+name)
	b.ReportMetric(0, "ns/op")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// liveHeap returns how many bytes are still in use after a collection.
func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
