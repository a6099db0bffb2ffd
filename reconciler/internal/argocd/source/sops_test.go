package source_test

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

var (
	pluginsEnabled = source.Settings{KustomizeBuildOptions: "--enable-alpha-plugins --enable-exec"}
	marked         = regexp.MustCompile(`<([^>]*)>`)
)

// encrypt gives each <text> the form of a value that sops has encrypted.
func encrypt(text string) string {
	return marked.ReplaceAllStringFunc(text, func(match string) string {
		return "ENC[AES256_GCM,data:" + base64.StdEncoding.EncodeToString([]byte(match[1:len(match)-1])) + ",iv:aXY=,tag:dGFn,type:str]"
	})
}

func encryptedYAML(text string) string { return encrypt(text) + "\nsops: {version: 3.9.0}\n" }

func ksops(fields string, more ...string) files {
	generator := "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: g}\n" + fields
	return with(files{"app/kustomization.yaml": "generators: [g.yaml]", "app/g.yaml": generator}, more...)
}

func renderSops(t *testing.T, all files) source.Rendered {
	t.Helper()
	repos := localRepos{}
	repos.commit(t, shopURL, all)
	r := request(t, "path: app")
	r.Settings = pluginsEnabled
	rendered, err := resolveAndRender(source.New(source.Options{Repositories: repos}), r)
	must(t, err)
	return rendered[0]
}

func decodedData(t *testing.T, m render.Manifest) map[string]string {
	t.Helper()
	decoded := map[string]string{}
	for key, value := range m.Object["data"].(map[string]any) {
		text, err := base64.StdEncoding.DecodeString(value.(string))
		must(t, err)
		decoded[key] = string(text)
	}
	return decoded
}

func TestSopsGenerators(t *testing.T) {
	const app, listed = "path: app", "files:\n- s.yaml"
	secret := func(metadata string) string {
		return encryptedYAML("apiVersion: v1\nkind: Secret\nmetadata: " + metadata + "\nstringData: {a: '<a>', plain: text}")
	}
	examples := []example{
		{name: "a manifest", files: ksops(listed, "app/s.yaml", secret("{name: s, labels: {a: b}}")),
			outcome: outcome{names: "s", has: "{sops: null, metadata: {labels: {a: b}, annotations: null}, stringData: {plain: text}}", file: "app/s.yaml"}},
		{name: "several documents, saved on Windows", outcome: outcome{names: "a b"},
			files: ksops(listed, "app/s.yaml", "\ufeff"+strings.ReplaceAll(secret("{name: a}")+"---\n"+secret("{name: b}"), "\n", "\r\n"))},
		{name: "outside the directory", files: ksops("files: [../s.yaml]", "s.yaml", secret("{name: s}")), outcome: outcome{names: "s"}},
		{name: "merge", outcome: outcome{names: "s", has: "{data: {old: MQ==, plain: dGV4dA==}, metadata: {annotations: null}}"},
			files: ksops(listed, "app/s.yaml", secret("{name: s, annotations: {kustomize.config.k8s.io/behavior: '<merge>'}}"),
				"app/kustomization.yaml", "{resources: [old.yaml], generators: [g.yaml]}", "app/old.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {old: MQ==}}")},
		{name: "nothing to replace", files: ksops(listed, "app/s.yaml", secret("{name: s, annotations: {kustomize.config.k8s.io/behavior: replace}}")),
			outcome: outcome{err: "cannot merge or replace"}},
		{name: "missing file", files: ksops(listed), outcome: outcome{err: `error reading "s.yaml"`, file: "app/g.yaml", line: 5}},
		{name: "not encrypted", files: ksops(listed, "app/s.yaml", configMap("a")), outcome: outcome{err: "sops metadata not found", file: "app/s.yaml"}},
		{name: "malformed", files: ksops(listed, "app/s.yaml", "a: b\n c: d"), outcome: outcome{err: "line 2", file: "app/s.yaml", line: 2}},
		{name: "no files", files: ksops(""), outcome: outcome{err: "neither files nor secretFrom"}},
		{name: "another kind", files: ksops(listed, "app/s.yaml", encryptedYAML("apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {type: '<NodePort>'}")),
			outcome: outcome{err: "not a Secret or a ConfigMap", missing: fetch.Plugin}},
		{name: "hidden keys", files: ksops("secretFrom: [{metadata: {name: s}, envs: [a.enc]}]", "app/a.enc", encrypt(`{"data": "<A=1>", "sops": {}}`)),
			outcome: outcome{err: "encrypted as a whole", missing: fetch.Plugin}},
	}
	for i := range examples {
		examples[i].source, examples[i].settings = app, pluginsEnabled
	}
	runExamples(t, append(examples, example{name: "plugins off", files: ksops(listed), source: app, outcome: outcome{err: "external plugins disabled"}}))
}

