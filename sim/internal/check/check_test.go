package check_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

const (
	claim    = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n"
	mounts   = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	secret   = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: first-password}\n"
	password = "env: [{name: P, valueFrom: {secretKeyRef: {name: db, key: password}}}]"
	gpu      = "resources: {limits: {nvidia.com/gpu: 1}}"
	widget   = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n"
	external = "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: db, annotations: {argocd.argoproj.io/sync-wave: '-1'}}\nspec: {data: [{secretKey: password}]}\n"
)

// Each case starts from the app shop with one Deployment. One that has a change is checked against its base.
func TestVerdictsAndAssumptions(t *testing.T) {
	shop, web := application("shop", automated), deployment("", "")
	inflated := files{
		"shop/kustomization.yaml":   "resources: [web.yaml]\nhelmCharts: [{name: db}]",
		"shop/charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "shop/charts/db/values.yaml": "{}", "shop/charts/db/templates/db.yaml": secret,
	}
	for name, c := range map[string]struct {
		base, change files
		options      check.Options
		want         []string
	}{
		"an image update restarts without a dip": {
			change: files{"shop/web.yaml": edit(web, "web:1", "web:2")},
			want:   []string{"shop: converges", "Sync 0 update Deployment shop/web", "+      - image: web:2", "restarts Deployment shop/web", "!dip"},
		},
		"Recreate dips": {
			change: files{"shop/web.yaml": edit(web, "web:1", "web:2", "replicas: 2", "replicas: 2\n  strategy: {type: Recreate}")},
			want:   []string{"dip {Deployment shop/web 2 0 2}", "outcome=pass"},
		},
		"an old problem does not fail, but a new one beside it does": {
			base:   files{"shop/web.yaml": deployment("imagePulPolicy: Always", "")},
			change: files{"shop/s.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: s}\nspec: {ports: [{port: 70000}]}\n"},
			want:   []string{"shop: refused", "apply new=true shop/s.yaml:4", "outcome=fail"},
		},
		"a value of the wrong type is named, although the server does not": {
			change: files{"shop/web.yaml": deployment("env: [{name: PORT, value: 80}]", "")},
			want:   []string{"shop/web.yaml:9: Deployment web is refused: ", "to string, at spec.template.spec.containers.env.value"},
		},
		"an edit of an ignored field is never applied": {
			base:   files{"apps/shop.yaml": shop + "  ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]\n"},
			change: files{"shop/web.yaml": edit(web, "replicas: 2", "replicas: 3")},
			want:   []string{"shop: converges", "not applied Deployment shop/web Argo CD sees no difference", "outcome=pass"},
		},
		"nor is a new hook": {
			change: files{"shop/db.yaml": edit(secret, "name: db", "name: db, annotations: {argocd.argoproj.io/hook: PreSync}")},
			want:   []string{"shop: converges", "not applied Secret shop/db an edit of hooks alone starts no sync"},
		},
		"an old problem alone": {
			base: files{"shop/web.yaml": deployment("imagePulPolicy: Always", "")}, change: files{"README.md": "more"},
			want: []string{"shop: drifts", "drift new=false", "outcome=pass"},
		},
		"pruning a claim fails": {
			base: files{"shop/web.yaml": deployment("", mounts), "shop/data.yaml": claim}, change: files{"shop/web.yaml": web, "shop/data.yaml": ""},
			want: []string{"shop: converges", "deletion new=true shop/data.yaml:1: PersistentVolumeClaim shop/data will be deleted", "outcome=fail"},
		},
		"unless that is accepted": {
			base:   files{"shop/web.yaml": deployment("", mounts), "shop/data.yaml": claim},
			change: files{"shop/web.yaml": web, "shop/data.yaml": "", ".gitopsim.yaml": "accept: [{rule: deletion, object: '* shop/data', reason: moved}]"},
			want:   []string{"deletion", "outcome=pass"},
		},
		"removing an app cascades": {
			base: files{"shop/web.yaml": deployment("", mounts), "shop/data.yaml": claim}, change: files{"apps/shop.yaml": "", "apps/other.yaml": application("other", automated), "other/web.yaml": web},
			want: []string{"PersistentVolumeClaim shop/data will be deleted", "outcome=fail"},
		},
		"a Secret from nowhere is assumed": {
			base: files{"shop/web.yaml": deployment(password, "")},
			want: []string{"shop: converges", "Secret shop/db exists, although it is not in git"},
		},
		"but not in an empty cluster": {
			base: files{"shop/web.yaml": deployment(password, "")}, options: check.Options{EmptyCluster: true},
			want: []string{"shop: degraded", "it needs Secret db, which does not exist"},
		},
		"nor when the change removes it": {
			base: files{"shop/web.yaml": deployment(password, ""), "shop/db.yaml": secret}, change: files{"shop/db.yaml": ""},
			want: []string{"shop: degraded", "cannot start its next pod: it needs Secret db, which has been deleted", "!first-password", "outcome=fail"},
		},
		"nor when it comes in a later wave": {
			base: files{"shop/web.yaml": deployment(password, ""), "shop/db.yaml": edit(secret, "name: db", "name: db, annotations: {argocd.argoproj.io/sync-wave: '1'}")},
			want: []string{"it needs Secret db, which comes only in wave 1", "outcome=fail"},
		},
		"a stand-in makes the Secret": {
			base: files{"shop/web.yaml": deployment(password, ""), "shop/db.yaml": external},
			want: []string{"shop: converges", "the CRD of ExternalSecret.external-secrets.io is installed", "!Secret shop/db exists"},
		},
		"with only the keys that are asked for": {
			base: files{"shop/web.yaml": deployment(password, ""), "shop/db.yaml": edit(external, "password", "pasword")},
			want: []string{"shop: degraded", "it needs the key password"},
		},
		"a misspelt kind is not assumed": {
			base: files{"shop/db.yaml": edit(external, "ExternalSecret", "ExternalSecrets")},
			want: []string{"shop: refused"},
		},
		"nor is a version that Kubernetes has dropped": {
			base: files{"shop/pdb.yaml": "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\n"},
			want: []string{"shop: refused", "v1beta1"},
		},
		"nor any CRD in an empty cluster": {
			base: files{"shop/w.yaml": widget}, options: check.Options{EmptyCluster: true}, want: []string{"shop: refused"},
		},
		"a reference that moves from one guess to another is not judged": {
			base: files{"shop/web.yaml": deployment("envFrom: [{configMapRef: {name: one}}]", "")}, change: files{"shop/web.yaml": deployment("envFrom: [{configMapRef: {name: on1}}]", "")},
			want: []string{"shop: unknown", "now needs ConfigMap shop/on1, in place of ConfigMap shop/one", "ConfigMap shop/one exists", "outcome=incomplete"},
		},
		"a ConfigMap that only the change needs is not assumed": {
			change: files{"shop/web.yaml": deployment("envFrom: [{configMapRef: {name: one}}]", "")},
			want:   []string{"shop: degraded", "it needs ConfigMap one, which does not exist", "outcome=fail"},
		},
		"a remote chart that is not at hand is unknown": {
			base: files{"apps/db.yaml": edit(application("db", automated), remote, "https://charts.example.com", "main, path: db", "1.0.0, chart: db")},
			want: []string{"db: unknown", "charts.example.com", "shop: converges", "outcome=incomplete"},
		},
		"and fails on request": {
			base:    files{"apps/db.yaml": edit(application("db", automated), "path: db", "path: shop, plugin: {name: p}")},
			options: check.Options{FailOnUnknown: true}, want: []string{"db: unknown", "outcome=fail"},
		},
		"every spelling of the remote is the checkout": {
			base: files{"apps/shop.yaml": edit(shop, remote, "git@GIT.example.com:team/deploy")}, want: []string{"shop: converges"},
		},
		"an app without automation is synced by hand": {
			base: files{"apps/shop.yaml": application("shop", "syncPolicy: {syncOptions: [CreateNamespace=true]}")}, change: files{"shop/web.yaml": edit(web, "app: web", "app: site")},
			want: []string{"shop: refused", "a person syncs"},
		},
		"a destination gets a cluster of its own": {
			base: files{"apps/east.yaml": edit(shop, "{name: shop,", "{name: east,", `server: "https://kubernetes.default.svc"`, "name: east")},
			want: []string{"east: converges", "shop: converges", "the cluster east is registered"},
		},
		"two apps that heal one object fight": {
			base: files{"apps/twin.yaml": edit(shop, "{name: shop,", "{name: twin,")},
			want: []string{"shop: fights", "selfHeal and Application twin fight over Deployment web"},
		},
		"children are not roots": {
			base: files{"root.yaml": edit(application("apps", automated), "namespace: apps", "namespace: argocd")},
			want: []string{"apps: converges", "shop: converges", "roots=[root.yaml]"},
		},
		"Argo CD may live elsewhere": {
			base: files{"apps/shop.yaml": edit(shop, "namespace: argocd", "namespace: gitops")},
			want: []string{"shop: converges", "Argo CD is installed in the namespace gitops"},
		},
		"argocd-cm is read": {
			base: files{"shop/w.yaml": widget, "argo/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata:\n  resource.customizations.health.example.com_Widget: 'return {status = obj.status and obj.status.phase or \"Progressing\"}'\n",
				".gitopsim.yaml": "operators: [{group: example.com, kinds: [Widget], status: {phase: Healthy}}]"},
			want: []string{"shop: converges", "argo/cm.yaml", "a stand-in acts for it"},
		},
		"a fix waits behind the base's sync": {
			base:   files{"shop/web.yaml": deployment("", mounts), "shop/data.yaml": edit(claim, "name: data", "name: data, annotations: {argocd.argoproj.io/sync-wave: '-1'}")},
			change: files{"shop/data.yaml": claim},
			want:   []string{"shop: stalls", "blocked new=false", "outcome=pass"},
		},
		"a new claim in an early wave deadlocks": {
			change: files{"shop/web.yaml": deployment("", mounts), "shop/data.yaml": edit(claim, "name: data", "name: data, annotations: {argocd.argoproj.io/sync-wave: '-1'}")},
			want:   []string{"shop: stalls", "which binds only when Deployment web in wave 0 mounts it", "outcome=fail"},
		},
		"a base's hook finds what earlier syncs left": {
			base: files{"shop/web.yaml": deployment("", mounts), "shop/data.yaml": claim, "shop/hook.yaml": "apiVersion: v1\nkind: Pod\n" +
				"metadata: {name: h, annotations: {argocd.argoproj.io/hook: PreSync}}\nspec: {restartPolicy: Never, containers: [{name: h, image: h}], " + mounts + "}\n"},
			change: files{"shop/web.yaml": edit(deployment("", mounts), "web:1", "web:2")},
			want:   []string{"shop: converges", "PreSync 0 hook Pod shop/h", "is there from a sync before the base"},
		},
		"a root that is broken": {
			change: files{"apps/shop.yaml": shop + "  oops: [\n"}, want: []string{"apps/shop.yaml: invalid", "outcome=fail", "!will be deleted"},
		},
		"a folder without an Application is wrapped": {
			base: files{"apps/shop.yaml": "", "package.json": "{}"}, change: files{"shop/web.yaml": edit(web, "app: web", "app: site")},
			want: []string{": refused", "there is no Application"},
		},
		"what git ignores is not deployed": {
			change: files{".gitignore": "*.local.yaml\n", "shop/x.local.yaml": "[", "shop/new.yaml": secret},
			want:   []string{"shop: converges", "create Secret shop/db", "password: (hidden)"},
		},
		"a privileged container is allowed": {
			base: files{"shop/web.yaml": deployment("securityContext: {privileged: true}", "")}, want: []string{"shop: converges"},
		},
		"Argo CD may manage itself": {
			base: files{"shop/web.yaml": edit(web, "Deployment", "StatefulSet", "{name: web}", "{name: argocd-application-controller, namespace: argocd}")},
			want: []string{"shop: converges"},
		},
		"an empty directory block chooses no tool": {
			base: files{"apps/shop.yaml": edit(shop, "path: shop", "path: shop, directory: {recurse: false}"), "shop/kustomization.yaml": "resources: [web.yaml]\nnamePrefix: a-"},
			want: []string{"shop: converges", "create Deployment shop/a-web"},
		},
		"any other makes a manifest of the kustomization": {
			base: files{"apps/shop.yaml": edit(shop, "path: shop", "path: shop, directory: {recurse: true}"),
				"shop/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [web.yaml]"},
			want: []string{"shop: refused", "could not find kustomize.config.k8s.io/Kustomization", "!the CRD of"},
		},
		"a missing resource is blamed on its line": {
			change: files{"shop/kustomization.yaml": "resources:\n- web.yaml\n- gone.yaml"},
			want:   []string{"shop/kustomization.yaml:3: accumulating resources from 'gone.yaml': shop/gone.yaml: no such file or directory\n"},
		},
		"a missing revision is not a pin": {
			base: files{"apps/shop.yaml": edit(shop, "main", "develop")}, want: []string{"shop: invalid", "!pinned"},
		},
		"a refusal is the cause of what then waits for ever": {
			base: files{"shop/web.yaml": edit(deployment(password, ""), "Deployment", "StatefulSet"), "shop/db.yaml": secret + "type: kubernetes.io/tls\n",
				"shop/w.yaml": edit(widget, "name: w", "name: w, annotations: {argocd.argoproj.io/sync-wave: '1'}")},
			want: []string{"shop: refused", "shop/db.yaml:1"},
		},
		"a misspelt field is blamed on its line": {
			base: files{"shop/web.yaml": deployment("imagePulPolicy: Always", "") + "---\n" + edit(deployment("imagePulPolicy: Never", ""), "web", "api")},
			want: []string{"shop/web.yaml:9: Deployment web is never Synced", "shop/web.yaml:19: Deployment api is never Synced"},
		},
		"Helm in Kustomize is assumed to be allowed": {
			change: inflated, want: []string{"shop: converges", "create Secret shop/db", "has --enable-helm"},
		},
		"unless argocd-cm is in git": {
			base: merged(inflated, files{"cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: argocd}\n"}),
			want: []string{"shop: invalid", "must specify --enable-helm"},
		},
		"a comparison that fails is blamed on its object": {
			base:   files{"apps/shop.yaml": edit(shop, "CreateNamespace=true", "CreateNamespace=true, ServerSideApply=true"), "shop/db.yaml": secret},
			change: files{"shop/web.yaml": deployment("imagePulPolicy: Always", "")},
			want:   []string{"shop: refused", "shop/web.yaml:9: Deployment web cannot be compared", "field not declared in schema"},
		},
		"what another app fails to deploy is said to be that app's": {
			base: files{"shop/web.yaml": deployment(password, ""), "apps/db.yaml": edit(application("db", automated), "namespace: db", "namespace: shop"),
				"db/db.yaml": secret + "type: kubernetes.io/tls\n"},
			want: []string{"db: refused", "it needs Secret db, which Application db has not deployed"},
		},
		"a base's hook finds its claim bound": {
			base: files{"shop/data.yaml": edit(claim, "spec: {", "spec: {storageClassName: '', "),
				"shop/volume.yaml": "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: v}\nspec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /v}}\n",
				"shop/hook.yaml": "apiVersion: v1\nkind: Pod\nmetadata: {name: h, annotations: {argocd.argoproj.io/hook: PreSync}}\n" +
					"spec: {restartPolicy: Never, containers: [{name: h, image: h}], " + mounts + "}\n"},
			change: files{"shop/web.yaml": edit(web, "web:1", "web:2")},
			want:   []string{"shop: converges", "PersistentVolume v is there from a sync before the base"},
		},
		"nodes are assumed to have a device": {
			base: files{"shop/web.yaml": deployment(gpu, "")}, want: []string{"shop: converges", "there are nodes with nvidia.com/gpu"},
		},
		"but one that only the change asks for is not judged": {
			change: files{"shop/web.yaml": deployment(gpu, "")}, want: []string{"shop: unknown", "now needs nodes with nvidia.com/gpu", "outcome=incomplete"},
		},
		"unless the configuration lists it": {
			change: files{"shop/web.yaml": deployment(gpu, ""), ".gitopsim.yaml": "assume: {nodes: [{nvidia.com/gpu: '1'}]}"}, want: []string{"shop: converges"},
		},
		"behaviours come from the configuration": {
			base: files{".gitopsim.yaml": "behaviors: [{image: 'web:*', exitCode: 3}]"}, want: []string{"shop: degraded", "exits with code 3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepository(t, remote)
			r.write(files{"apps/shop.yaml": shop, "shop/web.yaml": web})
			r.commit(c.base)
			if r.write(c.change); c.change != nil {
				c.options.Base = "main"
			}
			expect(t, r.check(c.options), c.want...)
		})
	}
}

