package controller_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/fluxtest"
)

// The tests register a controller of their own for Kustomizations, whose state counts the calls of one pass.
type pass = controller.Pass[*kustomizev1.Kustomization, int]

type cluster struct {
	*fluxtest.Cluster
	t *testing.T
	// calls has "NAME at TIME" for each call of Reconcile or Finalize.
	calls []string
}

func newCluster(t *testing.T, reconcile func(*pass) controller.Result) *cluster {
	c := &cluster{t: t}
	record := func(p *pass) controller.Result {
		c.calls = append(c.calls, fmt.Sprint(p.Ref.Name, " at ", p.Now().Sub(p.Now().Truncate(24*time.Hour))))
		p.State++
		return reconcile(p)
	}
	c.Cluster = fluxtest.New(t, func(env *controller.Env) {
		controller.Register(env, controller.Kind[*kustomizev1.Kustomization, int]{
			GroupKind: controller.Kustomization, Component: controller.KustomizeController, Workers: 2, Reconcile: record, Finalize: record,
			References: func(*kustomizev1.Kustomization) []apiserver.Ref {
				return []apiserver.Ref{controller.SourceRef("GitRepository", fluxtest.Namespace, "shop"), {Kind: "ConfigMap", Namespace: fluxtest.Namespace, Name: "vars"}}
			},
			DependsOn: func(k *kustomizev1.Kustomization) (refs []apiserver.Ref) {
				for _, dependency := range k.Spec.DependsOn {
					refs = append(refs, apiserver.RefIn(controller.Kustomization, k.Namespace, dependency.Name))
				}
				return refs
			},
		})
	})
	return c
}

