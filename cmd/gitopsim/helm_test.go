//go:build conformance

package main

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestHelmConformance runs the helm on PATH against gitopsim, with scripts like those of TestScript.
func TestHelmConformance(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Fatalf("this test needs helm: %v", err)
	}
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/conformance/helm.txtar", "testdata/conformance/helm-flux.txtar"},
		Setup: setUpScript,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"up": scriptUp},
	})
}
