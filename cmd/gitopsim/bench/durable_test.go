//go:build unix

package bench

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// This file has the benchmarks that deploy a fleet as a user's script would, with the kubectl on PATH.

// BenchmarkDurableFleet also runs the earlier build, if there is one, and reports the ratios.
func BenchmarkDurableFleet(b *testing.B) {
	for _, f := range []fleet{100, fleet(*largest)} {
		b.Run(f.String(), func(b *testing.B) {
			var now, before fleetCost
			script := f.argoScript(b)
			for b.Loop() {
				if now.add(b, *program, script); *baseline != "" {
					before.add(b, *baseline, script)
				}
			}
			if now.report(b); *baseline != "" {
				b.ReportMetric(before.elapsed.Seconds()/now.elapsed.Seconds(), "speed-up")
				b.ReportMetric(now.peakMemory/before.peakMemory, "peak/baseline")
			}
		})
	}
}

func BenchmarkDurableFluxFleet(b *testing.B) {
	var flux, argo fleetCost
	fluxScript, argoScript := fleet(100).fluxScript(b), fleet(100).argoScript(b)
	for b.Loop() {
		flux.add(b, *program, fluxScript)
		argo.add(b, *program, argoScript)
	}
	flux.report(b)
	b.ReportMetric(flux.elapsed.Seconds()/argo.elapsed.Seconds(), "s/argo")
	b.ReportMetric(flux.cpu.Seconds()/argo.cpu.Seconds(), "cpu-s/argo")
}

// fleetScript says how to deploy a fleet, and how to tell that it is ready.
type fleetScript struct {
	apps    int
	flags   []string // for gitopsim up
	objects []string
	listing []string // the arguments of kubectl get, which prints one word for each app
	ready   string
}

func (f fleet) argoScript(b *testing.B) fleetScript {
	return fleetScript{
		apps: int(f), flags: []string{"--repo", fleetURL + "=" + repositoryOf(b, f.files())}, objects: f.applications(),
		listing: []string{"applications", "-n", "argocd", "-o", "jsonpath={range .items[*]}{.status.sync.status}/{.status.health.status} {end}"},
		ready:   "Synced/Healthy",
	}
}

func (f fleet) fluxScript(b *testing.B) fleetScript {
	return fleetScript{
		apps: int(f), flags: []string{"--with", "flux", "--repo", fleetURL + "=" + repositoryOf(b, f.fluxFiles())}, objects: f.fluxObjects("1h"),
		listing: []string{"kustomizations", "-n", "flux-system", "-o", `jsonpath={range .items[*]}{.status.conditions[?(@.type=="Ready")].status} {end}`},
		ready:   "True",
	}
}

// fleetCost is the total of several runs of a script. The CPU time and the memory, in MiB, are those of gitopsim up.
type fleetCost struct {
	elapsed, cpu time.Duration
	peakMemory   float64
}

func (c *fleetCost) add(b *testing.B, program string, script fleetScript) {
	p := up(b, program, script.flags...)
	began := time.Now()
	p.kubectl(b, strings.Join(script.objects, "\n"), "create", "--validate=false", "-f", "-")
	for ready, ticks := 0, 0; ready < script.apps; ticks++ {
		if ticks > int(time.Hour/tick) {
			b.Fatalf("after an hour only %d of %d apps are %s", ready, script.apps, script.ready)
		}
		p.advance(b)
		ready = strings.Count(p.kubectl(b, "", append([]string{"get"}, script.listing...)...), script.ready)
	}
	c.elapsed += time.Since(began)
	p.stop()
	state := p.command.ProcessState
	c.cpu += state.UserTime() + state.SystemTime()
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes, where the others count KiB
		peak *= 1024
	}
	c.peakMemory += peak / mebibyte
}

func (c *fleetCost) report(b *testing.B) {
	report(b, c.elapsed, time.Second, "")
	report(b, c.cpu, time.Second, "cpu-")
	b.ReportMetric(c.peakMemory/float64(b.N), "peak-MiB")
}

func (p *process) kubectl(b *testing.B, input string, arguments ...string) string {
	command := exec.Command("kubectl", append([]string{"--kubeconfig", filepath.Join(p.dir, "kubeconfig"), "--cache-dir", filepath.Join(p.dir, "cache")}, arguments...)...)
	command.Stdin = strings.NewReader(input)
	return run(b, command)
}
