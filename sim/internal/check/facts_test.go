package check_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

const clusterFacts = `apiVersion: gitopsim.dev/v1alpha1
kind: ClusterFacts
kubernetesVersion: v1.31.4-eks-2d5f260
apis:
  example.com/v1: {namespaced: [Widget]}
  flowcontrol.apiserver.k8s.io/v1beta3: {clusterScoped: [PriorityLevelConfiguration]}
  monitoring.coreos.com/v1: {namespaced: [ServiceMonitor]}
names:
  Secret: {shop: {db: [password]}}
  ConfigMap: {shop: {settings: [old, colour]}}
  ServiceAccount: {}
  PersistentVolumeClaim: {shop: {data: []}}
argocd:
- namespace: argocd
  settings: {argocd-cm: {}}
  projects:
  - {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: locked}, spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: other}]}}
  clusters: [{secret: east, name: east, server: "https://east.example.com"}]
objects:
  Namespace:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}
  Node:
  - {apiVersion: v1, kind: Node, metadata: {name: worker, labels: {pool: general}}, status: {capacity: {cpu: "4"}}}
  IngressClass.networking.k8s.io: []
  StorageClass.storage.k8s.io:
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.com}
  CustomResourceDefinition.apiextensions.k8s.io:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
      - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}}
`

const widgetSchema = `{"type": "object", "properties": {"apiVersion": {"type": "string"},
  "spec": {"type": "object", "additionalProperties": false, "properties": {"size": {"type": "integer"}}}}}`

func sizedWidget(size string) string {
	return "{apiVersion: example.com/v1, kind: Widget, metadata: {name: main}, spec: {size: " + size + "}}"
}

func usingSecret(name string) string {
	return deployment("envFrom: [{secretRef: {name: "+name+"}}]", "")
}

// knowledgeCase is a change to an app called shop, which has a Deployment.
type knowledgeCase struct {
	base, change files
	options      check.Options
	want         []string
}

func runKnowledgeCases(t *testing.T, common files, cases map[string]knowledgeCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, base := newRepository(t, remote), files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", "")}
			maps.Copy(base, common)
			maps.Copy(base, c.base)
			maps.DeleteFunc(base, func(_, text string) bool { return text == "" })
			r.commit(base)
			r.write(c.change)
			c.options.Base = "main"
			expect(t, r.check(c.options), c.want...)
		})
	}
}

