package source_test

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

func asUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestDirectory(t *testing.T) {
	nested := files{"app/z.yaml": configMap("z"), "app/m/a.yml": configMap("m-a"), "app/m.yaml": configMap("m"), "app/m/n/b.yaml": configMap("m-n-b"), "app/x.txt": configMap("x")}
	const app = "path: app"
	runExamples(t, []example{
		{name: "only the top without recurse", files: nested, source: app, outcome: outcome{names: "m z", tool: api.SourceDirectory}},
		{name: "lexical order", files: nested, source: "{path: app/, directory: {recurse: true}}", outcome: outcome{names: "m-a m-n-b m z"}},
		{name: "exclude wins", files: nested, source: "{path: app, directory: {recurse: true, include: 'm/*', exclude: '*.yml'}}", outcome: outcome{names: "m-n-b"}},
		{name: "the root", files: nested, source: "{path: ., directory: {recurse: true, include: 'app/z*'}}", outcome: outcome{names: "z"}},
		{name: "skip marker", files: files{"app/a.yaml": "# +argocd:skip-file-rendering\n" + configMap("{{")}, source: app},
		{name: "UTF-16 and CRLF", files: files{"app/a.yaml": asUTF16(strings.ReplaceAll(configMap("a", "city: Zürich")+"---\n"+configMap("b"), "\n", "\r\n"))},
			source: app, outcome: outcome{names: "a b", has: "data: {city: Zürich}"}},
		{name: "JSON with a BOM", files: files{"app/a.json": "\ufeff" + `{"kind": "ConfigMap", "metadata": {"name": "a"}}`}, source: app, outcome: outcome{names: "a"}},
		{name: "location of an object", files: files{"app/a.yaml": "# title\n---\n\n" + configMap("a")}, source: app, outcome: outcome{names: "a", file: "app/a.yaml", line: 4}},
		{name: "lists are flattened", files: files{"app/a.yaml": "kind: List\nitems: [{kind: Pod, metadata: {name: a}}]\n---\nkind: List\nitems: null\n"}, source: app, outcome: outcome{names: "a"}},
		{name: "no variables in plain files", files: files{"app/a.yaml": configMap("a", "x: $ARGOCD_APP_NAME")}, source: app, outcome: outcome{names: "a", has: "data: {x: $ARGOCD_APP_NAME}"}},
		{name: "stray YAML is ignored", files: files{"app/a.yaml": "a: [", "app/b.yaml": "replicas: 3"}, source: app},
		{name: "broken after an object", files: files{"app/a.yaml": "kind: Pod\n---\na: b\n c: d\n"}, source: app,
			outcome: outcome{err: `FailedPrecondition desc = Failed to unmarshal "a.yaml": failed to unmarshal manifest: error converting YAML to JSON: yaml: line 4:`, file: "app/a.yaml", line: 4}},
		{name: "broken but meant as a manifest", files: files{"app/a.yaml": configMap("[")}, source: app, outcome: outcome{err: `Failed to unmarshal "a.yaml"`}},
		{name: "two objects in JSON", files: files{"app/a.json": "{} {}"}, source: app, outcome: outcome{err: `Found multiple objects in "a.json"`}},
		{name: "broken JSON", files: files{"app/a.json": "{\n\"a\": 1,\n}"}, source: app, outcome: outcome{err: `Failed to unmarshal "a.json"`, file: "app/a.json", line: 3}},
		{name: "JSON with no kind", files: files{"app/a.json": "{}"}, source: app, outcome: outcome{err: "failed to unmarshal manifests for source 1 of 1: Object 'Kind' is missing", file: "app/a.json", line: 1}},
		{name: "size limit", files: files{"app/a.yaml": strings.Repeat("#", 6e6), "app/b.yaml": strings.Repeat("#", 6e6)}, source: app, outcome: outcome{err: "exceeded max combined manifest file size"}},
		{name: "symlinks inside", files: files{"app/a.yaml": "-> ../lib/a.yaml", "app/gone.yaml": "-> nothing", "lib/a.yaml": configMap("a")}, source: app, outcome: outcome{names: "a"}},
		{name: "symlink loop", files: files{"app/a.yaml": "-> a.yaml"}, source: app, outcome: outcome{err: "too many levels of symbolic links"}},
		{name: "symlink outside", files: files{"app/a.yaml": "", "other/b": "-> ../../b"}, source: app, outcome: outcome{err: "repository contains out-of-bounds symlinks. file: other/b"}},
		{name: "absolute symlink", files: files{"app/a.yaml": "-> /a.yaml"}, source: app, outcome: outcome{err: "out-of-bounds symlinks. file: app/a.yaml"}},
		{name: "symlinks that together lead outside", files: files{"app/top": "-> ..", "app/a.yaml": "-> top/../a.yaml"}, source: app, outcome: outcome{err: "outside the repository"}},
		{name: "no such path", files: nested, source: "path: gone", outcome: outcome{err: "gone: app path does not exist"}},
		{name: "path outside", files: nested, source: "path: ../x", outcome: outcome{err: "../x: app path outside root"}},
		{name: "absolute path", files: nested, source: "path: /app", outcome: outcome{err: "/app: app path is absolute"}},
		{name: "path of a file", files: nested, source: "path: app/z.yaml", outcome: outcome{err: "app path is not a directory"}},
	})
}

