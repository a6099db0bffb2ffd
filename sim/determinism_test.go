package sim_test

import (
	"runtime"
	"testing"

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

func TestEveryRunOfAScenarioIsTheSame(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	scenarios := load(t, scenarioFiles(t)...)
	var first []string
	for _, procs := range []int{4, 1, 4} {
		runtime.GOMAXPROCS(procs)
		got := digests(t, scenarios, sim.Options{})
		if first == nil {
			first = got
		}
		for i, scenario := range scenarios {
			if got[i] != first[i] {
				t.Errorf("%s at GOMAXPROCS %d: digest %s, but %s the first time", scenario.File, procs, got[i], first[i])
			}
		}
	}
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
