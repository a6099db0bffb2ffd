//go:build unix

package bench

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

const mebibyte = 1 << 20

// measure runs a benchmark's loop over work, and reports the mean time of one
// round, both as it passed and as all the process's threads spent it.
func measure(b *testing.B, unit time.Duration, work func()) { measureMean(b, unit, 1, work) }

// measureMean is measure for work that is too short to be done only once, even with -benchtime 1x.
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

// report gives a total time as the mean of a round, in place of the usual nanoseconds.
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

// liveHeap is how many bytes are still in use after a collection.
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