func TestJsonnet(t *testing.T) {
	const object = "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}, data: data}"
	lib := "{make(name, data={}):: " + object + "}"
	runExamples(t, []example{
		{name: "variables and libraries", files: files{
			"vendor/k.libsonnet": lib,
			"app/main.jsonnet":   "local k = import 'k.libsonnet'; function(n) [k.make(std.extVar('app') + i, {ns: std.extVar('ns')}) for i in std.range(1, n)]",
		}, source: `{path: app, directory: {jsonnet: {libs: [vendor], tlas: [{name: "n", value: "1+1", code: true}], extVars: [{name: app, value: $ARGOCD_APP_NAME}, {name: ns, value: $ARGOCD_APP_NAMESPACE}]}}}`,
			outcome: outcome{names: "shop1 shop2", has: "data: {ns: prod}", file: "app/main.jsonnet"}},
		{name: "tail calls stay flat", files: files{"k.libsonnet": lib, "app/a.jsonnet": "local f(n) = if n == 0 then 'a' else f(n - 1) tailstrict; (import '../k.libsonnet').make(f(2000))"},
			source: "path: app", outcome: outcome{names: "a"}},
		{name: "error", files: files{"app/a.jsonnet": "{\na: error 'no'}"}, source: "path: app", outcome: outcome{err: `Failed to evaluate jsonnet "a.jsonnet": RUNTIME ERROR: no`, file: "app/a.jsonnet", line: 2}},
		{name: "no kind", files: files{"app/a.jsonnet": "{}"}, source: "path: app", outcome: outcome{err: `Failed to unmarshal generated json "a.jsonnet"`}},
		{name: "import of this machine's file", files: files{"a.jsonnet": "importstr 'setup_test.go'"}, source: "path: .", outcome: outcome{err: "couldn't open import"}},
		{name: "library outside", files: files{"a.jsonnet": "[]"}, source: "{path: ., directory: {jsonnet: {libs: [../x]}}}", outcome: outcome{err: "resolved to outside repository root"}},
		{name: "turned off", files: files{"a.jsonnet": "error 'no'"}, source: "path: .", settings: source.Settings{DisableJsonnet: true}},
	})
}

func TestSourceTypeDetection(t *testing.T) {
	plain := files{"app/a.yaml": configMap("plain")}
	chart := with(plain, "app/Chart.yaml", chartYAML("demo", "1.0.0"), "app/templates/a.yaml", configMap("{{ .Release.Name }}"))
	both := with(chart, "app/kustomization.yml", "{resources: [a.yaml], namePrefix: k-}")
	runExamples(t, []example{
		{name: "chart", files: chart, source: "path: app", outcome: outcome{names: "shop", tool: api.SourceHelm}},
		{name: "kustomization before chart", files: both, source: "path: app", outcome: outcome{names: "k-plain", tool: api.SourceKustomize}},
		{name: "a folder named like a chart", files: with(plain, "app/Chart.yaml/a.txt", ""), source: "path: app", outcome: outcome{names: "plain", tool: api.SourceDirectory}},
		{name: "a path that is a symlink has no files", files: with(both, "link", "-> app"), source: "path: link", outcome: outcome{tool: api.SourceDirectory}},
		{name: "a path that is a symlink, with an options block", files: with(both, "link", "-> app"), source: "{path: link, helm: {}}", outcome: outcome{names: "shop"}},
		{name: "a path through a symlink", files: with(both, "link", "-> ."), source: "path: link/app", outcome: outcome{names: "k-plain"}},
		{name: "an options block sets the type", files: both, source: "{path: app, helm: {}}", outcome: outcome{names: "shop"}},
		{name: "two blocks", files: both, source: "{path: app, helm: {}, kustomize: {}}", outcome: outcome{err: "multiple application sources defined: Kustomize,Helm"}},
		{name: "tool turned off", files: chart, source: "{path: app, helm: {}}", settings: source.Settings{DisableHelm: true}, outcome: outcome{names: "plain", tool: api.SourceDirectory}},
		{name: "plugin", files: plain, source: "{path: app, plugin: {name: tanka}}", outcome: outcome{err: "plugin tanka is never run", missing: fetch.Plugin}},
		{name: "override", files: with(chart, "app/.argocd-source.yaml", "{path: elsewhere, helm: {releaseName: all}}"), source: "{path: app, helm: {releaseName: spec}}", outcome: outcome{names: "all"}},
		{name: "the app's own override wins", files: with(chart, "app/.argocd-source.yaml", "helm: {releaseName: all}", "app/.argocd-source-shop.yaml", "helm: {releaseName: own}"),
			source: "path: app", outcome: outcome{names: "own"}},
		{name: "broken override", files: with(chart, "app/.argocd-source.yaml", "helm: 3"), source: "path: app", outcome: outcome{err: "error while parsing source parameters", file: "app/.argocd-source.yaml"}},
		{name: "sources concatenate", files: with(plain, "b/b.yaml", configMap("b"), "top.yaml", configMap("top")), source: "path: b", more: []string{"ref: values", "path: app"}, outcome: outcome{names: "b plain"}},
		{name: "the failing source is named", files: plain, source: "path: app", more: []string{"path: gone"}, outcome: outcome{err: "failed to generate manifest for source 2 of 2: rpc error: code = Unknown desc = gone:"}},
		{name: "repeated ref", files: plain, source: "ref: a", more: []string{"ref: a"}, outcome: outcome{err: "multiple sources had the same `ref` key"}},
	})
}

// with returns a copy of base with more files, given as pairs of path and content.
func with(base files, pairs ...string) files {
	all := files{}
	maps.Copy(all, base)
	for i := 0; i < len(pairs); i += 2 {
		all[pairs[i]] = pairs[i+1]
	}
	return all
}
