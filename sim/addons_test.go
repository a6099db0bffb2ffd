package sim_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

func wantAddOns(t *testing.T, c *sim.Cluster, want ...string) {
	t.Helper()
	if got := c.AddOns(); !slices.Equal(got, want) {
		t.Errorf("the add-ons are %q, want %q", got, want)
	}
}

func TestEveryAddOnInstallsWithoutANotice(t *testing.T) {
	c := sim.Start(t, sim.Options{With: sim.AddOnNames()})
	wantAddOns(t, c.Cluster, sim.AddOnNames()...)
	c.Advance(5 * time.Second)
	c.Expect("flux-system", "deployment/helm-controller", "status: {availableReplicas: 1}")
	c.Play("- absent: [{apiVersion: v1, kind: Pod, metadata: {}}]") // the placeholders' pods are not taken for a slip
	c.Settle()
	if notices := c.Cluster.Notices(); len(notices) > 0 {
		t.Errorf("the notices are %q", notices)
	}
}

func TestAnAddOnIsAddedToAStateFolderAndStays(t *testing.T) {
	dir := t.TempDir()
	reopen := func(with ...string) (addOns []string, digest string) {
		c, err := sim.New(sim.Options{Dir: dir, With: with})
		must(t, err)
		defer func() { must(t, c.Close()) }()
		return c.AddOns(), c.Digest()
	}
	if addOns, _ := reopen(); len(addOns) > 0 {
		t.Errorf("a new cluster has %q", addOns)
	}
	_, installed := reopen("flux")
	for _, with := range [][]string{nil, {"flux", "flux"}} {
		if addOns, digest := reopen(with...); !slices.Equal(addOns, []string{"flux"}) || digest != installed {
			t.Errorf("with %q, the cluster has %q and the digest %s, want flux and %s", with, addOns, digest, installed)
		}
	}
}

func TestAnUnknownAddOnIsRefused(t *testing.T) {
	const want = `there is no add-on "fluxcd"; the add-ons are flux`
	dir := filepath.Join(t.TempDir(), "state")
	_, err := sim.New(sim.Options{Dir: dir, With: []string{"fluxcd"}})
	assertErrorContains(t, err, want)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the state folder was created")
	}
	folder := writeFiles(t, map[string]string{"s.yaml": "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nwith: [fluxcd]\nsteps: [{advance: 1s}]"})
	_, err = sim.LoadScenarios(filepath.Join(folder, "s.yaml"))
	assertErrorContains(t, err, "s.yaml:3: "+want)
}

func TestAnAssertionAboutAnAddOnThatIsOffFails(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	for _, step := range []string{"expect", "absent", "never"} {
		err := c.Cluster.Play(t.Context(), "- "+step+": [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}]")
		assertErrorContains(t, err, `add "with: [flux]" to the scenario`)
	}
}

func TestRestoreTurnsAnAddOnOff(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	must(t, c.Cluster.SaveSnapshot("bare"))
	folder := writeFiles(t, map[string]string{"s.yaml": "apiVersion: gitopsim.dev/v1alpha1\nkind: Scenario\nwith: [flux]\nsteps: [{advance: 1s}]"})
	c.Play("- include: " + filepath.Join(folder, "s.yaml"))
	wantAddOns(t, c.Fork(t).Cluster, "flux")
	if recording, err := c.Cluster.Record(); err != nil || !strings.Contains(string(recording), "\nwith: [flux]\n") {
		t.Errorf("the recording is %s, %v", recording, err)
	}
	must(t, c.Cluster.RestoreSnapshot("bare"))
	wantAddOns(t, c.Cluster)
}

// The digests are those of a build that had no add-ons. A change that is meant to alter every run must update them,
// and say so in CHANGELOG.md.
func TestAClusterWithoutAddOnsKeepsItsDigests(t *testing.T) {
	for name, want := range map[string]string{
		"first-sync":      "298ee94677ea1c3710910e58956ee84f",
		"crd-with-object": "bb9db222ba15a8bad3aae10be16af160",
		"helm-values":     "6d9ac8bc1d86f2dff4cd00ff021882ec",
		"set-list":        "23b1bfccfd9c604d2e11e56d57c27cc0",
	} {
		result, err := load(t, "../fixtures/recorded/"+name+".yaml")[0].Run(t.Context(), sim.Options{Seed: 2})
		if err != nil || result.Digest != want {
			t.Errorf("%s has the digest %s, %v; want %s", name, result.Digest, err, want)
		}
	}
}
