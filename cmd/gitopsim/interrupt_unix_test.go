//go:build unix

package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/cmd/gitopsim/internal/cli"
)

func TestCtrlCDoesNotWaitForAServerThatHangs(t *testing.T) {
	for command, args := range map[string][]string{"run": {"run", "--offline=false", "scenario.yaml"}, "check": {"check", "--root", "app.yaml"}} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			asked := make(chan struct{}, 100)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_ = http.NewResponseController(w).Flush()
				asked <- struct{}{}
				<-r.Context().Done()
			}))
			defer server.Close()
			app := `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a, namespace: argocd},
  spec: {project: default, source: {repoURL: "` + server.URL + `", chart: web, targetRevision: 1.x}, destination: {name: in-cluster}}}`
			dir := t.TempDir()
			for name, text := range map[string]string{
				"app.yaml":      "---\n" + app,
				"scenario.yaml": "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nsteps:\n- apply: '" + app + "'\n- advance: 1m",
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var output bytes.Buffer
			cmd := exec.CommandContext(t.Context(), "gitopsim", append(args, "--cache-dir", t.TempDir())...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			go func() {
				select {
				case <-asked:
					_ = cmd.Process.Signal(os.Interrupt)
				case <-t.Context().Done():
				}
			}()
			err := cmd.Wait()
			if cmd.ProcessState.ExitCode() != int(cli.ExitCannotRun) || !strings.Contains(output.String(), "interrupted; exiting without waiting for the running work to stop") {
				t.Errorf("it ended with %v, and printed: %s", err, &output)
			}
		})
	}
}
