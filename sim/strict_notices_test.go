package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

func TestARunSaysWhereStockArgoCDWouldDiffer(t *testing.T) {
	for file, want := range map[string]string{
		"testdata/scenarios/profiles/first-attempt.yaml":   "would take its health from the live objects alone",
		"testdata/scenarios/profiles/unknown-field.yaml":   "would drop the field",
		"testdata/scenarios/profiles/unknown-kind.yaml":    "would fail it too",
		"testdata/scenarios/profiles/child-in-a-wave.yaml": "would start the next wave without waiting",
		"testdata/scenarios/profiles/retries-strict.yaml":  "retry later",
		"../fixtures/recorded/first-sync.yaml":             "",
	} {
		t.Run(testName(file), func(t *testing.T) {
			t.Parallel()
			for profile, want := range map[sim.Profile]string{sim.Strict: want, sim.Stock: ""} {
				result, err := load(t, file)[0].Run(t.Context(), sim.Options{Profile: profile})
				must(t, err)
				if notices := strings.Join(result.Notices, "\n"); !strings.Contains(notices, want) || want == "" && strings.Contains(notices, "stock Argo CD") {
					t.Errorf("with the %s profile, got the notices %q; want %q", profile, notices, want)
				}
			}
		})
	}
}

func TestAParentThatIsDegradedByItsChildSaysSo(t *testing.T) {
	t.Parallel()
	c := sim.Start(t, sim.Options{})
	c.Commit(shopRepo, sim.Files{"web.yaml": shopDeployment + "  unknown: 1\n", "apps/shop.yaml": shopApplication})
	c.Apply(strings.NewReplacer("name: shop", "name: root", "path: .", "path: apps").Replace(shopApplication))
	c.Eventually(time.Minute, "argocd", "application/root", "status: {health: {status: Degraded}}")
	if notices := strings.Join(c.Cluster.Notices(), "\n"); !strings.Contains(notices, "Application argocd/root: the strict profile made it Degraded because a child") {
		t.Errorf("got %q", notices)
	}
}
