package sim_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

func TestARecordingHidesSecretsAndReplays(t *testing.T) {
	steps, err := os.ReadFile("testdata/record/secrets.yaml")
	must(t, err)
	c := sim.Start(t, sim.Options{})
	c.Play(string(steps))
	sha := c.Commit("https://git.example.com/vault.git", sim.Files{"pinned/paint.yaml": colour("red")})
	c.Apply(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: pinned, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/vault.git", path: pinned, targetRevision: %q}
  destination: {name: in-cluster, namespace: default}
  syncPolicy: {automated: {}}`, sha))
	c.Advance(10 * time.Second)
	for _, app := range []string{"chart", "kustomize", "inline", "pinned"} {
		c.Expect("argocd", "application/"+app, "status: {sync: {status: Synced}, health: {status: Healthy}}")
	}
	c.Expect("default", "deployment/postgres", "status: {readyReplicas: 1}")

	for name, record := range map[string]func() ([]byte, error){"hidden": c.Cluster.Record, "shown": c.Cluster.RecordWithSecrets} {
		recording, err := record()
		must(t, err)
		if leaks := linesWith("hush", string(recording)); (len(leaks) > 0) != (name == "shown") {
			t.Errorf("%s: these lines have a Secret's value:\n%s", name, strings.Join(leaks, ""))
		}
		file := filepath.Join(t.TempDir(), name+".yaml")
		must(t, os.WriteFile(file, recording, 0o600))
		sim.Replay(t, file)
	}
}

func TestARecordingReplaysACommitThatNoAppReads(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	c.Commit("https://git.example.com/notes.git", sim.Files{"README.md": "Nothing deploys this."})
	c.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	recording, err := c.Cluster.Record()
	must(t, err)
	file := filepath.Join(t.TempDir(), "recording.yaml")
	must(t, os.WriteFile(file, recording, 0o600))
	sim.Replay(t, file)
}

// linesWith returns the lines of a text that contain a word, as it is or in base64.
func linesWith(word, text string) (lines []string) {
	encoded := regexp.MustCompile(`[A-Za-z0-9+/]{4,}=*`)
	for line := range strings.Lines(text) {
		decoded := encoded.ReplaceAllStringFunc(line, func(match string) string {
			data, _ := base64.StdEncoding.DecodeString(match)
			return string(data)
		})
		if strings.Contains(line+decoded, word) {
			lines = append(lines, line)
		}
	}
	return lines
}
