package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim"
	"github.com/gitopsim/gitopsim/web"
)

const (
	// secretMark is all through every secret value, so that any part of one shows in any output.
	secretMark = "QZX"
	secretsURL = "https://git.example.com/team/secrets.git"
)

func awkwardValue(rng *rand.Rand) string {
	awkward := []string{"&", "<", ">", `"`, "'", "\n", "\n\n  ", " ", "  ", "\t", `\`, `\n`, ": ", " #", "é", "😀", "%", "*", "`", "|", "{", "]", "=", "@", "/", ",", "$$", "\u2028"}
	value := secretMark
	for range []int{2, 3, 12, 40, 200}[rng.IntN(5)] {
		value += fmt.Sprint(awkward[rng.IntN(len(awkward))], secretMark, rng.IntN(100))
	}
	return value
}

func quoteJSON(value string) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func secretsApp(name, source string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {%[2]s}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  syncPolicy: {automated: {prune: true}, syncOptions: [CreateNamespace=true]}
`, name, source)
}

// secretsRepository returns a revision of a repository in which values travel to Secrets in every way. No key is
// named like a password. If broken is true, several apps fail with errors that repeat a value.
func secretsRepository(rng *rand.Rand, broken bool) sim.Files {
	folder := func(path string) string {
		return fmt.Sprintf("repoURL: %q, targetRevision: main, path: %s", secretsURL, path)
	}
	remoteChart := `repoURL: "https://charts.example.com", chart: db, targetRevision: 1.0.0`
	inputs := map[string]func(key, value string) string{
		"object": func(key, value string) string { return fmt.Sprintf("valuesObject: {%s: %s}", key, quoteJSON(value)) },
		"text": func(key, value string) string {
			text, _ := yaml.Marshal(map[string]string{key: value})
			return "values: " + quoteJSON(string(text))
		},
		"parameter": func(key, value string) string {
			return fmt.Sprintf("parameters: [{name: %s, value: %s}]", key, quoteJSON(value))
		},
	}
	apps := ""
	for _, way := range []string{"object", "text", "parameter"} {
		for _, key := range []string{"whole", "nested"} {
			apps += secretsApp(way+"-"+key, folder("chart")+", helm: {"+inputs[way](key, awkwardValue(rng))+"}")
		}
		apps += secretsApp(way+"-remote", remoteChart+", helm: {"+inputs[way]("other", awkwardValue(rng))+"}")
		key := map[bool]string{false: "whole", true: "refused"}[broken]
		apps += secretsApp(way+"-fails", folder("chart")+", helm: {"+inputs[way](key, awkwardValue(rng))+"}")
	}
	apps += secretsApp("colour", folder("chart")+fmt.Sprintf(", helm: {valuesObject: {colour: blue-%t}}", broken))
	apps += secretsApp("plain", folder("plain")) + secretsApp("alias", folder("alias"))
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
	value, alias, label := awkwardValue(rng), "word", "word"
	if broken {
		alias, label = "*"+secretMark+"alias", quoteJSON(value)
	}
	return sim.Files{
		"root.yaml": secretsApp("root", folder("apps")), "apps/apps.yaml": apps,
		"chart/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "chart/values.yaml": "{whole: '', nested: '', refused: '', colour: ''}",
		"chart/templates/db.yaml": `{{ with .Values.refused }}{{ fail (printf "%q is too weak" .) }}{{ end }}` + "\n" + secret +
			"data:\n  a: {{ .Values.whole | b64enc | quote }}\n  b: {{ printf \"host=db;login=%s;\" .Values.nested | b64enc }}\n",
		"alias/db.yaml": secret + "stringData:\n  password: " + alias + "\n",
		"plain/db.yaml": secret + "stringData: {a: " + quoteJSON(value) + "}\n",
		"plain/copy.yaml": fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: copy}\ndata: {a: %s, b: %s}\n",
			quoteJSON("login "+value), base64.StdEncoding.EncodeToString([]byte("x"+value))),
		"plain/label.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: label, labels: {a: " + label + "}}\n",
	}
}

var base64Text = regexp.MustCompile(`[A-Za-z0-9+/]{12,}`)

func expectNoSecret(t *testing.T, name, output string, wanted ...string) {
	t.Helper()
	decoded := base64Text.ReplaceAllStringFunc(output, func(match string) string {
		data, _ := base64.RawStdEncoding.DecodeString(match[:len(match)/4*4])
		return match + string(data)
	})
	if at := strings.Index(decoded, secretMark); at >= 0 {
		t.Errorf("%s has a Secret's value: %s", name, decoded[max(at-300, 0):min(at+100, len(decoded))])
	}
	for _, text := range wanted {
		if !strings.Contains(output, text) {
			t.Errorf("%s lacks %q:\n%.6000s", name, text, output)
		}
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCheckPrintsNoSecret(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			write := func(files sim.Files) {
				for name, text := range files {
					noError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
					noError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
				}
			}
			repository, err := git.PlainInitWithOptions(dir, &git.PlainInitOptions{InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}})
			noError(t, err)
			_, err = repository.CreateRemote(&gitconfig.RemoteConfig{Name: "origin", URLs: []string{secretsURL}})
			noError(t, err)
			worktree, err := repository.Worktree()
			noError(t, err)
			write(secretsRepository(rng, false))
			noError(t, worktree.AddWithOptions(&git.AddOptions{All: true}))
			_, err = worktree.Commit("Base", &git.CommitOptions{Author: &object.Signature{Name: "Test", When: time.Unix(0, 0)}})
			noError(t, err)
			write(secretsRepository(rng, true))

			result, err := sim.Check(t.Context(), sim.CheckOptions{Dir: dir, Base: "HEAD", Roots: []string{"root.yaml"}, Offline: true, CacheDir: t.TempDir()}, sim.Search{})
			noError(t, err)
			for _, format := range checkFormats {
				var out bytes.Buffer
				noError(t, writeCheck(&out, result, format, true))
				expectNoSecret(t, format, out.String(), "is too weak", "unknown anchor")
				if format == "text" {
					expectNoSecret(t, format, out.String(), "whole: (hidden, changed)", "colour: blue-true", "login (hidden, changed)")
				}
			}
			var page bytes.Buffer
			noError(t, web.WriteTimeline(&page, "check", result.Timeline()))
			expectNoSecret(t, "the timeline", page.String(), "valuesObject.whole", "blue-true")

			write(sim.Files{".gitopsim.yaml": "answers: *" + secretMark + "\n"})
			_, err = sim.Check(t.Context(), sim.CheckOptions{Dir: dir, Offline: true, CacheDir: t.TempDir()}, sim.Search{})
			expectNoSecret(t, "the error", fmt.Sprint(err), "unknown anchor")
		})
	}
}

func TestAClustersHistoryHasNoSecret(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng, c := rand.New(rand.NewPCG(seed, 1)), sim.Start(t, sim.Options{CacheDir: t.TempDir()})
			for _, broken := range []bool{false, false, true} {
				files := secretsRepository(rng, broken)
				c.Commit(secretsURL, files)
				c.Apply(files["root.yaml"])
				c.Advance(10 * time.Minute)
			}
			history := []any{c.Cluster.Timeline(sim.Filter{})}
			apps, err := c.Cluster.ArgoCD().Applications()
			noError(t, err)
			for _, app := range apps {
				why, err := c.Cluster.Why(sim.Question{Object: app.Name})
				noError(t, err)
				history = append(history, why)
			}
			text, err := json.Marshal(history)
			noError(t, err)
			expectNoSecret(t, "the timeline, or why,", string(text), "valuesObject.whole", "blue-true")

			pod := c.Get("argocd", "pod/argocd-application-controller-0")
			containers, _, _ := unstructured.NestedSlice(pod.Object, "spec", "containers")
			lines, err := c.Cluster.ToolAPI().Log("", apiserver.RefTo(pod), containers[0].(map[string]any)["name"].(string), false)
			noError(t, err)
			expectNoSecret(t, "the controller's log", fmt.Sprint(lines), "Invalid value")
		})
	}
}
