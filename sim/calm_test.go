package sim_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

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

func TestPollsThatNobodyWatchesEndAsWatchedOnesDo(t *testing.T) {
	alone := sim.Start(t, sim.Options{})
	alone.Commit(calmURL, sim.Files{"all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"})
	alone.Apply(fmt.Sprintf(calmApplication, "default", calmURL, "{automated: {prune: false}}"))
	alone.Settle()
	watched, last := alone.Fork(t), alone.Get("argocd", "application/default")
	applications := schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	watch, err := dynamic.NewForConfigOrDie(watched.RESTConfig()).Resource(applications).Watch(t.Context(), metav1.ListOptions{ResourceVersion: last.GetResourceVersion()})
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()

	const span = 25 * time.Hour // the render expires on the way
	alone.Advance(span + 7*time.Minute)
	if err := alone.Cluster.Rewind(t.Context(), 7*time.Minute); err != nil {
		t.Fatal(err)
	}
	watched.Advance(span)
	if got, want := alone.Cluster.Digest(), watched.Cluster.Digest(); got != want {
		t.Errorf("the digest is %s, and with a watch %s", got, want)
	}
	final := watched.Get("argocd", "application/default").GetGeneration()
	if polls := final - last.GetGeneration(); polls < 300 {
		t.Fatalf("there were only %d polls", polls)
	}
	for want := last.GetGeneration() + 1; want <= final; want++ {
		if got := (<-watch.ResultChan()).Object.(metav1.Object).GetGeneration(); got != want {
			t.Fatalf("the watch saw generation %d in place of %d", got, want)
		}
	}
}
