//go:build conformance

package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestHelmConformance runs the helm on PATH against gitopsim, with scripts like those of TestScript.
func TestHelmConformance(t *testing.T) { runWithProgram(t, "helm") }

// TestFluxConformance does the same with the flux on PATH.
func TestFluxConformance(t *testing.T) { runWithProgram(t, "flux") }

// runWithProgram runs the scripts whose names begin with the program's.
func runWithProgram(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("this test needs %s: %v", program, err)
	}
	scripts, err := filepath.Glob("testdata/conformance/" + program + "*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("there is no script for %s: %v", program, err)
	}
	// flux check looks for a newer release. This proxy refuses whatever is not for a loopback address.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HTTP_PROXY", proxy.URL)
			env.Setenv("HTTPS_PROXY", proxy.URL)
			return setUpScript(env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"up": scriptUp, "push": scriptPush, "replace": scriptReplace},
	})
}

// scriptPush commits everything in the folder "repo" with a message, and pushes it as up has suggested.
func scriptPush(ts *testscript.TestScript, _ bool, args []string) {
	suggestion := regexp.MustCompile(`git push (\S+) main`).FindStringSubmatch(ts.ReadFile("up.log"))
	if suggestion == nil {
		ts.Fatalf("up printed no git push command")
	}
	for _, command := range [][]string{{"init", "-qb", "main"}, {"add", "."}, {"commit", "-qm", args[0]}, {"push", "-q", suggestion[1], "main"}} {
		ts.Check(ts.Exec("git", append([]string{"-C", "repo"}, command...)...))
	}
}
