package check_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

const shopFile = "clusters/prod/shop.yaml"

func TestFluxKustomizationVerdicts(t *testing.T) {
	needsSecret := serving("envFrom: [{configMapRef: {name: absent}}]")
	tenant := "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: tenant, namespace: flux-system}\n---\n" +
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: tenant, namespace: shop}\n" +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}\nsubjects: [{kind: ServiceAccount, name: tenant, namespace: flux-system}]\n"
	autoscaler := "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n" +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 5}\n"
	runFlux(t, map[string]changeCase{
		"a new image": {
			change: files{"shop/web.yaml": edit(serving(""), "web:1", "web:2")},
			want: []string{
				"shop: converges", "flux-system: converges", "update Deployment shop/web", "restarts Deployment shop/web", "file shop/web.yaml [shop] checked=true",
				"changed=[shop]", "outcome=pass",
			},
		},
		"a path that does not exist": {
			change: files{shopFile: edit(fluxKustomization("shop"), "./shop", "./shpo")},
			want:   []string{"shop: invalid", "render new=true clusters/prod/shop.yaml:7", "outcome=fail"},
		},
		"a source that does not exist": {
			change: files{shopFile: edit(fluxKustomization("shop"), "name: flux-system,", "name: flux-sytsem,")},
			want:   []string{"shop: invalid", "GitRepository flux-system/flux-sytsem, does not exist", "outcome=fail"},
		},
		"a branch that does not exist, although Flux goes on with the last artifact": {
			change: files{"clusters/prod/flux-system/gotk-sync.yaml": edit(gotkSync("clusters/prod"), "branch: main", "branch: mian")},
			want:   []string{"flux-system: invalid", "mian", "outcome=fail"},
		},
		"each refused object, although Flux names only the first": {
			change: files{"shop/web.yaml": edit(serving(""), "replicas: 2", "replicas: -3"), "shop/service.yaml": edit(service, "port: 80", "port: 99999")},
			want:   []string{"shop: refused", "apply new=true shop/web.yaml:5", "apply new=true shop/service.yaml:4", "outcome=fail"},
		},
		"no namespace": {
			change: files{shopFile: edit(fluxKustomization("shop"), "  targetNamespace: shop\n", "")},
			want:   []string{"shop: refused", "names no namespace", "outcome=fail"},
		},
		"a rollout that Flux does not wait for": {
			change: files{"shop/web.yaml": needsSecret},
			want:   []string{"shop: degraded", "it needs ConfigMap absent, which does not exist", "outcome=fail"},
		},
		"a health check of what does not exist": {
			change: files{shopFile: fluxKustomization("shop", "healthChecks: [{apiVersion: apps/v1, kind: Deployment, name: wbe, namespace: shop}]")},
			want:   []string{"shop: stalls", "waits for Deployment shop/wbe, which does not exist", "outcome=fail"},
		},
		"an autoscaler": {
			change: files{"shop/hpa.yaml": autoscaler},
			want:   []string{"shop: fights", "Flux and HorizontalPodAutoscaler web fight over Deployment web", "outcome=fail"},
		},
		"two owners": {
			change: files{"clusters/prod/copy.yaml": fluxKustomization("copy"), "copy/web.yaml": edit(serving(""), "web:1", "web:2")},
			want:   []string{"copy: fights", "Kustomization shop applies Deployment web too", "outcome=fail"},
		},
		"a field that Flux drops": {
			change: files{"shop/web.yaml": edit(serving(""), "replicas:", "replicsa:")},
			want:   []string{"unknown-field new=true shop/web.yaml:5", "outcome=pass"},
		},
		"an edit of a suspended app is sent as a dry run": {
			base: files{shopFile: fluxKustomization("shop", "suspend: true")}, change: files{"shop/web.yaml": edit(serving(""), "replicas: 2", "replicas: -3")},
			want: []string{"shop: refused", "dry run", "outcome=fail"},
		},
		"an account that may not": {
			base:   files{shopFile: fluxKustomization("shop", "serviceAccountName: tenant"), "clusters/prod/tenant.yaml": tenant},
			change: files{"shop/role.yaml": "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: more}\n"},
			want:   []string{"shop: refused", "apply new=true shop/role.yaml", "cannot patch", "outcome=fail"},
		},
		"a cluster's folder that moves in one commit": {
			change: files{
				"clusters/prod/flux-system/gotk-sync.yaml": "", "clusters/prod/namespace.yaml": "", shopFile: "",
				"clusters/live/flux-system/gotk-sync.yaml": gotkSync("clusters/live"), "clusters/live/shop.yaml": fluxKustomization("shop"),
				"clusters/live/namespace.yaml": fluxCluster()["clusters/prod/namespace.yaml"],
			},
			want: []string{"flux-system: invalid", "stat clusters/prod: no such file", "outcome=fail"},
		},
		"the same move in the first of two steps": {
			change: files{
				"clusters/prod/flux-system/gotk-sync.yaml": gotkSync("clusters/live"),
				"clusters/live/flux-system/gotk-sync.yaml": gotkSync("clusters/live"), "clusters/live/shop.yaml": fluxKustomization("shop"),
				"clusters/live/namespace.yaml": fluxCluster()["clusters/prod/namespace.yaml"],
			},
			want: []string{"deleted=[]", "outcome=pass"},
		},
		"a removed gotk-sync.yaml": {
			change: files{"clusters/prod/flux-system/gotk-sync.yaml": ""}, want: []string{"removed=[flux-system shop]", "!not-created", "outcome=fail"},
		},
		"a new app whose source is in another namespace": {
			change: merged(withRelease(), files{"shop/api.yaml": edit(helmRelease("api"), ", namespace: flux-system", "")}),
			want:   []string{"api: invalid", "render new=true shop/api.yaml:1", "there is one in the namespace flux-system", "outcome=fail"},
		},
		"a path that gives nothing": {
			change: files{shopFile: edit(fluxKustomization("shop"), "./shop", "./notes"), "notes/README.md": "Notes.\n"},
			want:   []string{"generates-nothing new=true clusters/prod/shop.yaml:7", "outcome=fail"},
		},
		"a malformed gotk-sync.yaml": {
			change: files{"clusters/prod/flux-system/gotk-sync.yaml": gotkSync("clusters/prod") + "  - [\n"},
			want:   []string{"flux-system: invalid", "deleted=[]", "outcome=fail"},
		},
		"an edit below an app that cannot be built": {
			base:   merged(withRelease(), files{"shop/stray.yaml": "a: b\n"}),
			change: files{"charts/api/values.yaml": "replicas: -3\n"},
			want:   []string{"not-judged", "file charts/api/values.yaml [shop] checked=false", "outcome=incomplete"},
		},
	})
}

