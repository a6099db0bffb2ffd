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

const idleURL = "https://git.example.com/calm.git"

const idleApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %[2]s, path: .}
  destination: {name: in-cluster, namespace: %[1]s}
  syncPolicy: %[3]s`

// A fork has no cached comparisons, so forking between polls forces every poll to compare in full.
func TestIdlePollsMatchFullComparisons(t *testing.T) {
	settings := func(colour string) sim.Files {
		return sim.Files{"all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: " + colour + "}}"}
	}
	changes := []func(*sim.Test){
		func(c *sim.Test) {
			c.Commit(idleURL, settings("red"))
			c.Apply(fmt.Sprintf(idleApplication, "default", idleURL, "{automated: {prune: false}}"))
			c.Apply(fmt.Sprintf(idleApplication, "kube-public", idleURL, "{}"))
		},
		func(c *sim.Test) { c.Commit(idleURL, settings("blue")) },
		func(c *sim.Test) { c.Commit(idleURL, sim.Files{"all.yaml": "{"}) },
		func(c *sim.Test) { c.Commit(idleURL, settings("green")) },
		func(c *sim.Test) { c.Play("- delete: {resource: appproject/default, namespace: argocd}") },
	}
	cached, forked := sim.Start(t, sim.Options{}), sim.Start(t, sim.Options{})
	for i, change := range changes {
		change(cached)
		change(forked)
		cached.Advance(30 * time.Minute)
		for range 30 {
			forked.Advance(time.Minute)
			forked = forked.Fork(t)
		}
		if got, want := cached.Cluster.Digest(), forked.Cluster.Digest(); got != want {
			t.Fatalf("after change %d the digest is %s, and with full refreshes %s", i, got, want)
		}
	}
}

func TestDeferredPollWritesMatchWatchedOnes(t *testing.T) {
	unwatched := sim.Start(t, sim.Options{})
	unwatched.Commit(idleURL, sim.Files{"all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"})
	unwatched.Apply(fmt.Sprintf(idleApplication, "default", idleURL, "{automated: {prune: false}}"))
	unwatched.Settle()
	watched, last := unwatched.Fork(t), unwatched.Get("argocd", "application/default")
	applications := schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	watch, err := dynamic.NewForConfigOrDie(watched.RESTConfig()).Resource(applications).Watch(t.Context(), metav1.ListOptions{ResourceVersion: last.GetResourceVersion()})
	if err != nil {
		t.Fatal(err)
	}
	defer watch.Stop()

	const span = 25 * time.Hour // long enough for the cached manifests to expire
	unwatched.Advance(span + 7*time.Minute)
	if err := unwatched.Cluster.Rewind(t.Context(), 7*time.Minute); err != nil {
		t.Fatal(err)
	}
	watched.Advance(span)
	if got, want := unwatched.Cluster.Digest(), watched.Cluster.Digest(); got != want {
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
