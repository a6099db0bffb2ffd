package sim_test

import (
	"path/filepath"
	"testing"

	"github.com/gitopsim/gitopsim/sim"
)

// scenarioFiles lists the recorded cases and this project's own scenarios.
func scenarioFiles(t testing.TB) []string {
	recorded, _ := filepath.Glob("../fixtures/recorded/*.yaml")
	own, _ := filepath.Glob("testdata/scenarios/*/*.yaml")
	if len(recorded) == 0 {
		t.Fatal("found no recorded cases")
	}
	return append(recorded, own...)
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
