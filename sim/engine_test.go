package sim

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

func TestAnApplicationThroughTheEngineInterface(t *testing.T) {
	const repo = "https://git.example.com/shop.git"
	c := Start(t, Options{})
	sha := c.Commit(repo, Files{"job.yaml": `# One hook.
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate}]}}}`,
		"settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"})
	c.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd},
spec: {project: default, source: {repoURL: "` + repo + `", path: .}, destination: {name: in-cluster, namespace: default}}}`)
	w := c.Cluster.world
	expectAfter := func(d time.Duration, want engine.State) engine.App {
		t.Helper()
		c.Advance(d)
		apps, err := w.Apps()
		if err != nil || len(apps) != 1 || apps[0].Status.State != want {
			t.Fatalf("got %+v, %v; want one app that is %s", apps, err, want)
		}
		return apps[0]
	}
	app := expectAfter(time.Second, engine.NotReady)
	e, _ := w.EngineFor(app.Ref.GroupKind())
	if app.Revision != sha || app.Failure != nil {
		t.Errorf("got %+v, want the revision %s and no failure", app, sha)
	}
	var desired []engine.DesiredObject
	readDesired := func() (err error) {
		desired, err = e.DesiredObjects(app.Ref)
		return err
	}
	if c.must(w.Do(readDesired)); len(desired) != 2 || desired[1].File != "job.yaml" || desired[1].Line != 2 {
		t.Errorf("the desired objects are %+v", desired)
	}

	sync := func() error { return e.Sync(app.Ref, engine.SyncOptions{}) }
	c.must(w.Do(sync))
	expectAfter(time.Second, engine.Busy)
	c.must(w.Do(func() error { return e.Terminate(app.Ref) }))
	if failure := expectAfter(time.Minute, engine.NotReady).Failure; failure == nil || failure.Reason != engine.SyncFailed {
		t.Errorf("after a terminated sync the failure is %+v", failure)
	}
	c.must(w.Do(sync))
	expectAfter(time.Minute, engine.Ready)
	if writes := c.Cluster.Timeline(Filter{Kind: "ConfigMap", Name: "settings"}); len(writes) != 1 || writes[0].Actor != e.FieldManagers()[0] {
		t.Errorf("the writes are %+v, want one by %s", writes, e.FieldManagers())
	}

	c.Commit(repo, Files{"settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {"})
	c.must(w.Do(func() error { return e.Refresh(app.Ref, false) }))
	expectAfter(time.Second, engine.NotReady)
	if failure, ok := errors.AsType[*engine.Failure](w.Do(readDesired)); !ok || failure.Reason != engine.SourceFailed || failure.File != "settings.yaml" {
		t.Errorf("with a malformed manifest the failure is %+v", failure)
	}
}

func TestFluxThroughTheEngineInterface(t *testing.T) {
	const repo, secret = "https://git.example.com/shop.git", "# The password.\napiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {password: hush}"
	c := Start(t, Options{With: []string{"flux"}})
	c.Commit(repo, Files{
		"app/secret.yaml": fmt.Sprintf(secret, "app"), "chart/templates/secret.yaml": fmt.Sprintf(secret, "release"),
		"chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
	})
	c.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop}, spec: {interval: 1h, url: "` + repo + `", ref: {branch: main}}}`)
	c.Apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app},
spec: {interval: 1h, prune: true, path: app, targetNamespace: default, sourceRef: {kind: GitRepository, name: shop}}}`)
	c.Apply(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: release},
spec: {interval: 1h, chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: shop}}}}}`)
	c.Advance(time.Minute)
	w := c.Cluster.world
	apps, err := w.Apps()
	if err != nil || len(apps) != 2 {
		t.Fatalf("got %+v, %v", apps, err)
	}
	var desired []engine.DesiredObject
	readDesired := func(app engine.App) error {
		return w.Do(func() (err error) {
			desired, err = w.Flux.DesiredObjects(app.Ref)
			return err
		})
	}
	for i, file := range []string{"app/secret.yaml", "chart/templates/secret.yaml"} {
		app := apps[i]
		if app.Status.State != engine.Ready || app.Source.RepoURL != repo || app.Source.TargetRevision != "main" || app.Destination.Server != w.Home.Server {
			t.Errorf("got %+v", app)
		}
		c.must(readDesired(app))
		managed := w.Flux.ManagedObjects(c.Get("default", app.Ref.Kind+"/"+app.Ref.Name))
		if len(desired) != 1 || desired[0].File != file || len(managed) != 1 || managed[0] != desired[0].Ref {
			t.Fatalf("%s desires %+v and manages %v", app.Ref, desired, managed)
		}
		if text := fmt.Sprint(desired[0].Object); !strings.Contains(text, "password:(hidden)") {
			t.Errorf("the Secret is not masked: %s", text)
		}
	}

	c.Commit(repo, Files{"app/secret.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {"})
	c.must(w.Do(func() error { return w.Flux.Refresh(apps[0].Ref, false) }))
	c.Advance(time.Second)
	if failure, ok := errors.AsType[*engine.Failure](readDesired(apps[0])); !ok || failure.Reason != engine.SourceFailed || failure.File != "app/secret.yaml" {
		t.Errorf("with a malformed manifest the failure is %+v", failure)
	}
}