func TestFluxDependencies(t *testing.T) {
	db := files{"clusters/prod/db.yaml": fluxKustomization("db"), "db/settings.yaml": configMapWith("db", "a: b"), shopFile: fluxKustomization("shop", "dependsOn: [{name: db}]")}
	brokenDB := merged(db, files{"db/settings.yaml": configMapWith("DB!", "a: b")})
	runFlux(t, map[string]changeCase{
		"a cycle": {
			base: db, change: files{"clusters/prod/db.yaml": fluxKustomization("db", "dependsOn: [{name: shop}]")},
			want: []string{"db: stalls", "shop: stalls", "dependency-cycle new=true clusters/prod/db.yaml:11", "db depends on shop, which depends on db", "outcome=fail"},
		},
		"a parent that waits for a child which depends on it": {
			change: files{
				shopFile:          fluxKustomization("shop", "wait: true"),
				"shop/child.yaml": fluxKustomization("child", "dependsOn: [{name: shop, namespace: flux-system}]"), "child/settings.yaml": configMapWith("child", "a: b"),
			},
			want: []string{"shop waits for the health of child, which depends on shop", "outcome=fail"},
		},
		"new apps, of which one needs the other's CRD and does not say so": {
			change: files{
				"clusters/prod/a.yaml": fluxKustomization("a"), "a/widget.yaml": "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: one}\n",
				"clusters/prod/z.yaml": fluxKustomization("z", "dependsOn: [{name: shop}]"), "z/crd.yaml": crd,
			},
			want: []string{"a: converges", "create Widget shop/one", "!new-assumption", "outcome=pass"},
		},
		"a misspelt dependency": {
			base: db, change: files{shopFile: fluxKustomization("shop", "dependsOn: [{name: bd}]")},
			want: []string{"shop: stalls", "Kustomization flux-system/bd, which does not exist", "outcome=fail"},
		},
		"a dependency that the change breaks": {
			base: db, change: files{"db/settings.yaml": brokenDB["db/settings.yaml"]},
			want: []string{"db: refused", "shop: stalls", "it waits for Kustomization db, whose own verdict is refused", "outcome=fail"},
		},
		"a fault behind an older failure": {
			base: brokenDB, change: files{"shop/service.yaml": edit(service, "app: web", "app: wbe")},
			want: []string{"wait new=false", "broken-reference new=true", "outcome=fail"},
		},
		"a harmless edit behind an older failure": {
			base: brokenDB, change: files{"shop/web.yaml": edit(serving(""), "web:1", "web:2")}, want: []string{"shop: stalls", "!new=true", "outcome=pass"},
		},
	})
}