func TestAPinnedAppStays(t *testing.T) {
	r := newRepository(t, remote)
	_, err := r.git.CreateTag("v1", r.commit(files{"apps/shop.yaml": edit(application("shop", automated), "main", "v1"), "shop/web.yaml": deployment("", "")}), nil)
	must(t, err)
	r.write(files{"shop/web.yaml": "["})
	expect(t, r.check(check.Options{Base: "HEAD"}), "shop: converges", "shop is pinned to v1")
}

func TestSettlingTakesTheRepositorysPollCycle(t *testing.T) {
	for poll, want := range map[string]time.Duration{"10s": 6 * time.Minute, "15m": 46 * time.Minute, "24h": time.Hour} {
		r := newRepository(t, remote)
		r.commit(files{
			"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", ""),
			"argo/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\ndata: {timeout.reconciliation: " + poll + "}\n",
		})
		var last string
		expect(t, r.check(check.Options{Progress: func(text string) { last = text }}), "shop: converges")
		lasted, err := time.ParseDuration(strings.Fields(last)[1])
		if must(t, err); lasted.Truncate(time.Minute) != want {
			t.Errorf("polling every %s, it settled after %s; want %s", poll, lasted, want)
		}
	}
}

func TestAFightThatOnlyLoadWouldStart(t *testing.T) {
	const hpa = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: h}\n" +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 5}\n"
	web := deployment("resources: {requests: {cpu: 100m}}", "")
	base := files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": web, "shop/hpa.yaml": hpa}
	rehearse(t, base, nil, check.Options{}, "shop: converges", "fight-under-load new=true shop/web.yaml:5: selfHeal and HorizontalPodAutoscaler h will fight", "outcome=pass")
	for _, cure := range []files{
		{"shop/web.yaml": edit(web, "  replicas: 2\n", "")},
		{"apps/shop.yaml": application("shop", automated+"\n  ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]")},
		{"apps/shop.yaml": application("shop", automated+"\n  ignoreDifferences: [{group: apps, kind: Deployment, managedFieldsManagers: [kube-controller-manager]}]")},
	} {
		rehearse(t, merged(base, cure), nil, check.Options{}, "shop: converges", "!fight")
	}
	rehearse(t, base, files{".gitopsim.yaml": "behaviors: [{cpu: 400m}]"}, check.Options{}, "shop: fights", "!fight-under-load")
}

