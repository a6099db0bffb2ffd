package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

const (
	service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}\n"
	route   = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: web}\nspec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: web, port: 80}]}]}\n"
	ingress = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: web}\nspec: {ingressClassName: nginx, defaultBackend: {service: {name: web, port: {number: 80}}}}\n"
	class   = "apiVersion: networking.k8s.io/v1\nkind: IngressClass\nmetadata: {name: nginx}\nspec: {controller: example.com/nginx}\n"
	crd     = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\n" +
		"spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}\n"
)

type changeCase struct {
	base, change files
	options      check.Options
	want         []string
}

// runChanges checks each change against a base that has the app shop, with a Deployment and its Service.
func runChanges(t *testing.T, cases map[string]changeCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := files{"apps/shop.yaml": application("shop", automated), "shop/web.yaml": serving(""), "shop/service.yaml": service}
			rehearse(t, merged(base, c.base), c.change, c.options, c.want...)
		})
	}
}

func serving(container string) string {
	return deployment("ports: [{name: http, containerPort: 8080}], "+container, "")
}

func TestDroppedPorts(t *testing.T) {
	ports := func(more string) string {
		return edit(service, "{port: 80, targetPort: http}", "{name: tcp, port: 80, targetPort: http}"+more)
	}
	const udp = ", {name: udp, port: 80, protocol: UDP, targetPort: http}"
	runChanges(t, map[string]changeCase{
		"a second protocol on one number": {
			base: files{"shop/service.yaml": ports("")}, change: files{"shop/service.yaml": ports(udp)},
			want: []string{"shop: converges", "Service web ends without the port 80/TCP", "outcome=fail"},
		},
		"the remedy works": {
			base:   files{"shop/service.yaml": ports("")},
			change: files{"shop/service.yaml": edit(ports(udp), "{name: web}", "{name: web, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}")},
			want:   []string{"!dropped-port", "outcome=pass"},
		},
		"an edit of a Service that has both": {
			base: files{"shop/service.yaml": ports(udp)}, change: files{"shop/service.yaml": edit(ports(udp), "{name: web}", "{name: web, labels: {tier: edge}}")},
			want: []string{"!dropped-port", "outcome=pass"},
		},
		"a new number": {
			base: files{"shop/service.yaml": ports("")}, change: files{"shop/service.yaml": ports(edit(udp, "80", "81"))},
			want: []string{"!dropped-port", "outcome=pass"},
		},
		"both protocols on a new number": {
			base:   files{"shop/service.yaml": ports("")},
			change: files{"shop/service.yaml": ports(", {name: dns, port: 53, targetPort: http}" + edit(udp, "80", "53"))},
			want:   []string{"Service web ends without the port 53/", "outcome=pass"},
		},
		"a new Service is created with both": {
			change: files{"shop/dns.yaml": edit(ports(udp), "{name: web}", "{name: dns}")}, want: []string{"!dropped-port", "outcome=pass"},
		},
	})
}