func TestFluxEffects(t *testing.T) {
	withClaim := files{"shop/data.yaml": fluxClaim, shopFile: fluxKustomization("shop", "force: true")}
	runFlux(t, map[string]changeCase{
		"a pruned claim": {
			base: withClaim, change: files{"shop/data.yaml": ""},
			want: []string{"shop: converges", "deletion new=true", "deleted=[PersistentVolumeClaim shop/data]", "outcome=fail"},
		},
		"a claim that is kept": {
			base:   files{"shop/data.yaml": edit(fluxClaim, "{name: data}", "{name: data, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}")},
			change: files{"shop/data.yaml": ""}, want: []string{"not-pruned", "deleted=[]", "outcome=pass"},
		},
		"force deletes data": {
			base: withClaim, change: files{"shop/data.yaml": edit(fluxClaim, "ReadWriteOnce", "ReadWriteMany")},
			want: []string{"with its data: its update is refused, and force deletes", "recreated=[PersistentVolumeClaim shop/data]", "outcome=fail"},
		},
		"a renamed Kustomization": {
			change: files{shopFile: edit(fluxKustomization("shop"), "name: shop,", "name: store,")},
			want:   []string{"outage new=true", "because Kustomization shop is deleted", "added=[store] removed=[shop]", "outcome=fail"},
		},
		"ciphertext": {
			change: files{"shop/token.yaml": encryptedSecret}, want: []string{"shop: converges", "ciphertext new=true shop/token.yaml", "outcome=fail"},
		},
		"encrypted data": {
			change: files{"shop/token.yaml": edit(encryptedSecret, "stringData", "data")}, want: []string{"shop: refused", "new=true shop/token.yaml", "outcome=fail"},
		},
		"an uninstalled release": {
			base: merged(withRelease("install: {disableWait: true}"), files{"charts/api/templates/data.yaml": fluxClaim}), change: files{"shop/api.yaml": ""},
			want: []string{"PersistentVolumeClaim shop/data will be deleted, with its data, because HelmRelease api is deleted", "outcome=fail"},
		},
		"decryption": {
			change: files{"shop/token.yaml": encryptedSecret, shopFile: fluxKustomization("shop", "decryption: {provider: sops, secretRef: {name: sops-age}}")},
			want:   []string{"!ciphertext", "Secret flux-system/sops-age exists", "outcome=pass"},
		},
	})
}