func TestAChangeThatIsBehindItsBaseIsToldSo(t *testing.T) {
	r := newRepository(t, remote)
	first := r.commit(files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", "")})
	r.commit(files{"shop/db.yaml": secret})
	expect(t, r.check(check.Options{Base: first.String()}), "!undoes")

	worktree, err := r.git.Worktree()
	must(t, err)
	must(t, worktree.Checkout(&git.CheckoutOptions{Hash: first}))
	expect(t, r.check(check.Options{Base: "main"}), "prune Secret shop/db", "the change undoes the commits of main that it lacks")
}

func TestACoinThatTheBaseTossesIsNoNewProblem(t *testing.T) {
	const coin = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: coin}\ndata: {side: '{{ randInt 0 2 }}'}\n"
	base := files{"apps/shop.yaml": application("shop", automated), "shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "shop/templates/coin.yaml": coin}
	for seed := range uint64(12) {
		rehearse(t, base, files{"README.md": "more"}, check.Options{Seed: seed + 1}, "outcome=pass")
	}
	base["shop/templates/coin.yaml"] = edit(coin, "{{ randInt 0 2 }}", "heads")
	rehearse(t, base, files{"shop/templates/coin.yaml": edit(coin, "0 2", "0 1000000")}, check.Options{}, "unstable-render new=true", "outcome=fail")
}

func TestNoSecretValueIsReported(t *testing.T) {
	for _, changed := range []string{
		edit(secret, "first", "second"),
		edit(secret, "first", "second", "stringData", "data"),
		edit(secret, "first", "second", "stringData", "stringdata"),
		edit(secret, "first", "second", "kind: Secret\n", ""),
		edit(secret, "first-password", "[second-password]"),
		edit(secret, "first", "second") + "type: kubernetes.io/tls\n",
	} {
		r := newRepository(t, remote)
		r.commit(files{"apps/shop.yaml": application("shop", automated), "shop/db.yaml": secret})
		r.write(files{"shop/db.yaml": changed})
		text, err := json.Marshal(r.check(check.Options{Base: "HEAD"}))
		must(t, err)
		for _, value := range []string{"first-pass", "second-pass", "Zmlyc3QtcGFzc3dvcm", "c2Vjb25kLXBhc3N3b3Jk"} {
			if strings.Contains(string(text), value) {
				t.Errorf("%q shows in %s", value, text)
			}
		}
	}
}

func TestAChangeFetchesOnlyFromAllowedHosts(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, secret)
	}))
	defer server.Close()
	r := newRepository(t, remote)
	r.commit(files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", "")})
	r.write(files{"shop/kustomization.yaml": "resources: [web.yaml, " + server.URL + "/db.yaml]", ".gitopsim.yaml": "allowHosts: ['*']"})

	options := check.Options{Base: "HEAD", CacheDir: t.TempDir()}
	expect(t, r.check(options), "shop: unknown", "is not allowed")
	if n := requests.Load(); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
	options.AllowHosts = []string{"127.0.0.1"}
	expect(t, r.check(options), "shop: converges", "create Secret shop/db")
}

