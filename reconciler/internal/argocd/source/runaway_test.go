package source_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

var (
	littleMemory = worker.Limits{Time: time.Minute, Memory: 96 << 20, Stack: 1 << 20}
	littleTime   = worker.Limits{Time: 200 * time.Millisecond, Memory: 1 << 30, Stack: 256 << 20}
)

const endlessLoop = `{{ range 100000000000 }}{{ end }}`

func TestRunawaySourcesAreStopped(t *testing.T) {
	const (
		cycle                = `{{ $_ := set .Values "self" .Values }}{{ .Values }}`
		stack, memory, clock = "limit of 1 MiB of stack", "limit of 96 MiB of memory", "limit of 0.2 s"
	)
	aliased := files{}
	for i := range 40 {
		aliased[fmt.Sprintf("app/%d.yaml", i)] = fmt.Sprintf("kind: A%d\ns: &s %s\nl: [%s]\n", i, strings.Repeat("x", 8000), strings.Repeat("*s, ", 1000))
	}
	inflated := files{"app/charts/demo/values.yaml": "{}", "app/kustomization.yaml": "helmCharts: [{name: demo}]"}
	for name, text := range chartOf(cycle) {
		inflated[strings.Replace(name, "app/", "app/charts/demo/", 1)] = text
	}
	parameters := ""
	for i := range 20 {
		parameters += fmt.Sprintf("{name: 'a%d%s', value: x}, ", i, strings.Repeat("[65000]", 20))
	}
	for name, c := range map[string]struct {
		files      files
		spec, want string
	}{
		"values that contain themselves": {files: chartOf(cycle), want: stack},
		"tpl on itself":                  {files: with(chartOf(`{{ tpl .Values.a . }}`), "app/values.yaml", `a: "{{ tpl .Values.a . }}"`), want: stack},
		"endless loop":                   {files: chartOf(endlessLoop), want: clock},
		"doubling string":                {files: chartOf(`{{ $s := "x" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`), want: memory},
		"huge list":                      {files: chartOf(`{{ until 2000000000 }}`), want: memory},
		"huge parameters":                {files: chartOf(), spec: "helm: {parameters: [" + parameters + "]}", want: memory},
		"chart in a kustomization":       {files: inflated, want: stack},
		"Jsonnet recursion":              {files: files{"app/a.jsonnet": "local f(x) = f(x + 1) tailstrict; f(0)"}, want: stack},
		"Jsonnet range":                  {files: files{"app/a.jsonnet": "std.range(1, 2e9)"}, want: memory},
		"many files with aliases":        {files: aliased, want: memory},
	} {
		t.Run(name, func(t *testing.T) {
			repos, limits := localRepos{}, littleMemory
			if c.want == clock {
				limits = littleTime
			}
			repos.commit(t, shopURL, c.files)
			r := request(t, "{path: app, "+c.spec+"}")
			r.Settings.KustomizeBuildOptions = "--enable-helm"
			outcome{err: c.want}.expect(t, source.New(source.Options{Repositories: repos, RenderLimits: limits}), r)
		})
	}
}

func TestAStoppedRenderIsRepeatedOnlyWhenItsFilesChange(t *testing.T) {
	repos, r := localRepos{}, request(t, "path: app")
	stopped := func(all files) *render.Error {
		t.Helper()
		repos.commit(t, shopURL, all)
		r.Nonce++
		_, err := resolveAndRender(source.New(source.Options{Repositories: repos, RenderLimits: littleMemory}), r)
		outcome{err: "rendering used more than the limit"}.expectError(t, err)
		if failed, _ := errors.AsType[*source.Error](err); !slices.Contains(failed.Reads[0].Files, "app/Chart.yaml") {
			t.Errorf("the files read are %v", failed.Reads)
		}
		cause, _ := errors.AsType[*render.Error](err)
		return cause
	}
	const huge = `{{ randAlpha 2000000000 }}`
	first := stopped(chartOf(huge))
	if stopped(with(chartOf(huge), "README.md", "other")) != first {
		t.Error("the source was rendered again after an unrelated commit")
	}
	if stopped(chartOf(huge, "a: b")) == first {
		t.Error("the source was not rendered again after a change")
	}
	repos.commit(t, shopURL, files{"app/a.jsonnet": "{kind: 'A', metadata: {name: 'repaired'}}"})
	outcome{names: "repaired"}.expect(t, source.New(source.Options{Repositories: repos, RenderLimits: littleMemory}), r)
}