func TestFluxVariables(t *testing.T) {
	settings := edit(configMapWith("settings", "TAG: '1'"), "{name: settings}", "{name: settings, namespace: flux-system}")
	web := func(more string) string { return edit(serving(more), "web:1", "web:${TAG}") }
	fromGit := files{
		"clusters/prod/settings.yaml": settings, "shop/web.yaml": web(""),
		shopFile: fluxKustomization("shop", "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}"),
	}
	host := func(variable string) string { return web(`env: [{name: HOST, value: "${` + variable + `}"}]`) }
	fromSecret := merged(fromGit, files{
		shopFile:        fluxKustomization("shop", "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: private}]}"),
		"shop/web.yaml": host("DOMAIN"),
	})
	withFacts := files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": edit(clusterFacts,
		"Secret: {", "Secret: {flux-system: {flux-system: [identity], private: [DOMAIN, REGION]}, ",
		"apis:\n", "apis:\n  source.toolkit.fluxcd.io/v1: {namespaced: [GitRepository]}\n  kustomize.toolkit.fluxcd.io/v1: {namespaced: [Kustomization]}\n",
		"  Namespace:\n", "  Namespace:\n  - {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}\n",
	)}
	runFlux(t, map[string]changeCase{
		"an edited variable reaches its app": {
			base: fromGit, change: files{"clusters/prod/settings.yaml": edit(settings, "'1'", "'2'")},
			want: []string{"restarts Deployment shop/web", "file clusters/prod/settings.yaml [flux-system shop] checked=true", "outcome=pass"},
		},
		"an unset variable": {
			base: fromGit, change: files{"shop/web.yaml": host("DOMAIN")}, want: []string{"shop: invalid", "nothing sets ${DOMAIN}", "outcome=fail"},
		},
		"an older Flux leaves it empty": {
			base: merged(fromGit, files{
				"clusters/prod/flux-system/kustomization.yaml":   "resources: [gotk-components.yaml, gotk-sync.yaml]",
				"clusters/prod/flux-system/gotk-components.yaml": edit(deployment("", ""), "{name: web}", "{name: kustomize-controller, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}", "web:1", "ghcr.io/fluxcd/kustomize-controller:v1.4.0"),
			}),
			change: files{"shop/web.yaml": host("DOMAIN")}, want: []string{"shop: converges", "render new=true", "replaces it with nothing", "outcome=pass"},
		},
		"variables that the first Kustomization itself deploys": {
			base: merged(fromGit, files{
				"clusters/prod/flux-system/gotk-sync.yaml": gotkSync("clusters/prod") + "  decryption: {provider: sops, secretRef: {name: sops-age}}\n" +
					"  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: token}]}\n",
				"clusters/prod/token.yaml": edit(encryptedSecret, "{name: token}", "{name: token, namespace: flux-system}"),
				"clusters/prod/used.yaml":  configMapWith("used, namespace: shop", `a: "v${TAG} ${token}"`),
			}),
			change: files{"clusters/prod/settings.yaml": edit(settings, "'1'", "'2'")},
			want:   []string{"flux-system: converges", "update ConfigMap shop/used", "restarts Deployment shop/web", "!has the variable", "outcome=pass"},
		},
		"a Secret outside git": {
			base: fromSecret, want: []string{"shop: converges", "Secret flux-system/private, which is not in git, has the variable DOMAIN", "outcome=pass"},
		},
		"a new variable of that Secret": {
			base: fromSecret, change: files{"shop/web.yaml": host("DOMAIN}.${REGION")}, want: []string{"new-assumption new=true", "variable REGION", "outcome=pass"},
		},
		"a misspelt one": {
			base: fromSecret, change: files{"shop/web.yaml": host("DOMIAN")}, want: []string{"shop: unknown", "outcome=incomplete"},
		},
		"a guess does not replace what git had": {
			base: fromSecret, change: files{"clusters/prod/settings.yaml": edit(settings, "TAG", "VERSION")}, want: []string{"nothing sets ${TAG}", "outcome=fail"},
		},
		"a variable that the facts have": {
			base: merged(fromSecret, withFacts), change: files{"shop/web.yaml": host("REGION")},
			want: []string{"shop: converges", "restarts Deployment shop/web", "!new-assumption", "outcome=pass"},
		},
		"a variable that the facts lack": {
			base: merged(fromSecret, withFacts), change: files{"shop/web.yaml": host("ZONE")}, want: []string{"nothing sets ${ZONE}", "outcome=fail"},
		},
		"a refusal of a guess": {
			base: merged(fromSecret, files{"shop/service.yaml": edit(service, "spec: {", `spec: {externalIPs: ["${GATEWAY}"], `)}),
			want: []string{"shop: unknown", "outcome=incomplete"},
		},
	})
}

