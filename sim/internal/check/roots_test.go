package check_test

import (
	"maps"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

// rehearse commits a base and, if there is a change, checks that against it.
func rehearse(t *testing.T, base, change files, options check.Options, want ...string) {
	t.Helper()
	r := newRepository(t, remote)
	r.commit(base)
	if r.write(change); change != nil {
		options.Base = "main"
	}
	expect(t, r.check(options), want...)
}

func merged(all ...files) files {
	sum := files{}
	for _, some := range all {
		maps.Copy(sum, some)
	}
	return sum
}

func TestAChartOfApplicationsGetsItsValues(t *testing.T) {
	web := deployment("", "")
	chart := files{
		"envs/Chart.yaml":          "{apiVersion: v2, name: envs, version: 1.0.0}",
		"envs/templates/shop.yaml": edit(application("shop", automated), "path: shop", `path: "shop/{{ .Values.env }}x"`),
		"shop/devx/web.yaml":       web, "shop/prodx/web.yaml": web,
	}
	environments := merged(chart, files{"envs/values.yaml": "env: ''", "envs/values-dev.yaml": "env: dev", "envs/values-prod.yaml": "env: prod"})
	for name, c := range map[string]struct {
		base, change files
		want         []string
	}{
		"each environment's, in a cluster of its own": {
			base: environments, want: []string{"shop in dev: converges", "shop in prod: converges", "roots=[envs/values-dev.yaml envs/values-prod.yaml]", "outcome=pass"},
		},
		"so that an edit fails only one": {
			base: environments, change: files{"envs/values-dev.yaml": "env: gone"}, want: []string{"shop in dev: invalid", "shop in prod: converges", "outcome=fail"},
		},
		"also when the change adds an environment": {
			base: environments, change: files{"envs/values-test.yaml": "env: gone"}, want: []string{"shop in test: invalid", "shop in prod: converges", "outcome=fail"},
		},
		"or breaks the chart": {
			base: merged(environments, files{"envs/values.yaml": "env: dev"}), change: files{"envs/templates/x.yaml": "{{ .Values.a.b }}"},
			want: []string{"envs in envs: invalid", "envs/values-dev.yaml in dev: invalid", "envs/templates/x.yaml:1", "!prune", "outcome=fail"},
		},
		"its defaults too, if they are complete": {
			base: merged(environments, files{"envs/values.yaml": "env: dev"}), want: []string{"shop in envs: converges", "roots=[envs envs/values-dev.yaml envs/values-prod.yaml]"},
		},
		"and then a fault is a fault": {
			base: merged(chart, files{"envs/values.yaml": "env: gone"}), want: []string{"shop: invalid", "outcome=fail"},
		},
		"none, if they come from outside git": {
			base: merged(chart, files{"envs/values.yaml": "env:"}), want: []string{"shop: unknown", "nothing sets env", "outcome=incomplete"},
		},
		"as they must without a values.yaml": {
			base: chart, want: []string{"envs: unknown", "it has no values.yaml", "outcome=incomplete"},
		},
		"or those of the app that deploys it": {
			base: merged(environments, files{"root.yaml": edit(application("envs", automated), "path: envs", "path: envs, helm: {valueFiles: [values-dev.yaml]}")}),
			want: []string{"shop: converges", "roots=[root.yaml]", "!is not deployed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rehearse(t, c.base, c.change, check.Options{}, c.want...)
		})
	}
}

func TestAChartThatDependsOnArgoCDAppsIsARoot(t *testing.T) {
	rehearse(t, files{
		"boot/Chart.yaml":  "{apiVersion: v2, name: boot, version: 1.0.0, dependencies: [{name: argocd-apps, version: 2.0.0, repository: 'https://argoproj.github.io/argo-helm'}]}",
		"boot/values.yaml": "{}", "shop/web.yaml": deployment("", ""),
	}, nil, check.Options{}, "roots=[boot]", "boot: unknown", "!there is no Application")
}

func TestSettingsAreReadFromAChartThatIsInstalledByHand(t *testing.T) {
	base := files{
		"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", ""),
		"argo/Chart.yaml":  "{apiVersion: v2, name: argo, version: 1.0.0, dependencies: [{name: argo-cd, version: 1.0.0, repository: 'https://argoproj.github.io/argo-helm'}]}",
		"argo/values.yaml": "argo-cd: {health: Degraded}", "argo/charts/argo-cd/Chart.yaml": "{apiVersion: v2, name: argo-cd, version: 1.0.0}",
		"argo/charts/argo-cd/templates/cm.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\n" +
			`data: {resource.customizations.health.apps_Deployment: 'return {status = "{{ .Values.health }}"}'}`,
	}
	rehearse(t, base, nil, check.Options{}, "shop: degraded", "roots=[apps/shop.yaml argo]")

	base["apps/argo.yaml"] = edit(application("argo", automated), "path: argo", "path: argo, helm: {values: 'argo-cd: {health: Healthy}'}", "namespace: argo}", "namespace: argocd}")
	rehearse(t, base, nil, check.Options{}, "shop: converges", "roots=[apps/argo.yaml apps/shop.yaml]")
}

