package secrets_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

func parse(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func TestText(t *testing.T) {
	var found secrets.Collector
	found.AddName("postgres")
	found.AddManifest(&unstructured.Unstructured{Object: parse(t, `
kind: Secret
stringData: {a: "salt&\"pepper\nmill", b: postgres, c: "mysql://app:inner-word@db/shop", d: "user: app\npassword: in-a-file", e: 12345678,
  values-prod.yaml: "{license: {code: in-the-values}}"}
data: {f: "not base64!"}`)})
	masker := found.Masker()
	for text, want := range map[string]string{
		`got "salt\u0026\"pepper\nmill".`:                  `got "(hidden)".`,
		`got \"salt\\u0026\\\"pepper\\nmill\".`:            `got \"(hidden)\".`,
		"got salt&\"pepper\n    mill.":                     "got (hidden).",
		`cut "salt\u00…`:                                   `cut "(hidden)…`,
		"got in-the-values":                                "got (hidden)",
		"c2FsdCYicGVwcGVyCm1pbGw=":                         "(hidden)",
		"inner-word, in-a-file, 12345678, not base64!":     "(hidden), (hidden), (hidden), (hidden)",
		"Deployment postgres needs salt":                   "Deployment postgres needs salt",
		"yaml: unknown anchor 'abc' referenced":            "yaml: unknown anchor '(hidden)' referenced",
		"cannot unmarshal !!str `abcdefg...` into int":     "cannot unmarshal !!str `(hidden)` into int",
		`yaml: invalid map key: map[string]any{"abc":nil}`: "yaml: invalid map key: (hidden)",
		`Object 'Kind' is missing in '{"data":{"a":"b"}}'`: "Object 'Kind' is missing in '(hidden)'",
		"invalid literal source abc, expected key=value":   "invalid literal source (hidden), expected key=value",
		"`helm template . --set a=b` failed exit status 1": "`helm template . --set (hidden)` failed exit status 1",
		"main.jsonnet:3\n\n    password: 'abc\n":           "main.jsonnet:3\n\n    password: (hidden)\n",
		".stringData.password: expected string":            ".stringData.password: expected string",
		"https://user:abc@git.example.com/a.git":           "https://git.example.com/a.git",
	} {
		if got := masker.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestHelmValuesKeepWhatReachesNoSecret(t *testing.T) {
	const values = "image:\n  tag: v2\ncolour: blue\nauth:\n  password: *abc\npin: 123\nfile: |\n  one: two\nenabled: true\n"
	app := map[string]any{"spec": map[string]any{"source": map[string]any{"helm": map[string]any{"values": values}}}}
	for traced, hidden := range map[bool][]string{true: {"*abc", "123"}, false: {"*abc", "123", "blue", "one: two"}} {
		var found secrets.Collector
		found.AddEntry(secrets.Entry{Value: []byte("123")})
		found.AddInputs(app["spec"], traced)
		want := values
		for _, value := range hidden {
			want = strings.Replace(want, value, secrets.Hidden, 1)
		}
		_, masked := found.Masker().Manifests(nil, app)
		if got, _, _ := unstructured.NestedString(masked, "spec", "source", "helm", "values"); got != want {
			t.Errorf("traced %t: got\n%s\nwant\n%s", traced, got, want)
		}
	}
}