func TestFluxReleases(t *testing.T) {
	chart := withRelease()
	edited := files{"charts/api/templates/api.yaml": edit(chart["charts/api/templates/api.yaml"], "api:1", "api:2")}
	values := func(text string) string { return configMapWith("values", `values.yaml: "`+text+`"`) }
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\n"
	autoscaler := func(minReplicas string) files {
		return files{"shop/hpa.yaml": "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: api}\n" +
			"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 5, minReplicas: " + minReplicas + "}\n"}
	}
	corrected := withRelease("driftDetection: {mode: enabled}")
	runFlux(t, map[string]changeCase{
		"an autoscaler against drift correction": {
			base: corrected, change: autoscaler("3"),
			want: []string{"api: fights", "Flux and HorizontalPodAutoscaler api fight over Deployment api", "outcome=fail"},
		},
		"an idle autoscaler against drift correction": {
			base: corrected, change: autoscaler("1"), want: []string{"api: converges", "fight-under-load"},
		},
		"an autoscaler whose field drift correction ignores": {
			base: withRelease("driftDetection: {mode: enabled, ignore: [{paths: [/spec/replicas]}]}"), change: autoscaler("3"),
			want: []string{"api: converges", "!fight"},
		},
		"an autoscaler without drift correction": {base: chart, change: autoscaler("3"), want: []string{"api: converges", "!fight"}},
		"new values": {
			base: chart, change: files{"shop/api.yaml": helmRelease("api", "values: {replicas: 2, replcias: 2}")},
			want: []string{"api: converges", "update Deployment shop/api", "unknown-value", "file shop/api.yaml [api shop] checked=true", "outcome=pass"},
		},
		"an expression that does not parse": {
			change: withRelease("healthCheckExprs: [{apiVersion: v1, kind: Pod, current: 'a('}]"), want: []string{"api: invalid", "failed to parse the expression", "outcome=fail"},
		},
		"a template that fails": {
			base: chart, change: files{"shop/api.yaml": helmRelease("api", "values: {app: ''}")}, want: []string{"api: invalid", "app is required", "outcome=fail"},
		},
		"an immutable field": {
			base: chart, change: files{"shop/api.yaml": helmRelease("api", "values: {app: other}")},
			want: []string{"api: refused", "apply new=true shop/api.yaml:8", "field is immutable", "stays stalled", "outcome=fail"},
		},
		"values in a ConfigMap": {
			base:   merged(withRelease("valuesFrom: [{kind: ConfigMap, name: values}]"), files{"shop/values.yaml": values("replicas: 1")}),
			change: files{"shop/values.yaml": values("replicas: -3")},
			want:   []string{"api: refused", "apply new=true shop/values.yaml:4", "outcome=fail"},
		},
		"values in a Secret outside git": {
			base: withRelease("valuesFrom: [{kind: Secret, name: values}]"), want: []string{"api: converges", "Secret shop/values", "outcome=pass"},
		},
		"an upgrade that is rolled back": {
			base:   merged(withRelease("values: {secret: key}"), files{"shop/key.yaml": secret}),
			change: files{"shop/api.yaml": helmRelease("api", "values: {secret: lock}", "upgrade: {remediation: {retries: 1}}")},
			want:   []string{"api: stalls", "it needs Secret lock, which does not exist; Flux rolls the release back", "outcome=fail"},
		},
		"a hook that fails": {
			base: merged(chart, files{
				".gitopsim.yaml": "behaviors: [{image: 'migrate:2', runFor: 1s, exitCode: 1}]",
				"charts/api/templates/hook.yaml": "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}\n" +
					"spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'migrate:{{ .Values.replicas }}'}]}}}\n",
			}),
			change: files{"shop/api.yaml": helmRelease("api", "values: {replicas: 2}")},
			want:   []string{"api: degraded", "the hook Job migrate fails: container main exits with code 1", "outcome=fail"},
		},
		"an edit of encrypted values": {
			base: merged(withRelease("valuesFrom: [{kind: Secret, name: token}]"), files{
				shopFile: fluxKustomization("shop", "decryption: {provider: sops}"), "shop/token.yaml": edit(encryptedSecret, "  token:", "  values.yaml:"),
			}),
			change: files{"shop/token.yaml": edit(encryptedSecret, "  token:", "  values.yaml:", "c2VjcmV0", "b3RoZXJz")},
			want:   []string{"api: unknown", "edits the values in Secret token", "checked=false", "outcome=incomplete"},
		},
		"a chart's path that does not exist": {
			base: chart, change: files{"shop/api.yaml": edit(helmRelease("api"), "charts/api", "charts/aip")},
			want: []string{"api: invalid", "render new=true shop/api.yaml:7", "!/tmp/", "outcome=fail"},
		},
		"a chart that keeps its version": {
			base: chart, change: edited, want: []string{"api: converges", "chart-version new=true charts/api/templates/api.yaml:12", "outcome=fail"},
		},
		"a chart with a new version": {
			base: chart, change: merged(edited, files{"charts/api/Chart.yaml": edit(chart["charts/api/Chart.yaml"], "1.0.0", "1.0.1"), "charts/api/README.md": "new"}),
			want: []string{"restarts Deployment shop/api", "file charts/api/templates/api.yaml [api] checked=true", "outcome=pass"},
		},
		"a chart that is released at each commit": {
			base:   merged(chart, files{"shop/api.yaml": edit(helmRelease("api"), "./charts/api,", "./charts/api, reconcileStrategy: Revision,")}),
			change: edited, want: []string{"restarts Deployment shop/api", "outcome=pass"},
		},
		"a stall that outlasts its cause": {
			base: withRelease("values: {secret: key}"), change: files{"shop/key.yaml": secret}, options: check.Options{EmptyCluster: true},
			want: []string{"api: stalls", "stalled-release new=true", "outcome=fail"},
		},
	})
}

