package source_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "web:1"}]}
`

func overlay(kustomization string) files {
	return files{"base/kustomization.yaml": "resources: [web.yaml]", "base/web.yaml": deployment, "app/kustomization.yaml": "resources: [../base]\n" + kustomization}
}

func TestKustomizeOverrides(t *testing.T) {
	edits := func(options string) string { return "{path: app, kustomize: {" + options + "}}" }
	web := func(has string) outcome { return outcome{names: "web", has: has} }
	image := func(image string) outcome {
		return web("spec: {template: {spec: {containers: [{name: main, image: '" + image + "'}]}}}")
	}
	component := with(overlay(""), "extra/kustomization.yaml", "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {extra: here}}")
	runExamples(t, []example{
		{name: "names", files: overlay("namePrefix: old-"), source: edits("namePrefix: a-, nameSuffix: -z, namespace: other"),
			outcome: outcome{names: "a-web-z", has: "metadata: {namespace: other}", file: "base/web.yaml", line: 1}},
		{name: "tag", files: overlay("images: [{name: web, newName: old}]"), source: edits("images: ['web:$ARGOCD_APP_NAMESPACE']"), outcome: image("web:prod")},
		{name: "new name", files: overlay(""), source: edits("images: ['web=r.example.com:5000/web@sha256:abc']"), outcome: image("r.example.com:5000/web@sha256:abc")},
		{name: "a star keeps", files: overlay("images: [{name: web, newName: old}]"), source: edits("images: ['web=*:2']"), outcome: image("old:2")},
		{name: "bad image", files: overlay(""), source: edits("images: [web]"), outcome: outcome{err: "invalid format of image"}},
		{name: "replicas", files: overlay("replicas: [{name: web, count: 9}]"), source: edits("replicas: [{name: web, count: '2'}]"), outcome: web("spec: {replicas: 2}")},
		{name: "labels reach selectors", files: overlay(""), source: edits("commonLabels: {team: $ARGOCD_APP_PROJECT_NAME}"), outcome: web("spec: {selector: {matchLabels: {team: retail}}}")},
		{name: "labels without selectors", files: overlay(""), source: edits("commonLabels: {team: a}, labelWithoutSelector: true, labelIncludeTemplates: true"),
			outcome: web("spec: {selector: {matchLabels: {team: null}}, template: {metadata: {labels: {team: a}}}}")},
		{name: "label taken", files: overlay("commonLabels: {team: a}"), source: edits("commonLabels: {team: b}"), outcome: outcome{err: "label team already in kustomization file"}},
		{name: "label forced", files: overlay("commonLabels: {team: a}"), source: edits("commonLabels: {team: b}, forceCommonLabels: true"), outcome: web("metadata: {labels: {team: b}}")},
		{name: "annotations as written", files: overlay(""), source: edits("commonAnnotations: {a: $ARGOCD_APP_NAME}"), outcome: web("metadata: {annotations: {a: $ARGOCD_APP_NAME}}")},
		{name: "annotations expanded", files: overlay(""), source: edits("commonAnnotations: {a: $ARGOCD_APP_NAME}, commonAnnotationsEnvsubst: true"), outcome: web("metadata: {annotations: {a: shop}}")},
		{name: "patches", files: overlay(""), source: edits("patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}]"), outcome: web("spec: {paused: true}")},
		{name: "components", files: component, source: edits("components: [../extra, ../gone], ignoreMissingComponents: true"), outcome: web("metadata: {annotations: {extra: here}}")},
		{name: "missing component", files: component, source: edits("components: [../gone]"), outcome: outcome{err: "no such file or directory"}},
	})
}

func TestKustomizeBuilds(t *testing.T) {
	const app = "path: app"
	only := func(kustomization string, more ...string) files {
		return with(files{"app/kustomization.yaml": kustomization}, more...)
	}
	helm := source.Settings{KustomizeBuildOptions: "--enable-helm"}
	chart := []string{"app/charts/demo/Chart.yaml", chartYAML("demo", "1.0.0"), "app/charts/demo/values.yaml", "{a: chart, b: chart, c: chart}",
		"app/charts/demo/templates/a.yaml", configMap("{{ .Release.Name }}", "ns: {{ .Release.Namespace }}", allValues), "app/more.yaml", "c: more"}
	const labeller = "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: l, annotations: {config.kubernetes.io/local-config: 'true'}}, labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]}"
	const plugin = "{apiVersion: example.com/v1, kind: Sops, metadata: {name: s}}"
	offline := outcome{err: "not in the download cache", missing: fetch.Offline}
	runExamples(t, []example{
		{name: "deliberately empty", files: only("resources: []"), source: app},
		{name: "empty", files: only(""), source: app, outcome: outcome{err: "kustomization.yaml is empty"}},
		{name: "unknown field", files: only("resource: []"), source: app, outcome: outcome{err: "`kustomize build <path to cached source>/app` failed exit status 1: Error: invalid Kustomization", file: "app/kustomization.yaml"}},
		{name: "broken resource", files: only("resources: [a.yaml]", "app/a.yaml", "a: b\n c: d"), source: app, outcome: outcome{err: "line 2", file: "app/a.yaml", line: 2}},
		{name: "missing resource", files: only("resources:\n- a.yaml # not b.yaml\n- ./b.yaml", "app/a.yaml", configMap("a")), source: app,
			outcome: outcome{err: "no such file", file: "app/kustomization.yaml", line: 3}},
		{name: "missing patch", files: only("resources: [a.yaml]\npatches: [{path: p.yaml}]", "app/a.yaml", configMap("a")), source: app,
			outcome: outcome{err: "no such file", file: "app/kustomization.yaml", line: 2}},
		{name: "load restrictions", files: only("resources: [../a.yaml]", "a.yaml", configMap("a")), source: app, outcome: outcome{err: "security; file"}},
		{name: "no load restrictions", files: only("resources: [../a.yaml]", "a.yaml", configMap("a")), source: app,
			settings: source.Settings{KustomizeBuildOptions: "--load-restrictor LoadRestrictionsNone"}, outcome: outcome{names: "a"}},
		{name: "never outside", files: only("configMapGenerator: [{name: a, files: [../../x]}]"), source: app,
			settings: source.Settings{KustomizeBuildOptions: "--load-restrictor=LoadRestrictionsNone"}, outcome: outcome{err: "outside the repository"}},
		{name: "no environment", files: only("configMapGenerator: [{name: a, envs: [e], options: {disableNameSuffixHash: true}}]", "app/e", "PATH\n"), source: app, outcome: outcome{names: "a", has: "data: {PATH: ''}"}},
		{name: "transformer in a directory", files: with(overlay("transformers: [t]"), "app/t/kustomization.yaml", "resources: [l.yaml]", "app/t/l.yaml", labeller), source: app,
			outcome: outcome{names: "web", has: "metadata: {labels: {a: b}}"}},
		{name: "transformer in a file", files: with(overlay("transformers: [l.yaml]"), "app/l.yaml", labeller), source: app, outcome: outcome{names: "web", has: "metadata: {labels: {a: b}}"}},
		{name: "its own transformer", files: only("transformers: [.]"), source: app, outcome: outcome{err: "cycle detected"}},
		{name: "plugins off", files: only("generators: [g.yaml]", "app/g.yaml", plugin), source: app, outcome: outcome{err: "external plugins disabled"}},
		{name: "plugins on", files: only("generators: [g.yaml]", "app/g.yaml", plugin), source: app,
			settings: source.Settings{KustomizeBuildOptions: "--enable-alpha-plugins --enable-exec"}, outcome: outcome{err: "Sops is never run", missing: fetch.Plugin}},
		{name: "chart", files: only("{namespace: shop, helmCharts: [{name: demo, releaseName: r, valuesInline: {b: inline, c: inline}, additionalValuesFiles: [more.yaml]}]}", chart...), source: app, settings: helm,
			outcome: outcome{names: "r", has: "{metadata: {annotations: null}, data: {ns: shop, a: chart, b: inline, c: more}}"}},
		{name: "chart inherits a namespace", files: with(only("helmCharts: [{name: demo, valuesInline: {b: inline}, valuesMerge: merge}]", chart...), "top/kustomization.yaml", "{namespace: top, resources: [../app]}"),
			source: "path: top", settings: helm, outcome: outcome{names: "release-name", has: "data: {ns: top, b: chart}"}},
		{name: "chart generator", files: only("generators: [g.yaml]", append(chart, "app/g.yaml", "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, name: demo, releaseName: r}")...),
			source: app, settings: helm, outcome: outcome{names: "r"}},
		{name: "charts not enabled", files: only("helmCharts: [{name: demo}]", chart...), source: app, outcome: outcome{err: "must specify --enable-helm"}},
		{name: "remote base offline", files: only("resources: ['https://git.example.com/org/other//base?ref=v1']"), source: app, outcome: offline},
		{name: "remote base behind a symlink", files: only("-> k", "app/k", "resources: ['git@git.example.com:org/other']"), source: app, outcome: offline},
		{name: "remote patch offline", files: overlay("patches: [{path: 'https://files.example.com/p.yaml'}]"), source: app, outcome: offline},
		{name: "remote file of a transformer offline", files: with(overlay("transformers: [t.yaml]"), "app/t.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, Path: 'https://files.example.com/p'}"),
			source: app, outcome: offline},
		{name: "local repository", files: only("resources: ['file:///srv/repo.git']"), source: app, outcome: outcome{err: "is a local path", missing: fetch.HostNotAllowed}},
	})
}

func TestRemoteBaseFollowsItsBranch(t *testing.T) {
	const other = "https://git.example.com/org/other.git"
	repos := localRepos{}
	repos.commit(t, shopURL, files{"app/kustomization.yaml": "resources: ['" + other + "/app?ref=main']"})
	service := source.New(source.Options{Repositories: repos, Offline: true})
	for _, prefix := range []string{"one-", "two-"} {
		repos.commit(t, other, overlay("namePrefix: "+prefix))
		outcome{names: prefix + "web"}.expect(t, service, request(t, "path: app"))
	}
}

// A custom schema is global in the library. Here it makes a list merge, which must not show in other builds.
func TestKustomizeBuildsDoNotShareSchemas(t *testing.T) {
	const widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, parts: [{name: %s}]}"
	const schema = `{"definitions": {"Widget": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Widget"}],
		"properties": {"parts": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}`
	patched := "resources: [../base]\npatches: [{patch: '" + fmt.Sprintf(widget, "b") + "'}]\n"
	repos := localRepos{}
	repos.commit(t, shopURL, files{
		"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": fmt.Sprintf(widget, "a"),
		"plain/kustomization.yaml": patched, "custom/kustomization.yaml": patched + "openapi: {path: s.json}", "custom/s.json": schema,
	})
	var builds sync.WaitGroup
	for range 2 {
		for dir, want := range map[string]int{"custom": 2, "plain": 1} {
			r := request(t, "path: "+dir)
			builds.Go(func() {
				rendered, err := resolveAndRender(source.New(source.Options{Repositories: repos}), r)
				if err != nil {
					t.Error(err)
				} else if parts := rendered[0].Manifests[0].Object["parts"].([]any); len(parts) != want {
					t.Errorf("%s has the parts %v, want %d", dir, parts, want)
				}
			})
		}
	}
	builds.Wait()
}