func TestBrokenReferences(t *testing.T) {
	probed := serving("readinessProbe: {httpGet: {port: 8080}}")
	runChanges(t, map[string]changeCase{
		"a named port is renamed at one end": {
			change: files{"shop/web.yaml": edit(serving(""), "name: http", "name: web")},
			want:   []string{"shop: converges", "broken-reference new=true shop/web.yaml:9: Service web sends traffic to the port http", "outcome=fail"},
		},
		"or at both": {
			change: files{"shop/web.yaml": edit(serving(""), "name: http", "name: web"), "shop/service.yaml": edit(service, "http", "web")},
			want:   []string{"!broken-reference", "outcome=pass"},
		},
		"a workload goes, and its Service stays": {
			change: files{"shop/web.yaml": ""}, want: []string{"Service web selects no pod", "outcome=fail"},
		},
		"a target port by number is only a warning": {
			change: files{"shop/service.yaml": edit(service, "http", "9090")}, want: []string{"sends traffic to the port 9090", "outcome=pass"},
		},
		"a container's port moves away from its probe": {
			base: files{"shop/web.yaml": probed}, change: files{"shop/web.yaml": edit(probed, "containerPort: 8080", "containerPort: 9090")},
			want: []string{"has a readinessProbe on the port 8080", "outcome=fail"},
		},
		"a probe moves to a port that is not declared": {
			base: files{"shop/web.yaml": probed}, change: files{"shop/web.yaml": edit(probed, "{port: 8080}", "{port: 8081}")},
			want: []string{"has a readinessProbe on the port 8081", "outcome=incomplete"},
		},
		"a route loses its Service's port": {
			base: files{"shop/route.yaml": route}, change: files{"shop/service.yaml": edit(service, "port: 80", "port: 8080")},
			want: []string{"shop/service.yaml:4: HTTPRoute web refers to the port 80, which Service web does not have", "outcome=fail"},
		},
		"an Ingress moves from a class in git to none": {
			base: files{"shop/ingress.yaml": ingress, "shop/class.yaml": class}, change: files{"shop/ingress.yaml": edit(ingress, "nginx", "ngnix")},
			want: []string{"refers to IngressClass ngnix, which does not exist", "outcome=fail"},
		},
		"or between two that are outside git": {
			base: files{"shop/ingress.yaml": ingress}, change: files{"shop/ingress.yaml": edit(ingress, "nginx", "traefik")},
			want: []string{"in place of IngressClass nginx, and git has neither", "outcome=incomplete"},
		},
		"a new link may lead outside git": {
			change: files{"shop/route.yaml": route}, want: []string{"something outside git provides Gateway shop/edge", "outcome=pass"},
		},
		"a link that never held is left alone": {
			base: files{"shop/service.yaml": edit(service, "app: web", "app: elsewhere")}, change: files{"shop/web.yaml": edit(serving(""), "web:1", "web:2")},
			want: []string{"!broken-reference", "outcome=pass"},
		},
	})
}

func TestOutagesAndDeletions(t *testing.T) {
	const force = "{name: web, annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}"
	forced := edit(serving(""), "{name: web}", force)
	withCRD := crd + "---\n" + application("shop", automated)
	recreated := edit(forced, "replicas: 2", "replicas: 2\n  strategy: {type: Recreate}")
	runChanges(t, map[string]changeCase{
		"a forced replace": {
			base: files{"shop/web.yaml": forced}, change: files{"shop/web.yaml": edit(forced, "web:1", "web:2")},
			want: []string{"outage new=true", "outages=[Deployment shop/web]", "recreated=[Deployment shop/web]", "outcome=fail"},
		},
		"of a workload that asks for downtime": {
			base: files{"shop/web.yaml": recreated}, change: files{"shop/web.yaml": edit(recreated, "web:1", "web:2")},
			want: []string{"!outage new", "outcome=pass"},
		},
		"a renamed app takes its workloads with it": {
			change: files{"apps/shop.yaml": edit(application("shop", automated), "{name: shop,", "{name: store,")},
			want:   []string{"because Application shop is deleted", "added=[store] removed=[shop]", "outcome=fail"},
		},
		"a CRD that has objects": {
			base: files{"apps/shop.yaml": withCRD, "shop/w.yaml": widget}, change: files{"apps/shop.yaml": application("shop", automated)},
			want: []string{"CustomResourceDefinition widgets.example.com will be deleted", "outcome=fail"},
		},
		"a CRD that has none": {
			base: files{"apps/shop.yaml": withCRD}, change: files{"apps/shop.yaml": application("shop", automated)},
			want: []string{"deleted=[CustomResourceDefinition widgets.example.com]", "outcome=pass"},
		},
		"a CRD that leaves an app is never pruned": {
			base: files{"shop/crd.yaml": crd, "shop/w.yaml": widget}, change: files{"shop/crd.yaml": ""}, want: []string{"deleted=[]", "outcome=pass"},
		},
		"a change cannot unprotect what it deletes": {
			base: files{"shop/w.yaml": widget, ".gitopsim.yaml": "protect: [example.com/Widget]"}, change: files{"shop/w.yaml": "", ".gitopsim.yaml": ""},
			want: []string{"Widget shop/w will be deleted", "outcome=fail"},
		},
		"a prune that waits behind an older stall": {
			base:   files{"shop/unused.yaml": unmountedClaim, "shop/data.yaml": claim},
			change: files{"shop/data.yaml": ""}, want: []string{"as soon as the sync gets that far", "outcome=fail"},
		},
	})
}

