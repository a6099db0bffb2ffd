package source_test

import (
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

// The renderers return typed errors. This checks that each comes out in Argo CD's words.
func TestErrorsAreWordedAsArgoCDDoes(t *testing.T) {
	const app = "path: app"
	const build = "Unknown desc = `kustomize build <path to cached source>/app"
	runExamples(t, []example{
		{name: "unreadable file", files: files{"app/a.yaml": "a: &a [*a]"}, source: app,
			outcome: outcome{err: `Unknown desc = failed to get potentially valid manifests: invalid manifest file "app/a.yaml": read app/a.yaml: `, file: "app/a.yaml"}},
		{name: "Jsonnet library", files: files{"app/a.jsonnet": "[]"}, source: "{path: app, directory: {jsonnet: {libs: [../x]}}}",
			outcome: outcome{err: "FailedPrecondition desc = file '../x' resolved to outside repository root", file: "app/a.jsonnet"}},
		{name: "list item", files: files{"app/a.yaml": "\nkind: List\nitems: [1]"}, source: app,
			outcome: outcome{err: "Unknown desc = items member is not an object: int64", file: "app/a.yaml", line: 2}},
		{name: "chart output without a kind", files: with(chartOf(), "app/templates/a.yaml", "a: b"), source: app,
			outcome: outcome{err: `Unknown desc = failed to unmarshal manifest: error unmarshaling JSON: while decoding JSON: Object 'Kind' is missing in '{"a":"b"}' (line 1), in the output of demo/templates/a.yaml`, file: "app/templates/a.yaml"}},
		{name: "replica count", files: overlay(""), source: "{path: app, kustomize: {replicas: [{name: web, count: many}]}}",
			outcome: outcome{err: "Unknown desc = expected integer value for count. Received: many", file: "app/kustomization.yaml"}},
		{name: "Helm not enabled", files: overlay("helmCharts: [{name: demo}]"), source: app,
			outcome: outcome{err: build + "` failed exit status 1: Error: helm chart demo: trouble configuring builtin HelmChartInflationGenerator: in argocd-cm, kustomize.buildOptions: must specify --enable-helm"}},
		{name: "build options", files: overlay(""), source: app, settings: source.Settings{KustomizeBuildOptions: "--load-restrictor none"},
			outcome: outcome{err: build + " --load-restrictor none` failed exit status 1: Error: illegal flag value --load-restrictor none;"}},
		{name: "ref of a remote base", files: files{"app/kustomization.yaml": "resources: ['" + shopURL + "/base?ref=gone']"}, source: app,
			outcome: outcome{err: "/base?ref=gone': unknown revision: unable to resolve 'gone' to a commit SHA"}},
	})
}
