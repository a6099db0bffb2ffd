package sim

import (
	"errors"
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
