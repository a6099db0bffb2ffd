//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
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
			began, before := b.Elapsed(), cpuTime(b)+childCPUTime(b)
			run()
			elapsed[i], spent[i] = elapsed[i]+b.Elapsed()-began, spent[i]+cpuTime(b)+childCPUTime(b)-before
		}
	}
	report(b, elapsed[1], time.Second, "")
	report(b, spent[1], time.Second, "cpu-")
	b.ReportMetric(float64(elapsed[1])/float64(elapsed[0]), "ratio")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "cpu-ratio")
}

// childCPUTime returns the CPU time of the processes that this one has started and that have ended.
func childCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkTenTimes runs a scenario that deploys a repository of some size, and then one for ten times that size. It runs
// them with the program, as a user does, and in this process, where the program's start does not count.
func BenchmarkTenTimes(b *testing.B) {
	for _, each := range []struct {
		name    string
		size    int
		files   func(configMaps []string) sim.Files
		objects func(files int) []string
	}{
		{"argocd/waves", 50, inWaves, oneApplication},
		{"argocd/objects", 300, inOneFile, oneApplication},
		{"argocd/files", 300, inFiles, oneApplication},
		{"flux/objects", 300, inOneFile, oneKustomization},
		{"flux/files", 300, inFiles, oneKustomization},
		{"flux/dependsOn", 20, inFolders, chainOfKustomizations},
	} {
		runs := 0
		scenario := func(b *testing.B, size int) string {
			runs++
			files := each.files(configMaps(size, fmt.Sprint(each.name, runs)))
			return writeScenario(b, files, each.objects(len(files)), strings.HasPrefix(each.name, "flux"), size)
		}
		b.Run(fmt.Sprintf("%s=%d/program", each.name, 10*each.size), func(b *testing.B) {
			replay := func(size int) func() { return func() { run(b, exec.Command(*program, "run", scenario(b, size))) } }
			measureRatio(b, replay(each.size), replay(10*each.size))
		})
		b.Run(fmt.Sprintf("%s=%d/in-process", each.name, 10*each.size), func(b *testing.B) {
			replay := func(size int) func() { return func() { sim.Replay(b, scenario(b, size)) } }
			measureRatio(b, replay(each.size), replay(10*each.size))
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

func oneApplication(int) []string { return fleet(1).applications() }

func oneKustomization(int) []string { return chainOfKustomizations(1) }

// chainOfKustomizations deploys each folder with a Kustomization that depends on the one before it.
func chainOfKustomizations(folders int) []string {
	documents := []string{fmt.Sprintf(gitRepository, fleetURL), fmt.Sprintf(chainLink, appName(0), "")}
	for n := 1; n < folders; n++ {
		documents = append(documents, fmt.Sprintf(chainLink, appName(n), "{name: "+appName(n-1)+"}"))
	}
	return documents
}

const chainLink = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: flux-system}
spec: {interval: 1h, sourceRef: {kind: GitRepository, name: fleet}, path: %[1]s, prune: true, wait: true, dependsOn: [%[2]s]}`

const deployment = `
apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
profile: stock
with: [%s]
steps:
- commit: {repo: %q, files: %s}
- apply: %q
- eventually: {within: 3h, expect: [{apiVersion: v1, kind: ConfigMap, metadata: {name: map-%d, namespace: default}}]}
- advance: 1s`

// writeScenario returns the path of a scenario that commits files, applies objects, and waits until the last of a number
// of ConfigMaps exists.
func writeScenario(b *testing.B, files sim.Files, objects []string, flux bool, count int) string {
	encoded, err := json.Marshal(files)
	check(b, err)
	addOn, name := map[bool]string{true: "flux"}[flux], filepath.Join(b.TempDir(), "scenario.yaml")
	check(b, os.WriteFile(name, fmt.Appendf(nil, deployment, addOn, fleetURL, encoded, strings.Join(objects, "\n---\n"), count-1), 0o600))
	return name
}
