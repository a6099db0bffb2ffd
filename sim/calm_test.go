package sim_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

const calmURL = "https://git.example.com/calm.git"

const calmApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %[2]s, path: .}
  destination: {name: in-cluster, namespace: %[1]s}
  syncPolicy: %[3]s`

// A fork remembers no earlier refresh, so one that is made between any two polls has each compare in full.
func TestIdlePollsGiveWhatFullOnesDo(t *testing.T) {
	settings := func(colour string) sim.Files {
		return sim.Files{"all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: " + colour + "}}"}
	}
	disturbances := []func(*sim.Test){
		func(c *sim.Test) {
			c.Commit(calmURL, settings("red"))
			c.Apply(fmt.Sprintf(calmApplication, "default", calmURL, "{automated: {prune: false}}"))
			c.Apply(fmt.Sprintf(calmApplication, "kube-public", calmURL, "{}"))
		},
		func(c *sim.Test) { c.Commit(calmURL, settings("blue")) },
		func(c *sim.Test) { c.Commit(calmURL, sim.Files{"all.yaml": "{"}) },
		func(c *sim.Test) { c.Commit(calmURL, settings("green")) },
		func(c *sim.Test) { c.Play("- delete: {resource: appproject/default, namespace: argocd}") },
	}
	quick, slow := sim.Start(t, sim.Options{}), sim.Start(t, sim.Options{})
	for i, disturb := range disturbances {
		disturb(quick)
		disturb(slow)
		quick.Advance(30 * time.Minute)
		for range 30 {
			slow.Advance(time.Minute)
			slow = slow.Fork(t)
		}
		if got, want := quick.Cluster.Digest(), slow.Cluster.Digest(); got != want {
			t.Fatalf("after disturbance %d the digest is %s, and with full refreshes %s", i, got, want)
		}
	}
}