func TestArgoCDsNamespace(t *testing.T) {
	in := func(namespace, name string) string {
		return edit(application(name, automated), "namespace: argocd", "namespace: "+namespace, "project: default", "project: team", "path: "+name, "path: shop")
	}
	const project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: team}\n" +
		"spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}\n"
	base := files{"shop/web.yaml": deployment("", ""), "team.yaml": project, "a.yaml": in("gitops", "a")}
	rehearse(t, base, nil, check.Options{}, "a: converges", "Argo CD is installed in the namespace gitops")

	base["b.yaml"] = in("argocd", "b")
	rehearse(t, base, nil, check.Options{}, "gitops/a: invalid", "Argo CD ignores it", "b: converges")

	base["c.yaml"] = in("gitops", "c")
	rehearse(t, base, nil, check.Options{}, "a in gitops: converges", "c in gitops: converges", "b in argocd: converges")
}

func TestAppsBelowAFaultAreStillRehearsed(t *testing.T) {
	web := deployment("", "")
	base := files{
		"root.yaml":      edit(application("apps", automated), "namespace: apps", "namespace: argocd"),
		"apps/bad.yaml":  "apiVersion: v1\nkind: Service\nmetadata: {name: s, annotations: {argocd.argoproj.io/sync-wave: '-1'}}\nspec: {ports: [{port: 70000}]}\n",
		"apps/shop.yaml": application("shop", automated), "shop/web.yaml": web,
		"apps/blog.yaml": application("blog", automated), "blog/web.yaml": deployment("imagePulPolicy: Always", ""),
	}
	rehearse(t, base, nil, check.Options{}, "apps: refused", "shop: stalls", "applied by hand, it converges", "blog: drifts", "!unknown", "outcome=fail")
	rehearse(t, base, files{"shop/web.yaml": edit(web, "web:1", "web:2")}, check.Options{},
		"shop: converges", "restarts Deployment shop/web", "are there from an earlier sync", "outcome=pass")
	rehearse(t, base, files{"shop/web.yaml": edit(web, "app: web", "app: site")}, check.Options{}, "shop: refused", "outcome=fail")
	rehearse(t, base, files{"apps/wiki.yaml": application("wiki", automated), "wiki/web.yaml": web}, check.Options{}, "wiki: stalls", "not-created new=true", "outcome=fail")

	// The twin, once it is applied by hand, fights an app that was at peace.
	base["twin.yaml"] = edit(application("shop", automated), "{name: shop,", "{name: twin,")
	rehearse(t, base, files{"README.md": "more"}, check.Options{}, "twin: fights", "outcome=pass")
}

func TestAnAppDoesNotRaceAnothersWebhook(t *testing.T) {
	const guard = `apiVersion: v1
kind: Service
metadata: {name: guard}
spec: {selector: {app: web}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
- name: guard.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: guard, name: guard}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
`
	wave := func(manifest, n string) string {
		return edit(manifest, "metadata: {name: ", "metadata: {annotations: {argocd.argoproj.io/sync-wave: '"+n+"'}, name: ")
	}
	base := files{
		"apps/guard.yaml": application("guard", automated), "guard/guard.yaml": guard, "guard/web.yaml": deployment("", ""),
		"apps/shop.yaml": application("shop", automated), "shop/web.yaml": edit(deployment(password, ""), "Deployment", "StatefulSet"), "shop/db.yaml": secret,
		"shop/first.yaml": wave(widget, "-1"),
		".gitopsim.yaml":  "behaviors: [{namespace: guard, readyAfter: 1m}]\nassume: {crds: [example.com/v1/Widget]}",
	}
	rehearse(t, base, nil, check.Options{}, "shop: converges", "come too early and get stuck: shop")
	rehearse(t, base, nil, check.Options{EmptyCluster: true}, "shop: refused", "failed calling webhook")

	base["guard/guard.yaml"] = edit(guard, "app: web", "app: nobody")
	rehearse(t, base, nil, check.Options{}, "shop: refused", "no endpoints available")
}
