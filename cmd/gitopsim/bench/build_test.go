//go:build unix

package bench

import (
	"flag"
	"os"
	"os/exec"
	"testing"
	"time"
)

var baselineSource = flag.String("baseline-source", "", "a checkout of an earlier commit, whose cold build is compared with this one")

// BenchmarkColdBuild builds the program with an empty build cache. Each build takes minutes.
func BenchmarkColdBuild(b *testing.B) {
	for _, build := range []struct{ name, command string }{
		{"go-build", "go build -o /dev/null ./cmd/gitopsim"},
		{"make-build", "rm -f bin/gitopsim && make build"}, // Go would not rebuild a program that is up to date
	} {
		b.Run(build.name, func(b *testing.B) {
			var now, before buildTime
			for b.Loop() {
				now.add(b, "../../..", build.command)
				if *baselineSource != "" {
					before.add(b, *baselineSource, build.command)
				}
			}
			report(b, now.elapsed, time.Second, "")
			report(b, now.cpu, time.Second, "cpu-")
			if *baselineSource != "" {
				b.ReportMetric(now.elapsed.Seconds()/before.elapsed.Seconds(), "s/baseline")
				b.ReportMetric(now.cpu.Seconds()/before.cpu.Seconds(), "cpu-s/baseline")
			}
		})
	}
}

type buildTime struct{ elapsed, cpu time.Duration }

// add runs a build in a checkout, and adds its times. Downloading the modules is not counted.
func (t *buildTime) add(b *testing.B, checkout, command string) {
	download := exec.Command("go", "list", "-deps", "./cmd/gitopsim")
	download.Dir = checkout
	run(b, download)

	build := exec.Command("sh", "-c", command)
	// This GOFLAGS replaces that of the user and of the Makefile that runs the benchmark.
	build.Dir, build.Env = checkout, append(os.Environ(), "GOCACHE="+b.TempDir(), "GOFLAGS=-buildvcs=false")
	began := time.Now()
	run(b, build)
	t.elapsed += time.Since(began)
	t.cpu += build.ProcessState.UserTime() + build.ProcessState.SystemTime()
}