func TestSopsSecretsKeepTheirKeysAndHashSuffix(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {volumes: [{name: v, secret: {secretName: s}}]}}"
	for name, generator := range map[string]files{
		"ksops": ksops("secretFrom: [{metadata: {name: s, annotations: {kustomize.config.k8s.io/needs-hash: 'true'}}, envs: [a.env], files: [conf=b.yaml], binaryFiles: [dir/c.bin]}]"),
		"SopsSecretGenerator": with(ksops(""), "app/g.yaml",
			"{apiVersion: goabout.com/v1beta1, kind: SopsSecretGenerator, metadata: {name: s}, envs: [a.env], files: [conf=b.yaml, dir/c.bin]}"),
	} {
		t.Run(name, func(t *testing.T) {
			secretWith := func(password string) (string, map[string]string) {
				rendered := renderSops(t, with(generator, "app/kustomization.yaml", "{resources: [p.yaml], generators: [g.yaml]}", "app/p.yaml", pod,
					"app/a.env", encrypt("#<note>\nUSER=<me>\nPASSWORD=<"+password+">\nsops_version=3.9.0\n"),
					"app/b.yaml", encryptedYAML("a: <b>"), "app/dir/c.bin", encrypt("{\n\t\"data\": \"<c>\",\n\t\"sops\": {}\n}")))
				secret := rendered.Manifests[0]
				text, err := json.Marshal(rendered.Manifests[1].Object)
				if must(t, err); !strings.HasPrefix(secret.Name(), "s-") || !strings.Contains(string(text), secret.Name()) {
					t.Errorf("the Secret is %s, and the pod is %s", secret.Name(), text)
				}
				if len(rendered.Notices) != 3 || !strings.Contains(rendered.Notices[0], "app/a.env is not decrypted") {
					t.Errorf("the notices are %q", rendered.Notices)
				}
				return secret.Name(), decodedData(t, secret)
			}
			oldName, before := secretWith("one")
			newName, after := secretWith("two")
			if diff := cmp.Diff([]string{"PASSWORD", "USER", "c.bin", "conf"}, slices.Sorted(maps.Keys(before))); diff != "" {
				t.Error(diff)
			}
			if oldName == newName || before["PASSWORD"] == after["PASSWORD"] || before["USER"] != after["USER"] {
				t.Errorf("a new password turned %s %v into %s %v", oldName, before, newName, after)
			}
		})
	}
}

func TestSopsPlaceholdersSuitTheSecretsType(t *testing.T) {
	secret := func(secretType, data string) map[string]string {
		text := encrypt("{apiVersion: v1, kind: Secret, metadata: {name: s}, type: kubernetes.io/" + secretType + ", data: " + data + ", sops: {}}")
		return decodedData(t, renderSops(t, ksops("files: [s.yaml]", "app/s.yaml", "# a Secret\n"+text)).Manifests[0])
	}
	pair := secret("tls", "{tls.crt: '<a>', tls.key: '<b>'}")
	if _, err := tls.X509KeyPair([]byte(pair["tls.crt"]), []byte(pair["tls.key"])); err != nil {
		t.Error(err)
	}
	for _, name := range []string{"dockerconfigjson", "dockercfg"} {
		if text := secret(name, "{."+name+": '<a>'}")["."+name]; !json.Valid([]byte(text)) {
			t.Errorf(".%s is %s", name, text)
		}
	}
}

func TestSopsFileThatIsEncryptedThroughout(t *testing.T) {
	names := map[string]bool{}
	for _, ciphertext := range []string{"one", "two"} {
		rendered := renderSops(t, ksops("files: [s.yaml]", "app/s.yaml", encryptedYAML(
			"apiVersion: <v1>\nkind: <Secret>\ntype: <Opaque>\nimmutable: <true>\ndata: {a: '<"+ciphertext+">'}\n"+
				"metadata: {name: '<"+ciphertext+">', namespace: '<shop>', labels: {a: '<b>'}, annotations: {argocd.argoproj.io/hook: '<PreSync>'}}")))
		secret := rendered.Manifests[0]
		text, err := json.Marshal(secret.Object)
		if must(t, err); secret.Kind() != "Secret" || decodedData(t, secret)["a"] == "" || regexp.MustCompile(`ENC|hook|namespace`).Match(text) {
			t.Errorf("the object is %s", text)
		}
		if !strings.Contains(rendered.Notices[0], "so it is named "+secret.Name()) {
			t.Errorf("the notices are %q", rendered.Notices)
		}
		names[secret.Name()] = true
	}
	if len(names) != 1 {
		t.Errorf("the name changes with the ciphertext: %v", names)
	}
}
