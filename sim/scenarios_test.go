package sim_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

// scenarioFiles lists the recorded cases, the labs' walkthroughs and this project's own scenarios.
func scenarioFiles(t testing.TB) []string {
	recorded, _ := filepath.Glob("../fixtures/recorded/*.yaml")
	flux, _ := filepath.Glob("../fixtures/recorded/flux/*.yaml")
	own, _ := filepath.Glob("testdata/scenarios/*/*.yaml")
	labs, _ := filepath.Glob("../fixtures/labs/*/walkthrough.yaml")
	if len(recorded) == 0 {
		t.Fatal("found no recorded cases")
	}
	return slices.Concat(recorded, flux, labs, own)
}

// testName gives "recorded/waves" for "../fixtures/recorded/waves.yaml".
func testName(file string) string {
	name := filepath.Base(file)
	return filepath.Base(filepath.Dir(file)) + "/" + name[:len(name)-len(filepath.Ext(name))]
}

func TestScenarios(t *testing.T) {
	for _, file := range scenarioFiles(t) {
		t.Run(testName(file), func(t *testing.T) {
			t.Parallel()
			sim.Replay(t, file)
		})
	}
}
