package argocd_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

func classify(err error) string {
	_, denied := errors.AsType[*reconciler.NotPermittedError](err)
	status, fromServer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return "accepted"
	case denied:
		return "not permitted"
	case fromServer:
		return string(status.Status().Reason)
	case meta.IsNoMatchError(err):
		return "no such kind"
	case strings.Contains(err.Error(), "unknown field"):
		return "unknown field"
	}
	return err.Error()
}

func TestDryRun(t *testing.T) {
	job := func(metadata, image string) string {
		return "---\napiVersion: batch/v1\nkind: Job\nmetadata: {" + metadata + "}\nspec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: '" + image + "'}]}}}\n"
	}
	option := func(name, options string) string {
		return "name: " + name + ", annotations: {argocd.argoproj.io/sync-options: '" + options + "'}"
	}
	const hook = "annotations: {argocd.argoproj.io/hook: 'PreSync,PostSync'}"
	existing := func(image, port string) string {
		return job("name: immutable", image) + job(option("replaced", "Replace=true,Force=true"), image) + job(option("forced", "Force=true"), image) +
			job(option("server-side", "ServerSideApply=true"), image) + job("name: hook, "+hook, image) + job("name: ignored", image) +
			"---\napiVersion: v1\nkind: Service\nmetadata: {" + option("node-port", "Replace=true,Force=true") + "}\nspec: {type: NodePort, ports: [{port: " + port + ", nodePort: 30080}]}\n"
	}
	deployment := func(replicas string) string {
		return "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: " + replicas +
			", selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: web}]}}}"
	}
	run := func(dryRun bool) string {
		w := newWorld(t, world.Config{})
		w.commit(files{"app/old.yaml": existing("v1", "80"), "app/web.yaml": deployment("1"), "app/pruned.yaml": configMap("pruned")})
		w.apply(application(fromApp + toHome + "ignoreDifferences: [{group: batch, kind: Job, name: ignored, jsonPointers: [/spec/template]}], " +
			"syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}"))
		w.advance(time.Second)
		must(t, w.Do(func() error { return w.ArgoCD.Sync(shop, engine.SyncOptions{}) }))
		w.advance(time.Minute)
		w.apply("{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd}, spec: {namespaceResourceBlacklist: [{group: '', kind: Secret}]}}")
		w.commit(files{"app/old.yaml": existing("v2", "81"), "app/web.yaml": deployment("many"), "app/pruned.yaml": "", "app/new.yaml": configMap("new") +
			job("generateName: migrate-, "+hook, "") + job("name: skipped, annotations: {argocd.argoproj.io/hook: Skip}", "") + job("name: unwanted", "") +
			job("name: cleanup, annotations: {argocd.argoproj.io/hook: PostDelete}", "v1") + "---\n" + configMap("typo") + "dta: {}\n" +
			"---\napiVersion: v1\nkind: Secret\nmetadata: {name: denied}\n---\napiVersion: example.com/v1\nkind: Widget\nmetadata: {name: widget}"})
		w.with(func(r *reconciler.Reconciler) {
			if !dryRun {
				return
			}
			results, err := r.DryRun(shop, func(ref apiserver.Ref) bool { return ref.Name != "unwanted" })
			got := map[string]string{}
			for _, result := range results {
				got[result.Ref.Name] += classify(result.Err)
			}
			if got["web"] == "" || got["web"] == "accepted" {
				t.Errorf("the malformed Deployment is %q", got["web"])
			}
			delete(got, "web")
			if diff := cmp.Diff(map[string]string{
				"immutable": "Invalid", "server-side": "Invalid", "replaced": "accepted", "forced": "accepted", "hook": "accepted", "ignored": "accepted",
				"node-port": "accepted", "new": "accepted", "migrate-*": "Invalid", "cleanup": "accepted", "typo": "unknown field",
				"denied": "not permitted", "widget": "no such kind",
			}, got); diff != "" || err != nil {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
		w.apply(configMap("later"))
		w.advance(10 * time.Minute)
		return w.Digest()
	}
	if run(true) != run(false) {
		t.Error("the dry run has changed the simulation")
	}
}