func TestFactsReplaceGuesses(t *testing.T) {
	const (
		colour    = "env: [{name: C, valueFrom: {configMapKeyRef: {name: settings, key: colour}}}]"
		settings  = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}"
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a, pod-security.kubernetes.io/enforce: baseline}}}"
		claim     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: new}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
		beta      = "{apiVersion: storage.k8s.io/v1beta1, kind: VolumeAttributesClass, metadata: {name: gold}, driverName: a.example.com, parameters: {a: b}}"
		flow      = "{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: PriorityLevelConfiguration, metadata: {name: batch}, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}"
	)
	privileged, serverSide := deployment("securityContext: {privileged: true}", ""), edit(application("shop", automated), "CreateNamespace", "ServerSideApply")
	toEast := edit(application("shop", automated), `server: "https://kubernetes.default.svc"`, "name: east")
	runKnowledgeCases(t, files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": clusterFacts}, map[string]knowledgeCase{
		"what the cluster has": {
			change: files{"shop/web.yaml": deployment("envFrom: [{secretRef: {name: db}}], "+colour, "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]"), "shop/claim.yaml": claim, "shop/widget.yaml": sizedWidget("1"), "shop/flow.yaml": flow},
			want:   []string{"shop: converges", "outcome=pass", "!new-assumption", "!have no facts", "!not in git", "roots=[apps/shop.yaml]", "the cluster is still as facts.yaml says, with Kubernetes v1.31.4"},
		},
		"a beta API that is turned off": {change: files{"shop/class.yaml": beta}, want: []string{"is not turned on in the cluster", "outcome=fail"}},
		"a beta API without facts": {
			base: files{".gitopsim.yaml": ""}, change: files{"shop/class.yaml": beta}, options: check.Options{KubeVersion: "1.31"},
			want: []string{"only where that is turned on", "outcome=incomplete"},
		},
		"an upgrade": {
			change: files{"shop/flow.yaml": flow}, options: check.Options{KubeVersion: "1.32"},
			want: []string{"was removed in Kubernetes 1.32", "outcome=fail"},
		},
		"a key that a Secret lacks": {
			change: files{"shop/web.yaml": deployment("env: [{name: U, valueFrom: {secretKeyRef: {name: db, key: user}}}]", "")},
			want:   []string{"it needs the key user", "outcome=fail"},
		},
		"the configuration does not overrule the facts": {
			base:   files{".gitopsim.yaml": "{facts: facts.yaml, assume: {objects: [Secret shop/other], crds: [example.com/v1/Gadget]}}"},
			change: files{"shop/web.yaml": usingSecret("other"), "shop/gadget.yaml": edit(sizedWidget("1"), "Widget", "Gadget")},
			want:   []string{"have no kind Gadget", "outcome=fail"},
		},
		"a policy engine that the cluster lacks": {
			change: files{"shop/policy.yaml": "{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {name: pinned}}"},
			want:   []string{"have no kind ClusterPolicy", "outcome=fail"},
		},
		"a version that the cluster lacks": {
			change: files{"shop/widget.yaml": edit(sizedWidget("1"), "/v1", "/v2")},
			want:   []string{"serves that kind in v1, and not in example.com/v2", "outcome=fail"},
		},
		"a kind that is not known is guessed": {
			base:   files{"facts.yaml": edit(clusterFacts, "  Secret: {shop: {db: [password]}}\n", "", "apis:", "notKnown: [{kind: Secret, reason: forbidden}]\napis:")},
			change: files{"shop/web.yaml": usingSecret("other")},
			want:   []string{"new-assumption", "could not list these, so they are guessed or left out: Secret", "outcome=pass"},
		},
		"a new custom resource may create the Secret": {
			change: files{"shop/web.yaml": usingSecret("main-login"), "shop/widget.yaml": sizedWidget("1")},
			want:   []string{"new-assumption", "outcome=pass"},
		},
		"an old custom resource would have": {
			base: files{"shop/widget.yaml": sizedWidget("1")}, change: files{"shop/web.yaml": usingSecret("main-login")},
			want: []string{"the cluster's facts do not have it", "outcome=fail"},
		},
		"git removes a key that the facts still have": {
			base: files{"shop/web.yaml": deployment(colour, ""), "shop/settings.yaml": settings}, change: files{"shop/settings.yaml": edit(settings, "colour", "hue")},
			want: []string{"it needs the key colour", "outcome=fail"},
		},
		"git removes an object that the facts still have": {
			base: files{"shop/web.yaml": deployment(colour, ""), "shop/settings.yaml": settings}, change: files{"shop/settings.yaml": ""},
			want: []string{"ConfigMap settings, which has been deleted", "outcome=fail"},
		},
		"a namespace's Pod Security level": {change: files{"shop/web.yaml": privileged}, want: []string{"violates PodSecurity", "outcome=fail"}},
		"git removes that level": {
			base:   files{"apps/shop.yaml": serverSide, "shop/namespace.yaml": namespace},
			change: files{"shop/web.yaml": privileged, "shop/namespace.yaml": edit(namespace, ", pod-security.kubernetes.io/enforce: baseline", "")},
			want:   []string{"outcome=pass"},
		},
		"a pool that the cluster lacks":  {change: files{"shop/web.yaml": deployment("", "nodeSelector: {pool: gpu}")}, want: []string{"fits no node", "outcome=fail"}},
		"a pod that is larger than any":  {change: files{"shop/web.yaml": deployment("resources: {requests: {cpu: 5}}", "")}, want: []string{"Insufficient cpu", "outcome=fail"}},
		"nodes that are only full":       {change: files{"shop/web.yaml": deployment("resources: {requests: {cpu: 3}}", "")}, want: []string{"Insufficient cpu", "outcome=incomplete"}},
		"a class that the cluster lacks": {change: files{"shop/claim.yaml": edit(claim, "fast", "standard")}, want: []string{"StorageClass standard does not exist", "outcome=fail"}},
		"an Ingress class that it lacks": {
			change: files{"shop/ingress.yaml": "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {ingressClassName: nginx, rules: [{host: a.example.com}]}}"},
			want:   []string{"broken-reference", "outcome=fail"},
		},
		"a root has a class that the facts have a part of": {
			change: files{"apps/shop.yaml": application("shop", automated) + "---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.com, parameters: {type: ssd}}"},
			want:   []string{"outcome=pass"},
		},
		"a project of the cluster": {change: files{"apps/shop.yaml": edit(application("shop", automated), "default\n", "locked\n")}, want: []string{"shop: invalid", "in project 'locked'"}},
		"a cluster that Argo CD lacks": {
			change: files{"apps/west.yaml": edit(application("west", automated), `server: "https://kubernetes.default.svc"`, "name: west"), "west/web.yaml": deployment("", "")},
			want:   []string{"west: invalid", "outcome=fail"},
		},
		"a destination without facts": {
			base: files{"apps/shop.yaml": toEast}, change: files{"shop/web.yaml": usingSecret("other")},
			want: []string{"these clusters have no facts, so what they have is guessed: east", "outcome=pass"},
		},
		"a destination with facts": {
			base: files{"apps/shop.yaml": toEast, ".gitopsim.yaml": `facts: {"*": facts.yaml, cluster/east: facts.yaml}`}, change: files{"shop/web.yaml": usingSecret("other")},
			want: []string{"the cluster's facts do not have it", "outcome=fail"},
		},
		"the change adds its Secret to the facts": {
			change: files{"shop/web.yaml": usingSecret("other"), "facts.yaml": edit(clusterFacts, "db: [password]", "other: []")},
			want:   []string{"edited-facts", "it needs Secret other", "file shop/web.yaml [shop] checked=false", "outcome=incomplete"},
		},
		"the change drops the facts": {
			change: files{"shop/widget.yaml": sizedWidget("large"), ".gitopsim.yaml": ""},
			want:   []string{"edited-facts", "must be of type integer", "outcome=incomplete"},
		},
		"the change only refreshes the facts": {
			change: files{"facts.yaml": edit(clusterFacts, "db: [password]", "other: []")},
			want:   []string{"also rehearsed with those of the base", "outcome=pass"},
		},
	})
}

