package config

import (
	"path"
	"strings"
	"testing"
)

const sample = `roots:
- bootstrap/root.yaml
- {path: environments, valueFiles: [values-prod.yaml]}
repositories: {"http://gitea:3000/ops/lab": ., "https://charts.example.com": "http://127.0.0.1:8879"}
clusters: [{name: east, labels: {env: prod}}]
assume: {crds: [example.com/v1/Widget], objects: [ConfigMap shop/settings]}
behaviors: [{image: "web:*", readyAfter: 30s}]
accept: [{app: "shop-*", rule: deletion, reason: moved}]
`

func TestASampleAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "---\n" + sample + "---\n"} {
		c, err := Parse([]byte(text), []string{"deletion", "drift"})
		if err != nil || c.Roots[0].Path != "bootstrap/root.yaml" || c.Roots[1].ValueFiles[0] != "values-prod.yaml" {
			t.Fatalf("got %+v, %v", c, err)
		}
		if c.Accepts("shop-eu", "deletion", "Namespace shop") != "moved" || c.Accepts("shop-eu", "drift", "") != "" || c.Accepts("db", "deletion", "") != "" {
			t.Errorf("%+v accepts the wrong findings", c.Accept)
		}
	}
}

func mistakes() map[string]string {
	return map[string]string{
		"rots: []":                     `line 1: unknown key "rots"`,
		"roots: [{pth: a}]":            `unknown key "pth"`,
		"roots: [../other]":            "not a path inside the checkout",
		"repositories: {a: /home/me}":  "use --repo",
		"assume: {crds: [Widget]}":     "like cert-manager.io/v1/Certificate",
		"assume: {objects: [Pod a/b]}": "must be a ConfigMap",
		"accept: [{rule: drifts}]":     `there is no rule "drifts"`,
		"accept: [{rule: drift}]":      "needs a reason",
		"accept: [{reason: why not}]":  "needs an app, a rule or an object",
		"roots: [a]\n---\nroots: [b]":  "several YAML documents",
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range mistakes() {
		if _, err := Parse([]byte(text), []string{"deletion", "drift"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	for text := range mistakes() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text), []string{"deletion", "drift"})
		if err != nil {
			return
		}
		c.Accepts("app", "rule", "object")
		for _, root := range c.Roots {
			if name := path.Clean(root.Path); path.IsAbs(name) || strings.HasPrefix(name+"/", "../") {
				t.Errorf("the root %q leads out of the checkout", root.Path)
			}
		}
	})
}
