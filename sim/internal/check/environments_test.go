package check_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gitopsim/gitopsim/sim/internal/check"
)

// rootOf returns an Application of some name that deploys a folder of Applications.
func rootOf(name, folder string) string {
	return edit(application(name, automated), "path: "+name, "path: "+folder, "namespace: "+name+"}", "namespace: argocd}")
}

// listSet returns an ApplicationSet that makes one Application of a folder, which its text does not give away.
func listSet(name, app, folder, namespace string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %s, namespace: argocd}
spec:
  generators: [{list: {elements: [{folder: %s}]}}]
  template:
    metadata: {name: %s}
    spec:
      project: default
      source: {repoURL: "%s", path: "{{folder}}"}
      destination: {name: in-cluster, namespace: %s}
      %s
`, name, folder, app, remote, namespace, automated)
}

func TestEnvironments(t *testing.T) {
	web := deployment("", "")
	broken := edit(web, "replicas: 2", "replicas: -1")
	shopIn := func(folder string) string { return edit(application("shop", automated), "path: shop", "path: "+folder) }
	two := files{
		"root-dev.yaml": rootOf("root", "clusters/dev"), "clusters/dev/shop.yaml": shopIn("shop/dev"), "shop/dev/web.yaml": web,
		"root-prod.yaml": rootOf("root", "clusters/prod"), "clusters/prod/shop.yaml": shopIn("shop/prod"), "shop/prod/web.yaml": web,
		"common/blog.yaml": application("blog", automated), "blog/web.yaml": web,
	}
	for name, c := range map[string]changeCase{
		"roots that collide are kept apart, and the others are in each": {
			base: two, change: files{"shop/prod/web.yaml": broken},
			want: []string{"shop in dev: converges", "shop in prod: refused", "blog in dev: converges", "blog in prod: converges", "outcome=fail"},
		},
		"a change adds an environment": {
			base:   files{"dev/shop.yaml": shopIn("shop/dev"), "shop/dev/web.yaml": web},
			change: files{"prod/shop.yaml": shopIn("shop/prod"), "shop/prod/web.yaml": broken},
			want:   []string{"shop in dev: converges", "shop in prod: refused", "removed=[]"},
		},
		"a collision that only the rehearsal shows": {
			base: files{"dev.yaml": listSet("dev", "shop", "shop/dev", "shop"), "prod.yaml": listSet("prod", "shop", "shop/prod", "shop"), "shop/dev/web.yaml": web, "shop/prod/web.yaml": web},
			want: []string{"shop in dev: converges", "shop in prod: converges", "outcome=pass"},
		},
		"a root that only the rehearsal shows to be deployed": {
			base:   files{"set.yaml": listSet("set", "apps", "apps", "argocd"), "apps/shop.yaml": application("shop", automated), "shop/web.yaml": web},
			change: files{"shop/web.yaml": edit(web, "web:1", "web:2")}, want: []string{"roots=[set.yaml]", "shop: converges", "outcome=pass"},
		},
		"an app that its folder's kustomization leaves out": {
			base:   files{"root.yaml": rootOf("root", "apps"), "apps/kustomization.yaml": "resources: [shop.yaml]", "apps/shop.yaml": application("shop", automated), "shop/web.yaml": web},
			change: files{"apps/blog.yaml": application("blog", automated), "blog/web.yaml": web},
			want:   []string{"file apps/blog.yaml [] checked=false", "Application argocd/blog in apps/blog.yaml is not deployed", "added=[]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rehearse(t, c.base, c.change, c.options, c.want...)
		})
	}
}

func TestRepositorySettingsInGitAreUsed(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "entries: {}\napiVersion: v1\n") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // the first case fails its handshake
	server.StartTLS()
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	const reached = "db: invalid" // the index is read, and lacks the chart
	for name, c := range map[string]struct{ settings, want string }{
		"none":          {"# nothing\n", "db: unknown"},
		"insecure":      {"apiVersion: v1\nkind: Secret\nmetadata: {name: charts, labels: {argocd.argoproj.io/secret-type: repository}}\nstringData: {type: helm, insecure: 'true', url: '" + server.URL + "'}\n", reached},
		"a certificate": {fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-tls-certs-cm}\ndata: {127.0.0.1: %q}\n", certificate), reached},
	} {
		t.Run(name, func(t *testing.T) {
			app := edit(application("db", automated), remote, server.URL, "main, path: db", "1.0.0, chart: db")
			rehearse(t, files{"apps/db.yaml": app, "argo/settings.yaml": c.settings}, nil, check.Options{CacheDir: t.TempDir()}, c.want)
		})
	}
}