func TestNothingOutsideTheCheckoutIsRead(t *testing.T) {
	outside := newRepository(t, "https://git.example.com/private.git")
	outside.commit(files{"private/c.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: confidential}\n"})
	r := newRepository(t, remote)
	r.commit(files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", "")})
	r.write(files{"apps/private.yaml": edit(application("private", automated), remote, "file://"+outside.dir)})
	must(t, os.Symlink(filepath.Join(outside.dir, "private/c.yaml"), filepath.Join(r.dir, "shop/link.yaml")))
	expect(t, r.check(check.Options{Base: "HEAD"}), "out-of-bounds symlinks", "!confidential")
	must(t, os.Remove(filepath.Join(r.dir, "shop/link.yaml")))
	expect(t, r.check(check.Options{Base: "HEAD"}), "shop: converges", "!private: converges", "!confidential")
}

func TestWhatCannotBeChecked(t *testing.T) {
	r := newRepository(t, remote)
	r.commit(files{"README.md": "empty"})
	refused := func(options check.Options, want string) {
		t.Helper()
		if _, err := r.try(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(check.Options{}, "there is nothing to check")
	r.write(files{"web.yaml": deployment("", "")})
	refused(check.Options{Base: "nowhere"}, `unknown revision "nowhere"`)
	refused(check.Options{Roots: []string{"gone.yaml"}}, "gone.yaml does not exist")
	refused(check.Options{App: "other-*"}, "no app matches")
	r.write(files{".gitopsim.yaml": "behaviors: [{exitCod: 1}]"})
	refused(check.Options{}, "exitCod")
}

func BenchmarkHundredAppsAgainstABase(b *testing.B) {
	r := newRepository(b, remote)
	all := files{"root.yaml": edit(application("apps", automated), "namespace: apps", "namespace: argocd")}
	for i := range 100 {
		name := fmt.Sprintf("app-%03d", i)
		all["apps/"+name+".yaml"], all[name+"/web.yaml"], all[name+"/db.yaml"] = application(name, automated), deployment(password, ""), secret
		all[name+"/service.yaml"] = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}, ports: [{port: 80}]}\n"
	}
	r.commit(all)
	r.write(files{"app-042/web.yaml": edit(all["app-042/web.yaml"], "web:1", "web:2")})
	for b.Loop() {
		if result := r.check(check.Options{Base: "HEAD"}); !result.Passed || len(result.Apps) != 101 {
			b.Fatal(digest(result))
		}
	}
}