func TestTheClustersPoliciesApply(t *testing.T) {
	const policies = `  ConstraintTemplate.templates.gatekeeper.sh:
  - apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: fewreplicas}
    spec:
      crd: {spec: {names: {kind: FewReplicas}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        rego: |
          package fewreplicas
          violation[{"msg": "too many replicas"}] { input.review.object.spec.replicas > 5 }
  FewReplicas.constraints.gatekeeper.sh:
  - {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: FewReplicas, metadata: {name: all}, spec: {match: {kinds: [{apiGroups: [apps], kinds: [Deployment]}]}}}
  ClusterPolicy.kyverno.io:
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: no-latest}
    spec:
      rules:
      - {name: tag, match: {any: [{resources: {kinds: [Pod]}}]}, validate: {failureAction: Enforce, message: pin the image, pattern: {spec: {containers: [{image: "!*:latest"}]}}}}
  - apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: reads-values}
    spec:
      rules:
      - {name: r, match: {any: [{resources: {kinds: [Pod]}}]}, context: [{name: c, configMap: {name: settings, namespace: shop}}], validate: {failureAction: Enforce, deny: {}}}
  ValidatingAdmissionPolicy.admissionregistration.k8s.io:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-secrets}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}
      validations: [{expression: "false"}]
  ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io:
  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: no-secrets}, spec: {policyName: no-secrets, validationActions: [Deny]}}
`
	const apis = `apis:
  admissionregistration.k8s.io/v1: {clusterScoped: [ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding]}
  templates.gatekeeper.sh/v1: {clusterScoped: [ConstraintTemplate]}
  constraints.gatekeeper.sh/v1beta1: {clusterScoped: [FewReplicas]}
  kyverno.io/v1: {clusterScoped: [ClusterPolicy]}
`
	runKnowledgeCases(t, files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": edit(clusterFacts, "apis:\n", apis) + policies}, map[string]knowledgeCase{
		"Gatekeeper": {change: files{"shop/web.yaml": edit(deployment("", ""), "replicas: 2", "replicas: 6")}, want: []string{"too many replicas", "outcome=fail"}},
		"Kyverno":    {change: files{"shop/web.yaml": edit(deployment("", ""), "web:1", "web:latest")}, want: []string{"pin the image", "outcome=fail"}},
		"what exists is not admitted again": {
			change: files{"shop/web.yaml": usingSecret("db")},
			want:   []string{"reads-values: this policy of the cluster is not evaluated: it reads a ConfigMap", "!left out", "outcome=pass"},
		},
	})
}

