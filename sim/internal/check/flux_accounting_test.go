package check_test

import (
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

func TestFluxResume(t *testing.T) {
	suspended, resumed := files{shopFile: fluxKustomization("shop", "suspend: true")}, files{shopFile: fluxKustomization("shop")}
	broken := merged(suspended, files{"shop/web.yaml": edit(serving(""), "replicas: 2", "replicas: -3")})
	const badValues = "values: {replicas: -3}"
	runFlux(t, map[string]changeCase{
		"a sound Kustomization": {base: suspended, change: resumed, want: []string{"shop: converges", "outcome=pass"}},
		"a refused object":      {base: broken, change: resumed, want: []string{"shop: refused", "apply new=true", "outcome=fail"}},
		"a build that fails": {
			base: merged(suspended, files{"shop/stray.yaml": "a: b\n"}), change: resumed, want: []string{"render new=true", "outcome=fail"},
		},
		"a broken release": {
			base: withRelease(badValues, "suspend: true"), change: withRelease(badValues), want: []string{"api: refused", "apply new=true", "outcome=fail"},
		},
		"a broken release below it": {
			base: merged(suspended, withRelease(badValues)), change: resumed, want: []string{"api: refused", "apply new=true", "outcome=fail"},
		},
		"pods that a policy refuses": {
			base: merged(suspended, files{"clusters/prod/policy.yaml": `apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: pinned, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}
spec:
  rules:
  - {name: tag, match: {any: [{resources: {kinds: [Pod], namespaces: [shop]}}]}, validate: {failureAction: Enforce, message: pin it, pattern: {spec: {containers: [{image: "*@*"}]}}}}
`}),
			change: resumed, want: []string{"pin it", "outcome=fail"},
		},
		"an app that stays suspended": {
			base: broken, change: files{shopFile: edit(suspended[shopFile], "1h", "2h")}, want: []string{"apply new=false", "outcome=pass"},
		},
	})
}

func TestFluxArtifactThatCannotBeFetched(t *testing.T) {
	published := func(path string) files {
		return files{
			"clusters/prod/source.yaml": edit(remoteCharts, "{name: operator}", "{name: blog, namespace: flux-system}"),
			"clusters/prod/blog.yaml":   edit(fluxKustomization("blog"), "./blog", path, fluxSource, "sourceRef: {kind: OCIRepository, name: blog}"),
			"deploy/settings.yaml":      configMapWith("blog", "a: b"),
		}
	}
	edited := files{"deploy/settings.yaml": configMapWith("blog", "a: c")}
	incomplete := []string{"file deploy/settings.yaml [blog] checked=false", "outcome=incomplete"}
	runFlux(t, map[string]changeCase{
		"an edit of a manifest that no app reads": {base: published("./"), change: edited, want: incomplete},
		"its removal":                    {base: published("./"), change: files{"deploy/settings.yaml": ""}, want: incomplete},
		"a path that the checkout lacks": {base: published("./live"), change: edited, want: incomplete},
		"edits of other files": {
			base: published("./"), change: files{"shop/web.yaml": edit(serving(""), "web:1", "web:2"), "README.md": "Notes.\n", "docs/example.yaml": service},
			want: []string{"file shop/web.yaml [shop] checked=true", "outcome=pass"},
		},
	})
}

func TestFluxThatTheFactsLack(t *testing.T) {
	base := files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": clusterFacts, "apps/shop.yaml": application("shop", automated), "shop/web.yaml": serving("")}
	source := files{"shop/source.yaml": remoteCharts}
	sourceCRD := `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ocirepositories.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  names: {kind: OCIRepository, plural: ocirepositories}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`
	for name, c := range map[string]changeCase{
		"its kinds are refused": {change: source, want: []string{"shop: refused", "have no kind OCIRepository", "outcome=fail"}},
		"the app installs it":   {change: merged(source, files{"shop/crd.yaml": sourceCRD}), want: []string{"shop: converges", "outcome=pass"}},
		"another app installs it": {
			change: merged(source, files{"apps/flux.yaml": application("flux", automated), "flux/crd.yaml": sourceCRD}), want: []string{"shop: converges", "outcome=pass"},
		},
		"a cluster is bootstrapped": {
			base: merged(fluxCluster(), files{
				"apps/shop.yaml": "# none\n", "facts.yaml": edit(clusterFacts, "Secret: {", "Secret: {flux-system: {flux-system: [identity]}, ", "  Namespace:\n", "  Namespace:\n  - {apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}\n"),
			}),
			change: source, want: []string{"create OCIRepository shop/operator", "outcome=pass"},
		},
		"the facts have it after all": {
			base:   files{"facts.yaml": edit(clusterFacts, "apis:\n", "apis:\n  source.toolkit.fluxcd.io/v1: {namespaced: [OCIRepository]}\n")},
			change: source, want: []string{"shop: converges", "outcome=pass"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rehearse(t, merged(base, c.base), c.change, c.options, c.want...)
		})
	}
}

func TestFluxHidesHelmValues(t *testing.T) {
	values := func(password, replicas string) files {
		return files{"shop/values.yaml": configMapWith("values", `values.yaml: "password: `+password+`\nreplicas: `+replicas+`\n", one: `+password)}
	}
	const from = "valuesFrom: [{kind: ConfigMap, name: values}, {kind: ConfigMap, name: values, valuesKey: one, targetPath: db.password}]"
	hidden := []string{"password: (hidden, changed)", "replicas: 12", "!swordfish", "!marlin"}
	runFlux(t, map[string]changeCase{
		"in a ConfigMap": {base: merged(withRelease(from), values("swordfish", "1")), change: values("marlin", "12"), want: hidden},
		"of a chart that cannot be fetched": {
			base:   merged(files{"shop/source.yaml": remoteCharts, "shop/release.yaml": remoteRelease + "  " + from + "\n"}, values("swordfish", "1")),
			change: values("marlin", "12"), want: hidden,
		},
		"in the release": {base: withRelease("values: {password: swordfish}"), change: withRelease("values: {password: marlin, replicas: 12}"), want: hidden},
	})
}

func TestFluxDoesNotWaitForADefaultStatus(t *testing.T) {
	const thingCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  names: {kind: Thing, plural: things}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, default: {observedGeneration: -1}, x-kubernetes-preserve-unknown-fields: true}}}}
`
	rehearse(t, merged(fluxCluster(), files{shopFile: fluxKustomization("shop", "wait: true"), "shop/crd.yaml": thingCRD}),
		files{"shop/thing.yaml": "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: one}\n"}, check.Options{},
		"shop: converges", "nothing gives them a status here: Thing.example.com", "outcome=pass")
}