func TestFluxChartThatCannotBeFetched(t *testing.T) {
	widget := "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: one}\nspec: {size: 1}\n"
	base := files{
		"clusters/prod/operator.yaml": fluxKustomization("operator", "wait: true"), "operator/source.yaml": remoteCharts, "operator/release.yaml": remoteRelease,
		shopFile: fluxKustomization("shop", "dependsOn: [{name: operator}]", "wait: true"), "shop/widget.yaml": widget,
	}
	runFlux(t, map[string]changeCase{
		"it holds nothing up": {
			base: base, change: files{"shop/widget.yaml": edit(widget, "size: 1", "size: 2")},
			want: []string{"operator: unknown", "operator: converges", "shop: converges", "update Widget shop/one", "outcome=pass"},
		},
		"it hides nothing": {
			base: base, change: files{"shop/web.yaml": edit(serving(""), "replicas: 2", "replicas: -3")}, want: []string{"shop: refused", "outcome=fail"},
		},
		"new values": {
			base: base, change: files{"operator/release.yaml": edit(remoteRelease, "replicas: 1", "replicas: 2")},
			want: []string{"file operator/release.yaml [operator] checked=false", "outcome=incomplete"},
		},
		"a new version in its source": {
			base: base, change: files{"operator/source.yaml": edit(remoteCharts, "1.0.0", "2.0.0")},
			want: []string{"file operator/source.yaml [operator] checked=false", "outcome=incomplete"},
		},
		"its removal": {
			base: base, change: files{"operator/release.yaml": ""}, want: []string{"may hold data", "outcome=incomplete"},
		},
	})
}

