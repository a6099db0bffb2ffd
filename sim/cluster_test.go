package sim_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gitopsim/gitopsim/sim"
)

const migration = `
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {argocd.argoproj.io/hook: PreSync}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: registry.test/migrate:1}]
`

func startShop(t testing.TB, options sim.Options) *sim.Test {
	c := sim.Start(t, options)
	c.Commit(shopRepo, sim.Files{"web.yaml": shopDeployment, "migrate.yaml": migration})
	c.Apply(shopApplication)
	return c
}

func podNames(t *testing.T, c *sim.Test) []string {
	pods, err := kubernetes.NewForConfigOrDie(c.RESTConfig()).CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{LabelSelector: "app=web"})
	if err != nil || len(pods.Items) != 3 {
		t.Fatalf("got %v, %v; want three pods", pods, err)
	}
	var names []string
	for _, pod := range pods.Items {
		names = append(names, pod.Name)
	}
	return names
}

func TestPodNamesComeFromTheSeed(t *testing.T) {
	names := func(seed uint64) []string {
		c := startShop(t, sim.Options{Seed: seed})
		c.Settle()
		c.Expect("argocd", "application/shop", "status: {sync: {status: Synced}, health: {status: Healthy}}")
		return podNames(t, c)
	}
	one, again, two := names(1), names(1), names(2)
	if !cmp.Equal(one, again) || cmp.Equal(one, two) {
		t.Errorf("seed 1 gave %v and %v; seed 2 gave %v", one, again, two)
	}
}

// The cluster is closed and reopened every half second during a sync, so that any unsaved state changes the
// digest.
func TestRestartsChangeNothing(t *testing.T) {
	const step, steps = 500 * time.Millisecond, 30
	straight := startShop(t, sim.Options{})
	straight.Advance(step * steps)
	straight.Expect("argocd", "application/shop", "status: {operationState: {phase: Succeeded}}")

	options := sim.Options{Dir: t.TempDir()}
	c := startShop(t, options)
	for range steps {
		if err := c.Cluster.Close(); err != nil {
			t.Fatal(err)
		}
		c = sim.Start(t, options)
		c.Advance(step)
	}
	if got, want := c.Cluster.Digest(), straight.Cluster.Digest(); got != want {
		t.Errorf("digest %s with restarts, %s without", got, want)
	}
}

func TestForkIsIndependent(t *testing.T) {
	original := startShop(t, sim.Options{})
	original.Advance(3 * time.Second)
	same, changed := original.Fork(t), original.Fork(t)
	changed.Play("- delete: {resource: application/shop, namespace: argocd}")
	for _, c := range []*sim.Test{original, same, changed} {
		c.Settle()
	}
	if same.Cluster.Digest() != original.Cluster.Digest() {
		t.Error("a fork with the same inputs ended differently")
	}
	original.Get("argocd", "application/shop")
	if _, err := changed.Cluster.Get("argocd", "application/shop"); !errors.Is(err, sim.ErrNotFound) {
		t.Errorf("got %v, want ErrNotFound", err)
	}
}

func TestSettleReportsBusyApps(t *testing.T) {
	c := startShop(t, sim.Options{})
	c.Apply("{apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: slow}, spec: {image: '*/migrate:1', runFor: 3h}}")
	err := c.Cluster.Settle(t.Context(), 0)
	if !errors.Is(err, sim.ErrUnsettled) || !strings.Contains(err.Error(), "Application argocd/shop is syncing: waiting for completion of hook batch/Job/migrate") {
		t.Errorf("got %v", err)
	}
}

func TestSettleWaitsForASlowPoll(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	c.Play("- patch: {resource: configmap/argocd-cm, namespace: argocd, merge: {data: {timeout.reconciliation: 20m}}}")
	c.Commit(shopRepo, sim.Files{"web.yaml": shopDeployment})
	c.Apply(shopApplication)
	c.Advance(time.Minute)
	c.Commit(shopRepo, sim.Files{"web.yaml": strings.Replace(shopDeployment, "replicas: 3", "replicas: 4", 1)})
	c.Settle()
	c.Expect("default", "deployment/web", "status: {readyReplicas: 4}")
}

func TestSettleDescribesPendingTimers(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	c.Play("- fault: {kind: git-outage, for: 1h}")
	if err := c.Cluster.Settle(t.Context(), time.Minute); err == nil || !strings.Contains(err.Error(), "the git-outage fault ends in 52m0s") {
		t.Errorf("got %v", err)
	}
}
