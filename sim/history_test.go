package sim_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/gitopsim/gitopsim/sim"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRewindReachesEveryMoment(t *testing.T) {
	c := startShop(t, sim.Options{})
	var digests []string
	for second := range 20 {
		if second == 12 {
			c.Commit(shopRepo, sim.Files{"web.yaml": strings.Replace(shopDeployment, "web:1", "web:2", 1)})
			c.Play("- refresh: {app: shop}")
		}
		digests = append(digests, c.Cluster.Digest())
		c.Advance(time.Second)
	}
	for second, want := range slices.Backward(digests) {
		must(t, c.Cluster.Rewind(t.Context(), time.Second))
		if got := c.Cluster.Digest(); got != want {
			t.Errorf("back at %d s the digest is %s; it was %s", second, got, want)
		}
	}
	if err := c.Cluster.Rewind(t.Context(), time.Hour); err == nil || !strings.Contains(err.Error(), "the past is kept for only") {
		t.Errorf("rewinding past the start: got %v", err)
	}
}

func TestARestoreEndsWatchesAndRaisesVersions(t *testing.T) {
	c := startShop(t, sim.Options{Dir: t.TempDir()})
	c.Settle()
	must(t, c.Cluster.SaveSnapshot("three"))
	c.Play("- delete: {resource: application/shop, namespace: argocd}\n- scale: {resource: deployment/web, replicas: 1}")
	deployments := kubernetes.NewForConfigOrDie(c.RESTConfig()).AppsV1().Deployments("default")
	before := c.Get("default", "deployment/web").GetResourceVersion()
	watcher, err := deployments.Watch(t.Context(), metav1.ListOptions{ResourceVersion: before})
	must(t, err)
	defer watcher.Stop()

	must(t, c.Cluster.RestoreSnapshot("three"))
	if err := apierrors.FromObject((<-watcher.ResultChan()).Object); !apierrors.IsResourceExpired(err) {
		t.Errorf("the watcher got %v, want 410", err)
	}
	c.Expect("default", "deployment/web", "spec: {replicas: 3}")
	old, _ := strconv.Atoi(before)
	if now, _ := strconv.Atoi(c.Get("default", "deployment/web").GetResourceVersion()); now <= old {
		t.Errorf("the resourceVersion went from %d to %d", old, now)
	}
	if err := c.Cluster.RestoreSnapshot("../state"); !errors.Is(err, sim.ErrNotFound) {
		t.Errorf("restoring a name that is no snapshot's: got %v", err)
	}
}

func TestASearchFindsARace(t *testing.T) {
	race := load(t, "testdata/race/crd-race.yaml")[0]
	result, err := race.Search(t.Context(), sim.Options{}, sim.Search{Seeds: 12})
	must(t, err)
	failing := result.Search.Failing
	if result.Passed || len(failing) == 12 {
		t.Fatalf("%d of 12 seeds fail; want some but not all", len(failing))
	}
	for range 3 {
		if again, _ := race.Run(t.Context(), sim.Options{Seed: result.Seed}); again.Failure != result.Failure {
			t.Errorf("seed %d again: got %q, want %q", result.Seed, again.Failure, result.Failure)
		}
	}
	var sharded []uint64
	for shard := 1; shard <= 3; shard++ {
		part, err := race.Search(t.Context(), sim.Options{}, sim.Search{Seeds: 12, Shard: shard, Shards: 3})
		must(t, err)
		sharded = append(sharded, part.Search.Failing...)
	}
	if slices.Sort(sharded); !slices.Equal(sharded, failing) {
		t.Errorf("the shards find %v, the whole %v", sharded, failing)
	}
}

// Without retries, a single failed write fails the sync.
func TestFaultsAreShrunkToTheOneThatMatters(t *testing.T) {
	fragile := load(t, "../fixtures/recorded/first-sync.yaml")[0]
	result, err := fragile.Search(t.Context(), sim.Options{}, sim.Search{Seeds: 30, Faults: true})
	must(t, err)
	if faults := result.Search.Faults; len(faults) != 1 || !strings.Contains(faults[0], "api-errors") || !strings.Contains(result.Failure, "without faults it converges") {
		t.Errorf("got %q with %q", result.Failure, faults)
	}
}

func TestNeverCatchesATransientState(t *testing.T) {
	c := startShop(t, sim.Options{})
	c.Settle()
	err := c.Cluster.Play(t.Context(), `
- never: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: {readyReplicas: '<3'}}]
- scale: {resource: deployment/web, replicas: 2}
- advance: 1m`)
	if err == nil || !strings.HasPrefix(err.Error(), "steps:2: Deployment default/web: at ") {
		t.Errorf("got %v", err)
	}
	c.Expect("default", "deployment/web", "status: {readyReplicas: 3}")
}

func TestUpdateRewritesOnlyWhatFails(t *testing.T) {
	const (
		before = `apiVersion: gitopsim.dev/v1alpha1
kind: Scenario
steps:
  - apply: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"colour": "red", "size": "big"}}'
`
		stale = `  - expect:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: blue, size: b..., shape: round}}
`
		fresh = `  - expect:
    - apiVersion: v1
      data:
        colour: red
        shape: null
        size: b...
      kind: ConfigMap
      metadata:
        name: a
`
		after = "\n  # A comment.\n  - advance:   1s\n"
	)
	file := filepath.Join(t.TempDir(), "s.yaml")
	must(t, os.WriteFile(file, []byte(before+stale+after), 0o600))
	_, err := load(t, file)[0].Update(t.Context(), sim.Options{})
	must(t, err)
	if got, _ := os.ReadFile(file); string(got) != before+fresh+after {
		t.Errorf("got:\n%s", got)
	}
	sim.Replay(t, file)
}
