//go:build unix

package bench

import (
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

// This file has the benchmarks of in-memory clusters, which run in the benchmark's own process.

var largest = flag.Int("apps", 1000, "how many Applications the largest fleet has")

// recordedCases lists the recordings of Argo CD, without those of Flux in the folder below.
var recordedCases, _ = filepath.Glob("../../../fixtures/recorded/*.yaml")

// tick is how far the clock advances between two checks of a fleet's status.
const tick = 10 * time.Second

func BenchmarkNewCluster(b *testing.B) {
	create := func(b *testing.B, seed uint64) {
		_, err := sim.New(sim.Options{Seed: seed})
		check(b, err)
	}
	create(b, 1)
	b.Run("seed=same", func(b *testing.B) {
		measure(b, time.Millisecond, func() { create(b, 1) })
	})
	seed := uint64(1)
	b.Run("seed=new", func(b *testing.B) {
		measure(b, time.Millisecond, func() {
			seed++
			create(b, seed)
		})
	})
}

// BenchmarkReplay does the work of BenchmarkRecordedCases on one core and in this process, so that it can be
// profiled.
func BenchmarkReplay(b *testing.B) {
	measure(b, time.Second, func() { sim.Replay(b, recordedCases...) })
}

func BenchmarkFleet(b *testing.B) {
	for _, f := range []fleet{1, 100, fleet(*largest)} {
		b.Run(f.String(), func(b *testing.B) {
			var c *sim.Cluster
			before := liveHeap()
			measure(b, time.Second, func() { c = converged(b, f) })
			b.ReportMetric((liveHeap()-before)/mebibyte, "heap-MiB")
			if f == fleet(*largest) {
				largestFleet = c
			}
			runtime.KeepAlive(c)
		})
	}
}

// BenchmarkFluxFleet is BenchmarkFleet with Kustomizations that wait for their objects.
func BenchmarkFluxFleet(b *testing.B) {
	for _, f := range []fleet{1, 100} {
		b.Run(f.String(), func(b *testing.B) {
			measure(b, time.Second, func() { convergedFlux(b, f, "1h") })
		})
	}
}

// convergedFlux returns a new cluster in which a fleet of Kustomizations with an interval is Ready.
func convergedFlux(b *testing.B, f fleet, interval string) *sim.Cluster {
	c, err := sim.New(sim.Options{Profile: sim.Stock, With: []string{"flux"}})
	check(b, err)
	_, err = c.Commit(fleetURL, f.fluxFiles())
	check(b, err)
	check(b, c.Apply(strings.Join(f.fluxObjects(interval), "\n---\n")))
	for began := c.Now(); readyApps(b, c) < int(f); check(b, c.Advance(b.Context(), tick)) {
		if c.Now().Sub(began) > time.Hour {
			b.Fatalf("after an hour only %d of %d Kustomizations are Ready", readyApps(b, c), int(f))
		}
	}
	return c
}

func readyApps(b *testing.B, c *sim.Cluster) (count int) {
	apps, err := c.ToolAPI().Apps()
	check(b, err)
	for _, app := range apps {
		if app.Status.State == "Ready" {
			count++
		}
	}
	return count
}

func BenchmarkIdleDay(b *testing.B) {
	f := fleet(*largest)
	b.Run(f.String(), func(b *testing.B) {
		c := convergedCopy(b, f)
		measure(b, time.Second, func() { check(b, c.Advance(b.Context(), 24*time.Hour)) })
	})
}

// BenchmarkOneChange rolls out a new image in one Application. Polling is off, because BenchmarkIdleDay
// measures the cost of the other Applications' polls.
func BenchmarkOneChange(b *testing.B) {
	for _, f := range []fleet{1, fleet(*largest)} {
		b.Run(f.String(), func(b *testing.B) {
			c := convergedCopy(b, f)
			check(b, c.Apply(pollsOff))
			check(b, c.Advance(b.Context(), 5*time.Minute))
			release := 1
			next := func() {
				release++
				rollOut(b, c, fmt.Sprintf("registry.test/web:%d", release))
			}
			next() // warms the caches
			measureMean(b, time.Millisecond, 20, next)
		})
	}
}

const pollsOff = `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {timeout.reconciliation: 0s}}`

func rollOut(b *testing.B, c *sim.Cluster, image string) {
	name := appName(0)
	text := strings.Replace(fmt.Sprintf(manifests, name), "registry.test/web:1", image, 1)
	_, err := c.Commit(fleetURL, sim.Files{name + "/all.yaml": text})
	check(b, err)
	check(b, c.ArgoCD().Refresh(name, false))
	check(b, c.Advance(b.Context(), 3*tick))
	stored, err := c.Get(api.Namespace, "application/"+name)
	check(b, err)
	app, err := api.Decode[api.Application](stored)
	check(b, err)
	if images := strings.Join(app.Status.Summary.Images, " "); !syncedAndHealthy(app) || images != image {
		b.Fatalf("%s is %s and %s with %s, and should be running %s", name, app.Status.Sync.Status, app.Status.Health.Status, images, image)
	}
}

// largestFleet is kept so that later benchmarks can fork it instead of building it again.
var largestFleet *sim.Cluster

func convergedCopy(b *testing.B, f fleet) *sim.Cluster {
	if f != fleet(*largest) || largestFleet == nil {
		return converged(b, f)
	}
	c, err := largestFleet.Fork()
	check(b, err)
	return c
}

// converged returns a new cluster in which a whole fleet is Synced and Healthy.
func converged(b *testing.B, f fleet) *sim.Cluster {
	c, err := sim.New(sim.Options{Profile: sim.Stock})
	check(b, err)
	return deploy(b, c, f)
}

// deploy brings a whole fleet to Synced and Healthy in a cluster, and returns the cluster.
func deploy(b *testing.B, c *sim.Cluster, f fleet) *sim.Cluster {
	_, err := c.Commit(fleetURL, f.files())
	check(b, err)
	check(b, c.Apply(strings.Join(f.applications(), "\n---\n")))
	converge(b, f, advanceAndList(b, c))
	return c
}

func advanceAndList(b *testing.B, c *sim.Cluster) func() []*api.Application {
	return func() []*api.Application {
		check(b, c.Advance(b.Context(), tick))
		apps, err := c.ArgoCD().Applications()
		check(b, err)
		return apps
	}
}

// converge calls advanceAndList until all the Applications are Synced and Healthy.
func converge(b *testing.B, f fleet, advanceAndList func() []*api.Application) {
	const timeout = 10 * time.Minute
	var count int
	for range timeout / tick {
		count = 0
		for _, app := range advanceAndList() {
			if syncedAndHealthy(app) {
				count++
			}
		}
		if count == int(f) {
			return
		}
	}
	b.Fatalf("after %s only %d of %d Applications are Synced and Healthy", timeout, count, int(f))
}

func syncedAndHealthy(app *api.Application) bool {
	return app.Status.Sync.Status == api.Synced && app.Status.Health.Status == api.Healthy
}
