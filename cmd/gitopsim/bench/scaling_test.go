//go:build unix

package bench

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// measureRatio times two pieces of work, and reports the cost of the second and its ratio to the cost of the first. The
// first runs once beforehand, so that neither pays for what a process does only once.
func measureRatio(b *testing.B, base, work func()) {
	base()
	var elapsed, spent [2]time.Duration
	for b.Loop() {
		for i, run := range []func(){base, work} {
			runtime.GC()
			began, before := b.Elapsed(), cpuTime(b)
			run()
			elapsed[i], spent[i] = elapsed[i]+b.Elapsed()-began, spent[i]+cpuTime(b)-before
		}
	}
	report(b, elapsed[1], time.Second, "")
	report(b, spent[1], time.Second, "cpu-")
	b.ReportMetric(float64(elapsed[1])/float64(elapsed[0]), "ratio")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "cpu-ratio")
}

// BenchmarkTenTimes deploys a repository of some size in a new cluster, and then one of ten times that size.
func BenchmarkTenTimes(b *testing.B) {
	for _, each := range []struct {
		name   string
		size   int
		files  func(configMaps []string) sim.Files
		deploy func(b *testing.B, files sim.Files, size int)
	}{
		{"argocd/waves", 50, inWaves, deployApplication},
		{"argocd/objects", 300, inOneFile, deployApplication},
		{"argocd/files", 300, inFiles, deployApplication},
		{"flux/objects", 300, inOneFile, deployKustomization},
		{"flux/files", 300, inFiles, deployKustomization},
		{"flux/dependsOn", 20, inFolders, deployChain},
	} {
		b.Run(fmt.Sprintf("%s=%d", each.name, 10*each.size), func(b *testing.B) {
			runs := 0
			deploy := func(size int) func() {
				return func() {
					runs++
					each.deploy(b, each.files(configMaps(size, fmt.Sprint(each.name, runs))), size)
				}
			}
			measureRatio(b, deploy(each.size), deploy(10*each.size))
		})
	}
}

// configMaps returns manifests that hold a value. A new value keeps a run from reusing the renders of an earlier one.
func configMaps(count int, value string) []string {
	documents := make([]string, count)
	for n := range documents {
		documents[n] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\ndata: {value: %q}\nmetadata:\n  name: map-%d\n  namespace: default\n", value, n)
	}
	return documents
}

func inOneFile(documents []string) sim.Files {
	return sim.Files{appName(0) + "/all.yaml": strings.Join(documents, "---\n")}
}

func inWaves(documents []string) sim.Files {
	for n := range documents {
		documents[n] += fmt.Sprintf("  annotations: {argocd.argoproj.io/sync-wave: '%d'}\n", n)
	}
	return inOneFile(documents)
}

func inFiles(documents []string) sim.Files {
	files := sim.Files{}
	for n, document := range documents {
		files[fmt.Sprintf("%s/map-%d.yaml", appName(0), n)] = document
	}
	return files
}

func inFolders(documents []string) sim.Files {
	files := sim.Files{}
	for n, document := range documents {
		files[appName(n)+"/map.yaml"] = document
	}
	return files
}

func deployApplication(b *testing.B, files sim.Files, size int) {
	deployConfigMaps(b, nil, files, fleet(1).applications(), size)
}

func deployKustomization(b *testing.B, files sim.Files, size int) {
	deployConfigMaps(b, []string{"flux"}, files, []string{fmt.Sprintf(gitRepository, fleetURL), fmt.Sprintf(chainLink, appName(0), "")}, size)
}

// deployChain deploys each folder with a Kustomization that depends on the one before it.
func deployChain(b *testing.B, files sim.Files, size int) {
	documents := []string{fmt.Sprintf(gitRepository, fleetURL), fmt.Sprintf(chainLink, appName(0), "")}
	for n := 1; n < size; n++ {
		documents = append(documents, fmt.Sprintf(chainLink, appName(n), "{name: "+appName(n-1)+"}"))
	}
	deployConfigMaps(b, []string{"flux"}, files, documents, size)
}

const chainLink = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: flux-system}
spec: {interval: 1h, sourceRef: {kind: GitRepository, name: fleet}, path: %[1]s, prune: true, wait: true, dependsOn: [%[2]s]}`

// deployConfigMaps commits files and applies documents in a new cluster, and waits until the last of a number of
// ConfigMaps exists.
func deployConfigMaps(b *testing.B, with []string, files sim.Files, documents []string, count int) {
	c, err := sim.New(sim.Options{Profile: sim.Stock, With: with})
	check(b, err)
	_, err = c.Commit(fleetURL, files)
	check(b, err)
	check(b, c.Apply(strings.Join(documents, "\n---\n")))
	for began := c.Now(); ; {
		check(b, c.Advance(b.Context(), tick))
		if _, err := c.Get("default", fmt.Sprint("configmap/map-", count-1)); err == nil {
			return
		} else if c.Now().Sub(began) > 3*time.Hour {
			b.Fatalf("after three hours: %v", err)
		}
	}
}
