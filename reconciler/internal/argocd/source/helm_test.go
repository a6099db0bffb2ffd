package source_test

import (
	"crypto/tls"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

func chartYAML(name, version string) string {
	return "apiVersion: v2\nname: " + name + "\nversion: " + version + "\n"
}

// chartOf is a chart in app/ that makes one ConfigMap.
func chartOf(data ...string) files {
	return files{"app/Chart.yaml": chartYAML("demo", "1.0.0"), "app/templates/a.yaml": configMap("a", data...)}
}

const allValues = "{{- toYaml .Values | nindent 2 }}"

func TestHelmValues(t *testing.T) {
	chart := with(chartOf(allValues), "app/values.yaml", "{a: chart, b: chart, c: chart, d: chart}", "app/prod.yaml", "{b: file, c: file, d: file}")
	helm := func(options string) string { return "{path: app, helm: {" + options + "}}" }
	data := func(fields string) outcome { return outcome{names: "a", has: "data: {" + fields + "}"} }
	globbed := with(chart, "app/env/a/x.yaml", "a: deep", "app/env/b.yaml", "{a: b, b: b, c: b}", "app/env/c.yaml", "{a: c, b: c}")
	runExamples(t, []example{
		{name: "precedence", files: chart, source: helm("valueFiles: [prod.yaml], values: 'a: text', valuesObject: {c: object, d: object}, parameters: [{name: d, value: set}]"),
			outcome: data("a: chart, b: file, c: object, d: set")},
		{name: "values as text, and null", files: chart, source: helm("values: '{a: text, b: null}'"), outcome: data("a: text, b: null")},
		{name: "types of parameters", files: chart,
			source:  helm(`parameters: [{name: s, value: "1", forceString: true}, {name: i, value: "1"}, {name: l, value: "{p,q}"}, {name: c, value: 'p,q\,r'}, {name: "m.k[0]", value: "true"}]`),
			outcome: data(`s: "1", i: 1, l: [p, q], c: "p,q,r", m: {k: [true]}`)},
		{name: "build environment", files: chart,
			source:  helm(`parameters: [{name: a, value: "$ARGOCD_APP_NAME ${ARGOCD_APP_NAMESPACE} $ARGOCD_APP_PROJECT_NAME $ARGOCD_APP_SOURCE_PATH $ARGOCD_APP_SOURCE_REPO_URL [$PATH] $$x"}]`),
			outcome: data(`a: "shop prod retail app ` + shopURL + ` [] $x"`)},
		{name: "variable in a path", files: chart, source: helm("valueFiles: [$ARGOCD_APP_NAMESPACE.yaml]"), outcome: data("b: file")},
		{name: "path from the root", files: with(chart, "top.yaml", "\ufeffa: top\r\n"), source: helm("valueFiles: [/top.yaml]"), outcome: data("a: top")},
		{name: "file parameter", files: with(chart, "app/motd", "hi, you"), source: helm("fileParameters: [{name: a, path: motd}]"), outcome: data("a: 'hi, you'")},
		{name: "glob", files: globbed, source: helm("valueFiles: ['env/**/*.yaml']"), outcome: data("a: deep, b: c, c: b")},
		{name: "a named file keeps its place", files: globbed, source: helm("valueFiles: [env/c.yaml, 'env/*.yaml']"), outcome: data("a: b")},
		{name: "glob without a match", files: chart, source: helm("valueFiles: ['no/*']"), outcome: outcome{err: `values file glob "no/*" matched no files`}},
		{name: "missing file", files: chart, source: helm("valueFiles: [gone.yaml]"), outcome: outcome{err: "Error: open <path to cached source>/app/gone.yaml: no such file or directory"}},
		{name: "missing file ignored", files: chart, source: helm("valueFiles: [gone.yaml, 'no/*'], ignoreMissingValueFiles: true"), outcome: data("a: chart")},
		{name: "broken file", files: with(chart, "app/prod.yaml", "a: b\n c: d"), source: helm("valueFiles: [prod.yaml]"), outcome: outcome{err: "failed to parse app/prod.yaml", file: "app/prod.yaml", line: 2}},
		{name: "file outside", files: chart, source: helm("valueFiles: [../../x.yaml]"), outcome: outcome{err: "file '../../x.yaml' resolved to outside repository root"}},
		{name: "file URL", files: chart, source: helm("valueFiles: ['file:///x.yaml']"), outcome: outcome{err: "the URL scheme 'file' is not allowed"}},
		{name: "scheme of a plugin", files: chart, source: helm("valueFiles: ['secrets://x.yaml']"), settings: source.Settings{ValuesFileSchemes: []string{"secrets"}}, outcome: outcome{err: "never run", missing: fetch.Plugin}},
		{name: "ref", files: with(chart, "env/prod.yaml", "a: lent"), source: helm("valueFiles: [$values/env/prod.yaml]"), more: []string{"ref: values"}, outcome: data("a: lent")},
		{name: "unknown ref", files: chart, source: helm("valueFiles: [$other/x.yaml]"), more: []string{"ref: values"}, outcome: outcome{err: `source referenced "$other", which is not one of the available sources ($values)`}},
	})
}

func TestHelmCharts(t *testing.T) {
	hook := func(name, event string) string {
		return "kind: Job\nmetadata: {name: " + name + ", annotations: {helm.sh/hook: " + event + "}}\n"
	}
	full := with(chartOf(), "app/templates/0.yaml", hook("migrate", "pre-install")+"---\n"+hook("smoke", "test"), "app/crds/w.yaml", "kind: CustomResourceDefinition\nmetadata: {name: crd}",
		"app/templates/NOTES.txt", "thanks: [", "app/.helmignore", "*.bak\n", "app/templates/old.bak", configMap("old"))
	parent := func(dependencies string) files {
		return files{
			"app/Chart.yaml": chartYAML("demo", "1.0.0") + "dependencies: " + dependencies, "app/values.yaml": "{two: {enabled: false}, global: {g: shared}}",
			"lib/Chart.yaml": chartYAML("lib", "1.2.0"), "lib/templates/a.yaml": configMap("{{ .Chart.Name }}", "g: {{ .Values.global.g }}"),
		}
	}
	strict := with(chartOf(), "app/values.yaml", "{b: x, a: x}", "app/values.schema.json", `{"properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}`)
	const app = "path: app"
	runExamples(t, []example{
		{name: "CRDs, objects, hooks", files: full, source: app, outcome: outcome{names: "crd a migrate smoke", file: "app/crds/w.yaml"}},
		{name: "a block at the very end keeps its line break", files: with(chartOf(), "app/templates/a.yaml", strings.TrimSpace(configMap("a", "text: |", "  last")), "app/templates/b.yaml", configMap("b")),
			source: app, outcome: outcome{names: "a b", has: `data: {text: "last\n"}`}},
		{name: "skipping", files: full, source: "{path: app, helm: {skipCrds: true, skipTests: true}}", outcome: outcome{names: "a migrate"}},
		{name: "capabilities", files: chartOf(`v: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }} {{ .Release.Namespace }} {{ lookup "v1" "Secret" "" "" | len }}`),
			source: app, outcome: outcome{names: "a", has: "data: {v: v1.37.2 true prod 0}"}},
		{name: "capabilities overridden", files: chartOf(`v: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }} {{ .Release.Namespace }}`),
			source: "{path: app, helm: {kubeVersion: 1.30.1, apiVersions: [x/v1], namespace: other}}", outcome: outcome{names: "a", has: "data: {v: 30 false other}"}},
		{name: "kubeVersion", files: with(chartOf(), "app/Chart.yaml", chartYAML("demo", "1.0.0")+"kubeVersion: <1.20"), source: app, outcome: outcome{err: "chart requires kubeVersion: <1.20"}},
		{name: "required", files: chartOf(`x: {{ required "x is needed" .Values.x }}`), source: app,
			outcome: outcome{err: "failed exit status 1: Error: execution error at (demo/templates/a.yaml:6:8): x is needed", file: "app/templates/a.yaml", line: 6}},
		{name: "no environment", files: chartOf(`x: {{ env "PATH" }}`), source: app, outcome: outcome{err: `function "env" not defined`}},
		{name: "schema", files: strict, source: app, outcome: outcome{err: "chart(s):\ndemo:\n- at '/a': got string, want integer\n- at '/b': got string, want integer"}},
		{name: "schema skipped", files: strict, source: "{path: app, helm: {skipSchemaValidation: true}}", outcome: outcome{names: "a"}},
		{name: "schema that refers to a file", files: with(chartOf(), "app/values.schema.json", `{"$ref": "file:///other.json"}`), source: app, outcome: outcome{err: "outside the repository"}},
		{name: "file dependency, aliases and conditions", source: app, outcome: outcome{names: "one", has: "data: {g: shared}"},
			files: parent("[{name: lib, version: 1.x, repository: 'file://../lib', alias: one}, {name: lib, version: 1.x, repository: 'file://../lib', alias: two, condition: two.enabled}]")},
		{name: "vendored by symlink", files: with(parent("[{name: lib, version: 1.x, repository: 'https://charts.example.com'}]"), "app/charts/lib", "-> ../../lib"), source: app, outcome: outcome{names: "lib"}},
		{name: "vendored archive", source: app, outcome: outcome{names: "web-1.0.0"},
			files: with(parent("[{name: web, version: 1.x, repository: 'https://charts.example.com'}]"), "app/charts/web-1.0.0.tgz", string(packagedChart(t, "1.0.0")))},
		{name: "an archive is replaced when another dependency is missing", source: app, outcome: outcome{err: "chart web 2.0.0", missing: fetch.Offline},
			files: with(parent("[{name: lib, version: 1.x, repository: 'file://../lib'}, {name: web, version: 2.0.0, repository: 'https://charts.example.com'}]"),
				"app/charts/web-1.0.0.tgz", string(packagedChart(t, "1.0.0")))},
		{name: "a file of 5 MiB", files: with(chartOf(), "app/big.txt", strings.Repeat("x", 5<<20)), source: app, outcome: outcome{names: "a"}},
		{name: "a file of over 5 MiB", files: with(chartOf(), "app/docs/big.txt", strings.Repeat("x", 5<<20+1)), source: app,
			outcome: outcome{err: `chart file "big.txt" is larger than the maximum file size 5242880`}},
		{name: "an ignored file of over 5 MiB", files: with(chartOf(), "app/big.txt", strings.Repeat("x", 5<<20+1), "app/.helmignore", "big.txt"), source: app, outcome: outcome{names: "a"}},
		{name: "file dependency outside", files: parent("[{name: lib, version: 1.x, repository: 'file://../../lib'}]"), source: app, outcome: outcome{err: "outside the repository", file: "app/Chart.yaml"}},
		{name: "stale lock", files: with(parent("[{name: lib, version: 1.x, repository: 'file://../lib'}]"), "app/Chart.lock", "digest: sha256:0"), source: app, outcome: outcome{err: "out of sync"}},
		{name: "remote dependency offline", files: parent("[{name: web, version: 1.0.0, repository: 'https://charts.example.com'}]"), source: app, outcome: outcome{err: "chart web 1.0.0", missing: fetch.Offline}},
		{name: "virtual time", files: chartOf(`t: {{ now | date "2006-01-02 15h" }} {{ toDate "2006-01-02" "2030-01-02" | ago }} {{ encryptAES "k" "plain" | decryptAES "k" }}`), source: app,
			outcome: outcome{names: "a", has: "data: {t: 2030-01-02 03h 3h4m5s plain}"}},
	})
}

func TestHelmRandomFunctionsFollowTheNonce(t *testing.T) {
	repos := localRepos{}
	repos.commit(t, shopURL, chartOf(
		`{{ $ca := genCA "ca" 9 }}{{ $pair := genSignedCert "web" (list "10.0.0.1") (list "web") 9 $ca }}`,
		"cert: {{ b64enc $pair.Cert }}", "key: {{ b64enc $pair.Key }}", `own: {{ (genSelfSignedCert "x" nil nil 1).Cert | b64enc }}`,
		"text: {{ randAlphaNum 16 }}", "ascii: {{ randAscii 16 | b64enc }}", "bytes: {{ randBytes 16 }}", "uuid: {{ uuidv4 }}", "int: x{{ randInt 0 1000000000 }}",
		`mixed: {{ shuffle "abcdefghijklmnop" }}`, `login: {{ htpasswd "u" "p" }}`, `private: {{ genPrivateKey "rsa" | b64enc }}`, `sealed: {{ encryptAES "k" "v" }}`,
	))
	shared := source.New(source.Options{Repositories: repos})
	data := func(service *source.Service, nonce uint64) map[string]any {
		r := request(t, "path: app")
		r.Nonce = nonce
		rendered, err := resolveAndRender(service, r)
		must(t, err)
		return rendered[0].Manifests[0].Object["data"].(map[string]any)
	}
	first, second := data(shared, 1), data(shared, 2)
	if diff := cmp.Diff(first, data(source.New(source.Options{Repositories: repos}), 1)); diff != "" {
		t.Errorf("one nonce gave two renders:\n%s", diff)
	}
	for key, value := range first {
		if second[key] == value {
			t.Errorf("%s is %v for both nonces", key, value)
		}
	}
	decoded := func(key string) []byte {
		text, err := base64.StdEncoding.DecodeString(first[key].(string))
		must(t, err)
		return text
	}
	pair, err := tls.X509KeyPair(decoded("cert"), decoded("key"))
	must(t, err)
	if pair.Leaf.Issuer.CommonName != "ca" || pair.Leaf.NotAfter.Format("2006-01-02") != "2030-01-11" {
		t.Errorf("certificate is from %s until %s", pair.Leaf.Issuer, pair.Leaf.NotAfter)
	}
}