func (c *cluster) create(name string, spec ...string) apiserver.Ref {
	return c.Apply(fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s},
  spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: shop}, %s}}`, name, strings.Join(spec, ", ")))
}

func (c *cluster) get(ref apiserver.Ref) *kustomizev1.Kustomization {
	object, err := controller.Get[*kustomizev1.Kustomization](c.Env, ref)
	c.Must(err)
	return object
}

// expect advances the clock, and compares the calls that were made meanwhile.
func (c *cluster) expect(within time.Duration, calls ...string) {
	c.t.Helper()
	c.calls = nil
	c.Advance(within)
	if diff := cmp.Diff(calls, c.calls); diff != "" {
		c.t.Fatalf("calls (-want +got):\n%s", diff)
	}
}

func done(*pass) controller.Result { return controller.Done() }

// waitTwice makes a pass that lasts 10 s.
func waitTwice(p *pass) controller.Result {
	if p.State < 3 {
		return controller.Wait(5 * time.Second)
	}
	return controller.Done()
}

func TestWhatWakesAnObject(t *testing.T) {
	c := newCluster(t, done)
	app := c.create("app")
	c.expect(time.Second, "app at 760ms")
	if !slices.Equal(c.get(app).Finalizers, []string{controller.Finalizer}) {
		t.Errorf("finalizers: %v", c.get(app).Finalizers)
	}
	c.Patch(app, "metadata: {labels: {a: b}, annotations: {a: b}}")
	c.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}}")
	c.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: other, labels: {reconcile.fluxcd.io/watch: Enabled}}}")
	c.expect(time.Second)

	c.Patch(app, "spec: {path: ./new}")
	c.expect(time.Second, "app at 2.01s")
	c.Patch(app, "metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}")
	c.expect(time.Second, "app at 3.01s")
	if got := c.get(app).Status.LastHandledReconcileAt; got != "now" {
		t.Errorf("lastHandledReconcileAt is %q", got)
	}
	c.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, labels: {reconcile.fluxcd.io/watch: Enabled}}}")
	c.expect(time.Second, "app at 4.01s")
	c.Patch(app, "spec: {suspend: true}")
	c.expect(time.Second)
	c.Must(c.Home.Client("test").Delete(app, metav1.DeleteOptions{}))
	c.expect(time.Second, "app at 6.01s")
	if c.Home.Get(app) != nil {
		t.Error("the finalizer was not removed")
	}
}

func TestANewRevisionWakesInDependencyOrder(t *testing.T) {
	c := newCluster(t, done)
	source := c.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop}, spec: {interval: 1m, url: 'https://git.example.com/shop'}}")
	store := func(revision, digest string) {
		data, err := json.Marshal(map[string]any{"status": map[string]any{"artifact": meta.Artifact{
			Revision: revision, Digest: "sha256:" + digest, URL: "http://source", Path: "a", LastUpdateTime: c.Timestamp(),
		}}})
		c.Must(err)
		_, err = c.Home.Client("test").Patch(source, apiserver.Patch{Type: types.MergePatchType, Subresource: "status", Data: data})
		c.Must(err)
	}
	c.create("app", "dependsOn: [{name: db}, {name: elsewhere}]")
	c.create("bystander")
	db := c.create("db")
	c.Advance(time.Second)
	store("1", "a")
	c.expect(time.Second, "db at 1.01s", "app at 1.01s", "bystander at 1.01s")
	store("1", "b")
	c.expect(time.Second)
	c.Patch(db, "spec: {dependsOn: [{name: app}]}")
	c.Advance(time.Second)
	store("2", "c")
	c.expect(time.Second)
}

func TestBackoffDoublesUntilAPassEndsOnATimer(t *testing.T) {
	result := controller.Backoff(errors.New("broken"))
	c := newCluster(t, func(*pass) controller.Result { return result })
	c.create("app")
	c.expect(50*time.Second, "app at 760ms", "app at 2.26s", "app at 5.26s", "app at 11.26s", "app at 23.26s", "app at 47.26s")
	c.Advance(time.Hour - 50*time.Second)
	c.expect(30*time.Minute, "app at 1h10m35.26s", "app at 1h25m35.26s")
	result = controller.Retry(20 * time.Minute)
	c.expect(30*time.Minute, "app at 1h40m35.26s")
	result = controller.Backoff(nil)
	c.expect(37*time.Second, "app at 2h0m35.26s", "app at 2h0m36.01s")
}

func TestTheIntervalHasJitter(t *testing.T) {
	var gaps []time.Duration
	var last time.Time
	c := newCluster(t, func(p *pass) controller.Result {
		gaps, last = append(gaps, p.Now().Sub(last)), p.Now()
		return controller.Interval(100 * time.Second)
	})
	c.create("app")
	c.Advance(3 * time.Hour)
	shortest, longest := slices.Min(gaps[1:]), slices.Max(gaps[1:])
	if shortest < 95*time.Second || shortest > 97*time.Second || longest < 103*time.Second || longest > 105*time.Second {
		t.Errorf("the gaps range from %s to %s, want about 95 s to 105 s", shortest, longest)
	}
}

func TestAWaitingPassKeepsItsWorker(t *testing.T) {
	c := newCluster(t, waitTwice)
	c.create("a")
	c.create("b")
	queued := c.create("c")
	c.expect(time.Second, "a at 760ms", "b at 760ms")
	if !c.Running(queued) {
		t.Error("a queued object does not count as running")
	}
	c.Reload()
	c.expect(time.Minute, "a at 5.76s", "b at 5.76s", "a at 10.76s", "b at 10.76s", "c at 10.76s", "c at 15.76s", "c at 20.76s")
}

func TestAWakeUpIsServedAfterTheWaitingPass(t *testing.T) {
	var paths []string
	c := newCluster(t, func(p *pass) controller.Result {
		paths = append(paths, p.Object.Spec.Path)
		return waitTwice(p)
	})
	app := c.create("app", "path: old")
	c.Advance(time.Second)
	c.Patch(app, "spec: {path: new}")
	c.expect(10*time.Second, "app at 5.76s", "app at 10.76s", "app at 10.77s")
	if want := []string{"old", "old", "old", "new"}; !slices.Equal(paths, want) {
		t.Errorf("the calls saw the paths %v, want %v", paths, want)
	}
}

func TestARestartDropsWaitingPasses(t *testing.T) {
	c := newCluster(t, waitTwice)
	c.create("app")
	c.Advance(2 * time.Second)
	c.Restart()
	c.expect(time.Minute, "app at 2.01s", "app at 7.01s", "app at 12.01s")
}

func TestConditionsFailuresAndLogs(t *testing.T) {
	absent := apiserver.Ref{Kind: "Secret", Namespace: fluxtest.Namespace, Name: "vars"}
	c := newCluster(t, func(p *pass) controller.Result {
		p.MarkTrue("Healthy", "Succeeded", strings.Repeat("é", 20000))
		p.MarkFalse(meta.ReadyCondition, "Failed", "no")
		p.MarkStalled("Failed", "no")
		p.Fail(fmt.Errorf("substituting: %w", controller.NotFound(absent)))
		p.Error(errors.New("a < b"), "it failed", "revision", "1")
		return controller.Retry(time.Minute)
	})
	app := c.create("app")
	c.Advance(time.Second)
	first := c.get(app)
	var order []string
	for _, condition := range first.Status.Conditions {
		order = append(order, condition.Type)
	}
	if want := []string{"Stalled", "Ready", "Healthy"}; !slices.Equal(order, want) {
		t.Errorf("conditions are %v, want %v", order, want)
	}
	if c.Advance(time.Hour); c.get(app).ResourceVersion != first.ResourceVersion {
		t.Error("a pass that changed nothing wrote the status")
	}
	if failure, _ := c.Failure(app); failure != (controller.Failure{Message: `substituting: secrets "vars" not found`, Absent: absent}) {
		t.Errorf("the failure is %+v", failure)
	}
	line := c.Log("kustomize-controller")[0].Text
	if !json.Valid([]byte(line)) || !strings.HasPrefix(line, `{"level":"error","ts":"2026-01-01T00:00:00.760Z","msg":"it failed","controller":"kustomization",`) ||
		!strings.HasSuffix(line, `"revision":"1","error":"a < b"}`) {
		t.Errorf("the log has %s", line)
	}
}