func TestFluxRoots(t *testing.T) {
	const sync = "clusters/prod/flux-system/gotk-sync.yaml"
	without := func(all files, names ...string) files {
		for _, name := range names {
			delete(all, name)
		}
		return all
	}
	staging := files{"clusters/staging/flux-system/gotk-sync.yaml": "# flux bootstrap fills this in\n", "clusters/staging/shop.yaml": fluxKustomization("shop"),
		"clusters/staging/namespace.yaml": fluxCluster()["clusters/prod/namespace.yaml"]}
	instance := "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux, namespace: flux-system}\n" +
		"spec: {sync: {kind: GitRepository, url: \"https://git.example.com/renamed\", ref: refs/heads/main, path: home}}\n"
	for name, c := range map[string]changeCase{
		"each cluster is an environment": {
			base: merged(fluxCluster(), staging), want: []string{"shop in prod: converges", "shop in staging: converges", "bootstrapped with the path clusters/staging"},
		},
		"a new cluster": {
			base: fluxCluster(), change: merged(staging, files{"clusters/staging/shop.yaml": edit(fluxKustomization("shop"), "./shop", "./shpo")}),
			want: []string{"shop in prod: converges", "shop in staging: invalid", "outcome=fail"},
		},
		"a named cluster": {
			base: merged(fluxCluster(), staging), options: check.Options{Roots: []string{"clusters/staging"}}, want: []string{"shop: converges", "roots=[clusters/staging]"},
		},
		"a folder in clusters": {
			base: without(fluxCluster(), sync), change: files{shopFile: ""}, want: []string{"removed=[shop]", "roots=[clusters/prod]", "outcome=pass"},
		},
		"a FluxInstance": {
			base: files{"bootstrap/flux.yaml": instance, "home/shop.yaml": fluxKustomization("shop"), "home/namespace.yaml": staging["clusters/staging/namespace.yaml"], "shop/web.yaml": serving("")},
			want: []string{"shop: converges", "git.example.com/renamed is this checkout", "outcome=pass"},
		},
		"a FluxInstance of an older Flux": {
			base: files{
				"bootstrap/flux.yaml": edit(instance, "{sync:", "{distribution: {version: 2.7.x}, sync:"), "home/namespace.yaml": staging["clusters/staging/namespace.yaml"],
				"home/shop.yaml": fluxKustomization("shop", "postBuild: {substitute: {TAG: '1'}}"), "shop/settings.yaml": configMapWith("settings", `script: "echo ${HOME}"`),
			},
			want: []string{"shop: converges", "replaces it with nothing", "outcome=pass"},
		},
		"what a cluster leaves out is not applied by hand": {
			base: merged(fluxCluster(), files{"retired/old.yaml": fluxKustomization("old")}), want: []string{"!old:", "outcome=pass"},
		},
		"plain Kustomizations and HelmReleases": {
			base:   merged(withRelease(), files{"shop.yaml": fluxKustomization("shop"), "other.yaml": helmRelease("other")}),
			change: files{"other.yaml": helmRelease("other", "values: {replicas: -3}")},
			want:   []string{"api: converges", "shop: converges", "other: refused", "roots=[other.yaml shop.yaml]"},
		},
		"a namespace from a helmfile": {
			base: merged(without(fluxCluster(), "clusters/prod/namespace.yaml"), files{"bootstrap/helmfile.yaml": "releases:\n- name: first\n  namespace: shop\n"}),
			want: []string{"shop: converges", "from the helmfile bootstrap/helmfile.yaml: shop", "outcome=pass"},
		},
		"an older API version": {
			base: merged(fluxCluster(), withRelease(), files{"shop/api.yaml": edit(helmRelease("api"), "/v2", "/v2beta1")}),
			want: []string{"api: converges", "still serves HelmRelease in helm.toolkit.fluxcd.io/v2beta1", "outcome=pass"},
		},
		"Flux deploys an Application": {
			base:   merged(fluxCluster(), files{"clusters/prod/blog.yaml": application("blog", automated), "blog/web.yaml": serving("")}),
			change: files{"blog/web.yaml": edit(serving(""), "replicas: 2", "replicas: -3")},
			want:   []string{"blog: refused", "shop: converges", "roots=[" + sync + "]"},
		},
		"an Application deploys a HelmRelease": {
			base:   merged(withRelease(), files{"apps/shop.yaml": application("shop", automated)}),
			change: files{"shop/api.yaml": helmRelease("api", "values: {replicas: -3}")},
			want:   []string{"api: refused", "roots=[apps/shop.yaml]"},
		},
		"another cluster": {
			base:   merged(fluxCluster(), files{shopFile: fluxKustomization("shop", "kubeConfig: {secretRef: {name: edge}}", "serviceAccountName: deployer"), "shop/namespace.yaml": staging["clusters/staging/namespace.yaml"]}),
			change: files{"shop/web.yaml": edit(serving(""), "web:1", "web:2")},
			want:   []string{"shop: converges", "restarts Deployment shop/web", "holds the kubeconfig of another cluster", "outcome=pass"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rehearse(t, c.base, c.change, c.options, c.want...)
		})
	}
}