func TestEveryEditIsAccountedFor(t *testing.T) {
	const hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}\n" +
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate}]}}}\n"
	chart := files{
		"apps/db.yaml":  edit(application("db", automated), "path: db", "path: db, helm: {valueFiles: [prod.yaml]}"),
		"db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "db/values.yaml": "size: 1\n", "db/prod.yaml": "# Production\nsize: 2\n", "db/dev.yaml": "size: 1\n",
		"db/templates/db.yaml": edit(deployment("", ""), "replicas: 2", "replicas: {{ .Values.size }}"),
	}
	runChanges(t, map[string]changeCase{
		"an edit of a hook alone gets a dry run": {
			base: files{"shop/hook.yaml": hook}, change: files{"shop/hook.yaml": edit(hook, "Never", "Always")},
			want: []string{"shop: refused", "the answer to a dry run", "file shop/hook.yaml [shop] checked=true", "outcome=fail"},
		},
		"an edit of an app that was already broken is not judged": {
			base: files{"shop/kustomization.yaml": "resources: [web.yaml, gone.yaml]"}, change: files{"shop/web.yaml": edit(serving(""), "web:1", "web:2")},
			want: []string{"not-judged", "file shop/web.yaml [shop] checked=false", "outcome=incomplete"},
		},
		"nor is an edit of the first of two objects of one name": {
			base: files{"shop/z.yaml": serving("")}, change: files{"shop/web.yaml": edit(serving(""), "replicas: 2", "replicas: -1")},
			want: []string{"the app has it twice", "outcome=incomplete"},
		},
		"an edit that renders the same is judged": {
			change: files{"shop/web.yaml": "# The shop.\n" + serving("")}, want: []string{"file shop/web.yaml [shop] checked=true", "changed=[]", "outcome=pass"},
		},
		"a value is blamed on its own line": {
			base: chart, change: files{"db/prod.yaml": "# Production\nsize: -2\n"}, want: []string{"apply new=true db/prod.yaml:2", "outcome=fail"},
		},
		"a values file that no app names is not read": {
			base: chart, change: files{"db/dev.yaml": "size: -2\n"}, want: []string{"file db/dev.yaml [] checked=false", "outcome=pass"},
		},
		"a new Secret is assumed, with a warning": {
			change: files{"shop/web.yaml": serving(password)}, want: []string{"new-assumption new=true", "Secret shop/db exists", "outcome=pass"},
		},
		"unless its name is one letter from a known one": {
			base: files{"shop/db.yaml": edit(secret, "name: db", "name: dbb")}, change: files{"shop/web.yaml": serving(password)},
			want: []string{"one letter from dbb", "outcome=incomplete"},
		},
		"a guessed claim gives way to the real one": {
			base: files{"shop/web.yaml": deployment("ports: [{name: http, containerPort: 8080}]", mounts)}, change: files{"shop/data.yaml": claim},
			want: []string{"shop: converges", "outcome=pass"},
		},
		"a copied file that keeps its app's name": {
			change: files{"apps/store.yaml": edit(application("shop", automated), "path: shop", "path: store"), "store/web.yaml": serving("")},
			want:   []string{"same-name", "outcome=incomplete"},
		},
		"a root whose kind is misspelt is not taken for removed": {
			change: files{"apps/shop.yaml": edit(application("shop", automated), "kind: Application", "kind: Applicatoin")},
			want:   []string{"kubectl apply refuses it", "removed=[]", "outcome=fail"},
		},
		"an incomplete check can be allowed": {
			change:  files{"apps/db.yaml": edit(application("db", automated), "path: db", "path: shop, plugin: {name: p}")},
			options: check.Options{AllowIncomplete: true}, want: []string{"outcome=incomplete passed=true"},
		},
	})
}

func TestAnAppTooLargeForItsStatus(t *testing.T) {
	var objects strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&objects, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%d}}\n", strings.Repeat("x", 240), i)
	}
	rehearse(t, files{"apps/shop.yaml": application("shop", automated), "shop/all.yaml": objects.String() + strings.ReplaceAll(objects.String(), "xxx", "yyy")},
		nil, check.Options{}, "too-large", "with 3000 objects", "1.5 MiB", "outcome=fail")
}
