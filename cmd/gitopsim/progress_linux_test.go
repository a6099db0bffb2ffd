package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns a pseudo-terminal, and the file from which to read what it shows.
func openTerminal(t *testing.T, columns uint16) (terminal, screen *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("there is no pseudo-terminal:", err)
	}
	t.Cleanup(func() { screen.Close() })
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		err = unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: 24})
	}
	if err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return terminal, screen
}

// Each command waits for a server, which answers only once the terminal shows what the command is doing.
func TestProgressOnATerminal(t *testing.T) {
	const columns, scenario = 60, "red\x1b[31m.yaml"
	for want, args := range map[string][]string{
		`\] red�\[31m: step 2, 0s simulated`:    {"run", "--offline=false", scenario},
		`\] 0 of 2 scenarios done; red�\[31m: `: {"run", "--offline=false", scenario, scenario},
		`\] red�\[31m: 0 of 3 seeds tried`:      {"run", "--offline=false", "--seeds", "3", scenario},
		`\] rehearsing: 0s simulated`:           {"check", "--root", "app.yaml"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			seen := make(chan struct{})
			release := sync.OnceFunc(func() { close(seen) })
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				<-seen
				http.NotFound(w, r)
			}))
			defer server.Close()
			defer release()
			app := `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a, namespace: argocd},
  spec: {project: default, source: {repoURL: "` + server.URL + `", chart: web, targetRevision: 1.x}, destination: {name: in-cluster}}}`
			dir := t.TempDir()
			for name, text := range map[string]string{
				"app.yaml": "---\n" + app,
				scenario:   "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nsteps:\n- apply: '" + app + "'\n- advance: 1s",
			} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			terminal, screen := openTerminal(t, columns)
			var report bytes.Buffer
			cmd := exec.CommandContext(t.Context(), "gitopsim", append(args, "-o", "json", "--cache-dir", t.TempDir())...)
			cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = dir, &report, terminal, append(os.Environ(), "TERM=xterm")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			terminal.Close()
			shown, wanted := "", regexp.MustCompile(want)
			for buffer := make([]byte, 4096); ; {
				n, err := screen.Read(buffer)
				if shown += string(buffer[:n]); wanted.MatchString(shown) {
					release()
				}
				if err != nil { // the command has exited
					break
				}
			}
			_ = cmd.Wait() // the missing chart may fail it
			if !wanted.MatchString(shown) || !strings.HasSuffix(shown, eraseLine) {
				t.Errorf("the progress is missing, or was not erased: %q", shown)
			}
			for line := range strings.SplitSeq(shown, eraseLine) {
				if len([]rune(line)) >= columns || strings.ContainsAny(line, "\x1b\n") {
					t.Errorf("this is not one line of plain text: %q", line)
				}
			}
			if text := report.String(); !strings.HasPrefix(text, "{") || strings.Contains(text, eraseLine) {
				t.Errorf("the report is %q", text)
			}
		})
	}
}
