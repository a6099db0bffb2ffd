//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

// BenchmarkCheckHelmApps checks a new image tag for one of 100 Helm apps, with this build and with the earlier one.
// Each run has a tag of its own, so that a warm cache has the renders of the base and not that of the change.
func BenchmarkCheckHelmApps(b *testing.B) {
	for _, layout := range []struct {
		name  string
		files sim.Files
	}{{"charts=1", helmApps(b, 100, true)}, {"charts=100", helmApps(b, 100, false)}} {
		for _, cache := range []string{"warm", "cold"} {
			b.Run(layout.name+"/cache="+cache, func(b *testing.B) {
				c := newCheckout(b, layout.files, 100)
				c.cold = cache == "cold"
				var earlier func() time.Duration
				if *baseline != "" {
					earlier = func() time.Duration { return c.check(b, *baseline) }
				}
				compareChecks(b, func() time.Duration { return c.check(b, *program) }, earlier, "speed-up")
			})
		}
	}
}

// BenchmarkCheckTenTimes checks a change in a repository of some size, and in one of ten times that size.
func BenchmarkCheckTenTimes(b *testing.B) {
	for _, each := range []struct {
		name  string
		size  int
		files func(size int) (files sim.Files, apps int)
	}{
		{"apps", 50, func(size int) (sim.Files, int) { return helmApps(b, size, false), size }},
		{"files", 300, func(size int) (sim.Files, int) { return withManifests(helmApps(b, 1, false), size), 2 }},
	} {
		b.Run(fmt.Sprintf("%s=%d", each.name, 10*each.size), func(b *testing.B) {
			ofSize := func(size int) func() time.Duration {
				files, apps := each.files(size)
				c := newCheckout(b, files, apps)
				c.cold = true
				return func() time.Duration { return c.check(b, *program) }
			}
			compareChecks(b, ofSize(each.size), ofSize(10*each.size), "ratio")
		})
	}
}

// compareChecks runs two checks in turn, after one run of each that is not counted. It reports the time of the first,
// and the time of the second, which may be nil, divided by that.
func compareChecks(b *testing.B, first, second func() time.Duration, ratioName string) {
	checks := []func() time.Duration{first}
	if second != nil {
		checks = append(checks, second)
	}
	for _, run := range checks {
		run()
	}
	var total [2]time.Duration
	for b.Loop() {
		for i, run := range checks {
			total[i] += run()
		}
	}
	report(b, total[0], time.Second, "")
	if second != nil {
		b.ReportMetric(float64(total[1])/float64(total[0]), ratioName)
	}
}

// checkout is a repository whose working tree has a one-line change.
type checkout struct {
	dir, cacheDir string
	values        string // the committed values of the app that is changed
	apps, runs    int
	// cold gives each run an empty cache.
	cold bool
}

func newCheckout(b *testing.B, files sim.Files, apps int) *checkout {
	c := &checkout{dir: repositoryOf(b, files), cacheDir: b.TempDir(), values: files[valuesFile(0)], apps: apps}
	run(b, exec.Command("git", "-C", c.dir, "remote", "add", "origin", fleetURL))
	return c
}

// check gives one app a new image tag, and requires that every app converges and that the plan has the tag.
func (c *checkout) check(b *testing.B, program string) time.Duration {
	c.runs++
	tag := fmt.Sprint("build-", c.runs)
	check(b, os.WriteFile(filepath.Join(c.dir, valuesFile(0)), []byte(strings.Replace(c.values, "build-0", tag, 1)), 0o600))
	if c.cold {
		c.cacheDir = b.TempDir()
	}
	command := exec.Command(program, "check", c.dir, "--base", "HEAD", "--offline", "--cache-dir", c.cacheDir, "-o", "json")
	began := time.Now()
	output := run(b, command)
	spent := time.Since(began)
	var result struct {
		Apps []struct{ Verdict sim.Verdict }
	}
	check(b, json.Unmarshal([]byte(output), &result))
	for _, app := range result.Apps {
		if app.Verdict != sim.Converges {
			b.Fatal(output)
		}
	}
	if len(result.Apps) <= c.apps || !strings.Contains(output, tag) {
		b.Fatal(output)
	}
	return spent
}

func valuesFile(n int) string { return "values/" + appName(n) + ".yaml" }

// helmApps returns a parent Application and its children, each of which has a values file. A fifth of them use a
// subchart. They share one chart, which has a values schema, or else each has its own, and a third of those have one.
func helmApps(b *testing.B, apps int, shared bool) sim.Files {
	files := sim.Files{"root.yaml": fmt.Sprintf(checkedApplication, "root", fleetURL, "path: apps")}
	for n := range apps {
		name, chart := appName(n), appName(n)
		if shared {
			chart = "service"
		}
		addChart(b, files, chart, shared || n%5 == 0, shared || n%3 == 0)
		files[valuesFile(n)] = fmt.Sprintf(helmValues, name, n%2 == 0, n%4 == 0, n%5 == 0)
		source := fmt.Sprintf("path: charts/%s, helm: {valueFiles: [../../%s]}", chart, valuesFile(n))
		files["apps/"+name+".yaml"] = fmt.Sprintf(checkedApplication, name, fleetURL, source)
	}
	return files
}

// addChart copies the chart "service" under another name, which its templates have too.
func addChart(b *testing.B, files sim.Files, name string, subchart, schema bool) {
	charts, rename := os.DirFS("testdata/charts"), strings.NewReplacer(`"service.`, `"`+name+".", "name: service\n", "name: "+name+"\n")
	add := func(from, to string) {
		check(b, fs.WalkDir(charts, from, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(charts, file)
			files["charts/"+name+to+strings.TrimPrefix(file, from)] = rename.Replace(string(text))
			return err
		}))
	}
	add("service", "")
	if subchart {
		add("cache", "/charts/cache")
		files["charts/"+name+"/Chart.yaml"] += "dependencies: [{name: cache, version: 0.3.0, condition: cache.enabled}]\n"
	}
	if schema {
		add("values.schema.json", "/values.schema.json")
	}
}

// withManifests adds an app that has a number of files, each with a ConfigMap.
func withManifests(files sim.Files, count int) sim.Files {
	files["apps/plain.yaml"] = fmt.Sprintf(checkedApplication, "plain", fleetURL, "path: plain")
	for n := range count {
		files[fmt.Sprintf("plain/map-%d.yaml", n)] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-%d}\n", n)
	}
	return files
}

const checkedApplication = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %[2]q, targetRevision: main, %[3]s}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  syncPolicy: {automated: {prune: true, selfHeal: true}, syncOptions: [CreateNamespace=true]}
`

const helmValues = `image:
  repository: registry.example.com/%[1]s
  tag: build-0
env: {NAME: %[1]s}
ingress: {enabled: %[2]t}
disruptionBudget: {enabled: %[3]t}
cache: {enabled: %[4]t}
`
