package sim

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// stalledShop returns a cluster whose Application is stuck waiting for a Deployment, which has been scaled by
// hand.
func stalledShop(t *testing.T) *Test {
	c := Start(t, Options{})
	c.Commit("https://git.example.com/shop.git", Files{"all.yaml": `apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: hunter2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: done, annotations: {argocd.argoproj.io/hook: PostSync}}
`})
	c.Apply(`apiVersion: gitopsim.dev/v1alpha1
kind: PodBehavior
metadata: {name: slow}
spec: {image: web, readyAfter: 1h}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  source: {repoURL: "https://git.example.com/shop.git", path: .}
  destination: {name: in-cluster, namespace: default}
  syncPolicy: {automated: {}}
`)
	c.Play("- advance: 10s\n- scale: {resource: deployment/web, replicas: 1}\n- advance: 10s")
	return c
}

func inspectShop(t *testing.T, c *Test) *reconciler.Report {
	var report *reconciler.Report
	var failure error
	w := c.Cluster.world
	err := w.Loop.Do(func() {
		report, failure = w.ArgoCD.Reconciler.Inspect(apiserver.RefIn(api.ApplicationKind, "argocd", "shop"))
	})
	if err != nil || failure != nil {
		t.Fatal(err, failure)
	}
	return report
}

func TestReportExplainsAnApplication(t *testing.T) {
	report := inspectShop(t, stalledShop(t))
	var got []string
	for _, r := range report.Resources {
		got = append(got, fmt.Sprintf("%s %s:%d %s %s %v %v", r.Ref.Name, r.File, r.Line, r.Sync, r.Health.Status, r.Fields, r.Phases))
	}
	for _, task := range report.Plan {
		got = append(got, fmt.Sprintf("%s %s %s %t", task.Phase, task.Ref.Name, task.State, task.Awaited))
	}
	for nodes := report.Tree[1:]; len(nodes) > 0; nodes = nodes[0].Children {
		got = append(got, fmt.Sprintf("%d %s %s", len(nodes), nodes[0].Ref.Kind, nodes[0].Health.Status))
	}
	want := []string{
		"login all.yaml:1 Synced  [] []", "web all.yaml:6 OutOfSync Progressing [/spec/replicas] []", "done all.yaml:14   [] [PostSync]",
		"Sync login Succeeded false", "Sync web Running true", "PostSync done  false",
		"1 Deployment Progressing", "1 ReplicaSet Progressing", "1 Pod Progressing",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	text, err := json.Marshal(report)
	leaks := func(spelling string) bool { return strings.Contains(string(text), spelling) }
	if err != nil || slices.ContainsFunc([]string{"hunter2", "aHVudGVyMg"}, leaks) {
		t.Errorf("the Secret's value shows (%v):\n%s", err, text)
	}
}

func TestInspectDoesNotChangeTheDigest(t *testing.T) {
	inspected, untouched := stalledShop(t), stalledShop(t)
	for range 5 {
		inspectShop(t, inspected)
		inspected.Advance(100 * time.Second)
		untouched.Advance(100 * time.Second)
	}
	if inspected.Cluster.Digest() != untouched.Cluster.Digest() {
		t.Error("looking at an Application changed the run")
	}
}