func TestFluxReportHasKindsAndNoSecrets(t *testing.T) {
	r := newRepository(t, remote)
	r.commit(merged(fluxCluster(), withRelease("valuesFrom: [{kind: Secret, name: values}]"), files{
		"shop/values.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: values}\nstringData: {values.yaml: 'secret: \"\"'}\n",
	}))
	r.write(files{"shop/values.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: values}\nstringData: {values.yaml: 'app: hunter2-correct-horse'}\n"})
	text := asJSON(t, r.check(check.Options{Base: "main"}))
	for _, want := range []string{`"name":"api","kind":"HelmRelease","verdict":"refused"`, `"name":"shop","kind":"Kustomization"`} {
		if !strings.Contains(text, want) {
			t.Errorf("want %s in %s", want, text)
		}
	}
	if strings.Contains(text, "hunter2") {
		t.Errorf("a value of a Secret is in %s", text)
	}
}

func TestFluxFetchesOnlyFromAllowedHosts(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("apiVersion: v1\nentries: {}\n"))
	}))
	defer server.Close()
	r := newRepository(t, remote)
	r.commit(fluxCluster())
	r.write(files{
		"shop/charts.yaml": "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts}\nspec: {interval: 1h, url: \"" + server.URL + "\"}\n",
		"shop/api.yaml":    edit(helmRelease("api"), "./charts/api, "+fluxSource, "api, sourceRef: {kind: HelmRepository, name: charts}"),
	})
	options := check.Options{Base: "HEAD", CacheDir: t.TempDir()}
	expect(t, r.check(options), "api: unknown", "is not allowed", "outcome=incomplete")
	options.AllowHosts, options.Offline = []string{"127.0.0.1"}, true
	expect(t, r.check(options), "api: unknown", "offline", "outcome=incomplete")
	if n := requests.Load(); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
	options.Offline = false
	expect(t, r.check(options), "api: invalid", "HelmChart shop/shop-api fails", "outcome=fail")
}