func TestEachEnvironmentHasItsOwnFacts(t *testing.T) {
	r := newRepository(t, remote)
	r.commit(files{
		"dev/shop.yaml": application("shop", automated), "prod/shop.yaml": application("shop", automated), "shop/web.yaml": usingSecret("db"),
		"facts/a.yaml": clusterFacts, "facts/b.yaml": edit(clusterFacts, "db: [password]", ""), ".gitopsim.yaml": "facts: {dev: facts/a.yaml, prod: facts/b.yaml}",
	})
	expect(t, r.check(check.Options{}), "shop in dev: converges", "shop in prod: degraded")
	expect(t, r.check(check.Options{Roots: []string{"prod"}}), "shop: degraded")
	r.write(files{".gitopsim.yaml": "facts: {dev: facts/a.yaml, production: facts/b.yaml}"})
	if _, err := r.try(check.Options{}); err == nil || !strings.Contains(err.Error(), `nothing is called "production", and there are no facts for prod`) {
		t.Errorf("a misspelt environment gives %v", err)
	}
}

func TestAChangeCannotEditTheFactsThatAFlagNames(t *testing.T) {
	r := newRepository(t, remote)
	r.commit(files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", ""), "facts.yaml": clusterFacts})
	r.write(files{"shop/web.yaml": usingSecret("other"), "facts.yaml": edit(clusterFacts, "db: [password]", "other: []")})
	expect(t, r.check(check.Options{Base: "main", Facts: filepath.Join(r.dir, "facts.yaml")}), "edited-facts", "outcome=incomplete")
	// A file that the CI job has just written is no part of the change.
	must(t, os.Rename(filepath.Join(r.dir, "facts.yaml"), filepath.Join(r.dir, "fresh.yaml")))
	expect(t, r.check(check.Options{Base: "main", Facts: filepath.Join(r.dir, "fresh.yaml")}), "outcome=pass", "!also rehearsed")
}

func TestGuardedTemplates(t *testing.T) {
	const monitor = `{{ if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: web}, spec: {jobLabel: a}}
{{ end }}`
	const partly = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: one{{ if .Capabilities.APIVersions.Has "route.openshift.io/v1" }}, b: two{{ end }}}}`
	const insists = `{{ if not (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") }}{{ fail "install the operator" }}{{ end }}`
	broken := files{"shop/templates/monitor.yaml": edit(monitor, "name: web", "name: Not_A_Name")}
	chart := files{"shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "shop/templates/web.yaml": deployment("", ""), "shop/templates/monitor.yaml": monitor, "shop/templates/partly.yaml": partly, "shop/web.yaml": ""}
	runKnowledgeCases(t, chart, map[string]knowledgeCase{
		"an edit of the skipped template": {change: broken, want: []string{"guarded-template new=true shop/templates/monitor.yaml", "outcome=incomplete"}},
		"an edit beside it": {
			change: files{"shop/templates/web.yaml": deployment("args: [a]", ""), "shop/templates/partly.yaml": edit(partly, "one", "three")},
			want:   []string{"the cluster does not serve monitoring.coreos.com/v1 or route.openshift.io/v1", "outcome=pass"},
		},
		"an edit of a skipped field":  {change: files{"shop/templates/partly.yaml": edit(partly, "two", "three")}, want: []string{"the edit of ConfigMap c is not judged", "outcome=incomplete"}},
		"a skipped template fails":    {change: files{"shop/templates/monitor.yaml": edit(monitor, "{jobLabel: a}", `{{ fail "oops" }} `)}, want: []string{"it cannot be rendered if", "outcome=incomplete"}},
		"a chart insists on an API":   {change: files{"shop/templates/insists.yaml": insists}, want: []string{"it renders only if the cluster serves", "outcome=incomplete"}},
		"an empty cluster lacks it":   {change: broken, options: check.Options{EmptyCluster: true}, want: []string{"!.Capabilities", "outcome=pass"}},
		"the configuration has it":    {base: files{".gitopsim.yaml": "assume: {crds: [monitoring.coreos.com/v1/ServiceMonitor]}"}, change: broken, want: []string{"shop: refused"}},
		"the facts have it":           {base: files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": clusterFacts}, change: broken, want: []string{"shop: refused"}},
		"the facts lack it":           {base: files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": edit(clusterFacts, "monitoring.coreos", "other")}, change: broken, want: []string{"!.Capabilities", "outcome=pass"}},
		"charts see the kube version": {change: files{"shop/templates/v.yaml": `{{ fail .Capabilities.KubeVersion.Version }}`}, options: check.Options{KubeVersion: "1.30"}, want: []string{": v1.30.0"}},
	})
}

func TestSchemaCatalogues(t *testing.T) {
	const file = "schemas/example.com/widget_v1.json"
	wrong := files{"shop/widget.yaml": sizedWidget("large")}
	runKnowledgeCases(t, files{".gitopsim.yaml": "schemas: [schemas]", file: widgetSchema, "shop/widget.yaml": sizedWidget("1")}, map[string]knowledgeCase{
		"a valid edit":      {change: files{"shop/widget.yaml": sizedWidget("2")}, want: []string{"its schema is " + file, "outcome=pass"}},
		"a misspelt field":  {change: files{"shop/widget.yaml": sizedWidget("1, sise: 2")}, want: []string{"spec.sise"}},
		"an assumed CRD":    {base: files{".gitopsim.yaml": "{schemas: [schemas], assume: {crds: [example.com/v1/Widget]}}"}, change: wrong, want: []string{"shop: refused"}},
		"a kind it lacks":   {change: files{"shop/gadget.yaml": edit(sizedWidget("large"), "Widget", "Gadget")}, want: []string{"its schema is not known", "outcome=pass"}},
		"a damaged schema":  {base: files{file: "{\n,"}, change: wrong, want: []string{file + ": line 2 is not valid JSON", "outcome=incomplete"}},
		"an untouched kind": {base: files{file: "{\n,"}, change: files{"shop/web.yaml": deployment("args: [a]", "")}, want: []string{"outcome=pass"}},
		"the change loosens the schema": {
			change: files{"shop/widget.yaml": sizedWidget("large"), file: edit(widgetSchema, "integer", "string")},
			want:   []string{"edited-facts", "outcome=incomplete"},
		},
	})
}

func TestACatalogueAtAURL(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path != "/main/example.com/widget_v1.json" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write([]byte(widgetSchema))
	}))
	defer server.Close()
	config := "schemas: ['" + server.URL + "/first', '" + server.URL + "/main/{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json']"
	r := newRepository(t, remote)
	r.commit(files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": deployment("", "")})
	r.write(files{".gitopsim.yaml": config, "shop/widget.yaml": sizedWidget("large")})
	options := check.Options{Base: "main", CacheDir: t.TempDir()}
	if expect(t, r.check(options), "the host 127.0.0.1 is not allowed", "outcome=incomplete"); requests.Load() > 0 {
		t.Error("a host that only the change names was contacted")
	}

	r.commit(files{"shop/widget.yaml": ""})
	r.write(files{"shop/widget.yaml": sizedWidget("large")})
	options.Offline = true
	expect(t, r.check(options), "is not in the download cache", "outcome=incomplete")
	options.Offline = false
	expect(t, r.check(options), "shop: refused")
	options.Offline = true
	if expect(t, r.check(options), "shop: refused"); requests.Load() != 2 {
		t.Errorf("there were %d requests, want one for each location", requests.Load())
	}
}

func TestFactsUnderFlux(t *testing.T) {
	const monitor = `{{ if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: Not_A_Name}}
{{ end }}`
	known := files{".gitopsim.yaml": "facts: facts.yaml", "facts.yaml": edit(clusterFacts, "Secret: {", "Secret: {flux-system: {flux-system: [identity, known_hosts]}, ")}
	addMonitor := files{"charts/api/templates/monitor.yaml": monitor, "charts/api/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.1}"}
	runFlux(t, map[string]changeCase{
		"a Secret that the cluster has": {base: known, change: files{"shop/web.yaml": serving("envFrom: [{secretRef: {name: db}}]")}, want: []string{"shop: converges", "outcome=pass"}},
		"a Secret that it lacks":        {base: known, change: files{"shop/web.yaml": serving("envFrom: [{secretRef: {name: other}}]")}, want: []string{"the cluster's facts do not have it", "outcome=fail"}},
		"a value of the wrong type":     {base: known, change: files{"shop/widget.yaml": sizedWidget("large")}, want: []string{"shop: refused", "spec.size", "outcome=fail"}},
		"a kind that it lacks":          {base: known, change: files{"shop/gadget.yaml": edit(sizedWidget("1"), "Widget", "Gadget")}, want: []string{"have no kind Gadget", "outcome=fail"}},
		"a guarded template":            {base: withRelease(), change: addMonitor, want: []string{"guarded-template", "outcome=incomplete"}},
		"a guard that the facts decide": {base: merged(withRelease(), known), change: addMonitor, want: []string{"!guarded-template", "api: refused", "Not_A_Name"}},
	})
}
