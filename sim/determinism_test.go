package sim_test

import (
	"runtime"
	"testing"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/sim"
)

func digests(t *testing.T, scenarios []*sim.Scenario, options sim.Options) []string {
	all := make([]string, len(scenarios))
	t.Run("all", func(t *testing.T) {
		for i, scenario := range scenarios {
			t.Run(testName(scenario.File), func(t *testing.T) {
				t.Parallel()
				result, err := scenario.Run(t.Context(), options)
				if err != nil || !result.Passed {
					t.Errorf("%v %s", err, result.Failure)
				}
				all[i] = result.Digest
			})
		}
	})
	return all
}

func load(t testing.TB, paths ...string) []*sim.Scenario {
	scenarios, err := sim.LoadScenarios(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return scenarios
}

// The runs are compared in one test so that they share the first run's digests.
func TestEveryRunOfAScenarioIsTheSame(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	scenarios := load(t, scenarioFiles(t)...)
	first := digests(t, scenarios, sim.Options{})
	compareWithFirst := func(t *testing.T) {
		for i, got := range digests(t, scenarios, sim.Options{}) {
			if got != first[i] {
				t.Errorf("%s: digest %s, but %s the first time", scenarios[i].File, got, first[i])
			}
		}
	}
	t.Run("again", compareWithFirst)
	t.Run("on one core", func(t *testing.T) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		compareWithFirst(t)
	})
	t.Run("without shortcuts", func(t *testing.T) {
		defer shortcuts.Disable()()
		compareWithFirst(t)
	})
}

func TestAnotherSeedGivesTheSameOutcomes(t *testing.T) {
	scenarios := load(t, "../fixtures/recorded")
	one, two := digests(t, scenarios, sim.Options{Seed: 1}), digests(t, scenarios, sim.Options{Seed: 2})
	for i, scenario := range scenarios {
		if one[i] == two[i] {
			t.Errorf("%s: both seeds give the digest %s", scenario.File, one[i])
		}
	}
}
