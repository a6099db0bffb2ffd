package argocd_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/repos"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

const shopURL = "https://git.example.com/shop.git"

var shop = apiserver.RefIn(api.ApplicationKind, api.Namespace, "shop")

type files map[string]string

// testWorld is a world whose methods take the world lock and fail the test on an error.
type testWorld struct {
	*world.World
	t *testing.T
}

func newWorld(t *testing.T, config world.Config) testWorld {
	config.Sources.Offline, config.Sources.CacheDir = true, t.TempDir()
	w, err := world.New(world.Origin{}, config)
	must(t, err)
	return testWorld{w, t}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w testWorld) with(work func(*reconciler.Reconciler)) {
	must(w.t, w.Do(func() error { work(w.ArgoCD.Reconciler); return nil }))
}

func (w testWorld) advance(d time.Duration) { must(w.t, w.Advance(w.t.Context(), d)) }

// commit changes files of the repository at shopURL, and sends no webhook.
func (w testWorld) commit(changed files) {
	commit := repos.Commit{URL: shopURL, Files: map[string]*string{}}
	for name, text := range changed {
		commit.Files[name] = &text
	}
	must(w.t, w.Do(func() error { _, err := w.Repos.Commit(commit, w.Loop.Now()); return err }))
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), object))
	return object
}

func (w testWorld) apply(text string) {
	w.t.Helper()
	object := parse(w.t, text)
	must(w.t, w.Do(func() error {
		_, err := kubectl.Apply(w.Home.API.Client("kubectl"), object, kubectl.ApplyOptions{})
		return err
	}))
}

func (w testWorld) setBuildOptions(options string) {
	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {kustomize.buildOptions: '" + options + "'}}")
}

// application is the Application shop, with more fields in its spec.
func application(fields string) string {
	return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd}, spec: {project: default, " + fields + "}}"
}

const (
	fromApp   = "source: {repoURL: '" + shopURL + "', path: app}, "
	toHome    = "destination: {name: in-cluster, namespace: default}, "
	automated = "syncPolicy: {automated: {prune: true, selfHeal: true}}"
)

func (w testWorld) get(ref apiserver.Ref) (object apiserver.Object) {
	w.with(func(*reconciler.Reconciler) { object = w.Home.API.Get(ref) })
	return object
}

func (w testWorld) app() *api.Application {
	app, err := api.Decode[api.Application](w.get(shop))
	must(w.t, err)
	return app
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func configMapRef(name string) apiserver.Ref {
	return apiserver.Ref{Kind: "ConfigMap", Namespace: "default", Name: name}
}
