package facts

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

func scrubbed(t *testing.T, text string) (before, after string) {
	t.Helper()
	var content any
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	var known secrets.Collector
	known.AddEntry(secrets.Entry{Value: []byte("value-of-a-Secret")})
	original, _ := json.Marshal(content)
	result, _ := json.Marshal(scrubber{known.Masker()}.value("spec", content))
	return string(original), string(result)
}

func TestCredentialsAreHiddenInFreeText(t *testing.T) {
	for _, text := range []string{
		`{url: "https://ci:hunter22@example.com/a"}`, `{url: "https://hunter22@example.com"}`, `{dsn: "postgres://app:hunter22@db/shop"}`,
		`{url: "https://example.com/hook?access_token=hunter22&a=b"}`, `{"+(password)": hunter22}`, `{apiKey: [hunter22]}`,
		`{headers: [{key: Authorization, value: hunter22}]}`, `{env: [{name: DB_PASSWORD, value: hunter22}]}`,
		`{expression: "Object{token: 'hunter22'}"}`, `{rego: 'header := "Bearer hunter22abcdef"'}`,
		`{pem: "-----BEGIN RSA PRIVATE KEY-----\nhunter22\n-----END RSA PRIVATE KEY-----"}`,
		`{location: "spec.containers[name:*].env[name:DB_PASSWORD].value", parameters: {assign: {value: hunter22}}}`,
		`{generate: {kind: Secret, data: {data: {a: hunter22}}}}`, `{generate: {kind: ConfigMap, data: {data: {type: hunter22}}}}`,
		`{patchStrategicMerge: {stringData: {a: hunter22}}}`, `{message: "it is value-of-a-Secret"}`,
	} {
		if _, after := scrubbed(t, text); strings.Contains(after, "hunter22") || strings.Contains(after, "value-of") {
			t.Errorf("%s gives %s", text, after)
		}
	}
}

func TestOrdinaryPoliciesAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		`{pattern: {spec: {automountServiceAccountToken: "false"}}}`, `{pattern: {"X(password)": "null", token: "?*"}}`,
		`{sourceRepos: ["git@github.com:team/a.git", "ssh://git@example.com/a.git", "https://example.com/*"]}`,
		`{env: [{name: TOKEN, value: "{{ request.object.data.token }}"}]}`, `{message: "Basic authentication is not allowed"}`,
		`{rego: 'input.review.object.spec.token == "projected"'}`, `{paramKind: {apiVersion: v1, kind: ConfigMap}}`,
		`{openAPIV3Schema: {properties: {data: {type: string}}}}`, `{generate: {kind: ResourceQuota, data: {spec: {hard: {pods: "10"}}}}}`,
	} {
		if before, after := scrubbed(t, text); after != before {
			t.Errorf("%s gives %s", text, after)
		}
	}
}

const smallest = `apiVersion: gitopsim.dev/v1alpha1
kind: ClusterFacts
kubernetesVersion: v1.33.2
apis: {v1: {namespaced: [Secret]}}
`

func TestWhatIsLeftOutIsNotKnown(t *testing.T) {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(smallest + // as PowerShell redirects it
		"notKnown: [{kind: Secret, reason: forbidden, exceptIn: [shop]}]\r\nnames: {Secret: {shop: {db: []}}, ConfigMap: {}}\r\n")
	f, err := Parse("facts.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for ref, want := range map[apiserver.Ref]Presence{
		apiserver.RefIn(secretKind, "shop", "db"): Present, apiserver.RefIn(secretKind, "shop", "other"): Absent,
		apiserver.RefIn(secretKind, "other", "db"): NotKnown, apiserver.RefIn(configMapKind, "shop", "db"): Absent,
		apiserver.RefIn(accountKind, "shop", "db"): NotKnown, apiserver.RefIn(namespaceKind, "", "shop"): NotKnown,
	} {
		if got := f.Lookup(ref); got != want {
			t.Errorf("%s is %d, want %d", ref, got, want)
		}
	}
}

func TestAFileIsRecognizedHoweverItIsWritten(t *testing.T) {
	for text, want := range map[string]bool{
		smallest: true, strings.ReplaceAll(smallest, "\n", "\r"): true, `{"apis":{},"kind":"ClusterFacts"}`: true, "kind: ClusterFactsList": false,
	} {
		if Recognize([]byte(text)) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}

func TestMistakesInAFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                         "it is empty",
		"{apiVersion: v1, kind: Config, a: b}":     "it is not a facts file",
		smallest + "secrets: {}":                   `line 5: unknown key "secrets"`,
		smallest + "---\n" + smallest:              "several YAML documents",
		smallest + "names: {Secrets: {}}":          `names: "Secrets" is not one of Secret, ConfigMap`,
		smallest + "objects: {Nodes: []}":          `objects: "Nodes"`,
		smallest + "objects: {Node: [{a: b}]}":     "entry 1 under Node needs a name",
		smallest + "names:\n\tSecret: {}":          "indented with a tab",
		smallest + "notKnown: [{kind: Secrets}]":   `notKnown: "Secrets"`,
		"```yaml\n" + smallest:                     "Markdown fence",
		smallest[:strings.Index(smallest, "apis")]: "it has no apis",
	} {
		if _, err := Parse("facts.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
