package kustomization_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/fluxtest"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/kustomization"
)

// The scenarios in sim/testdata test what a pass does. These tests are of what only Go code can see.

type files = map[string]string

type cluster struct {
	*fluxtest.Cluster
	*kustomization.Controller
	app apiserver.Ref
}

// artifact stands in for the source controller.
type artifact struct {
	controller.Artifacts
	tree *filetree.Tree
}

func (a artifact) Files(*controller.Source) (*filetree.Tree, error) {
	return a.tree.WithEmptyLog(), nil
}

// deploy creates a Kustomization of the folder app, and lets its first pass run.
func deploy(t *testing.T, spec string, all files) *cluster {
	contents, objects := map[string]filetree.Content{}, memory.NewStorage()
	for name, text := range all {
		contents[name] = filetree.Content{Data: []byte(text)}
	}
	root, err := filetree.Write(objects, contents)
	c := &cluster{}
	c.Cluster = fluxtest.New(t, func(env *controller.Env) {
		env.Artifacts, c.Controller = artifact{tree: filetree.New(objects, root)}, kustomization.New(env)
	})
	c.Must(err)
	source := c.Cluster.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop}, spec: {interval: 1m, url: 'https://git.example.com/shop'}}")
	status := `{"status": {"artifact": {"revision": "v1", "digest": "sha256:a", "url": "http://source", "path": "a", "lastUpdateTime": "2026-01-01T00:00:00Z"}}}`
	_, err = c.Home.Client("test").Patch(source, apiserver.Patch{Type: types.MergePatchType, Subresource: "status", Data: []byte(status)})
	c.Must(err)
	c.app = c.Cluster.Apply("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, " +
		"spec: {interval: 10m, prune: true, path: app, sourceRef: {kind: GitRepository, name: shop}, " + spec + "}}")
	c.Advance(time.Second)
	return c
}

func configMap(metadata, rest string) string {
	return "# The settings.\napiVersion: v1\nkind: ConfigMap\nmetadata: {" + metadata + "}\n" + rest + "\n"
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const named = "name: a, namespace: default"

func TestFailuresAreTyped(t *testing.T) {
	type summary struct {
		Step                 kustomization.Step
		Object, Absent, File string
		Line                 int
	}
	for cause, test := range map[kustomization.Cause]struct {
		spec, manifest string
		want           summary
	}{
		kustomization.DependencyNotFound: {"dependsOn: [{name: db}]", "", summary{kustomization.CheckDependencies, "db", "", "", 0}},
		kustomization.Invalid:            {"", "a: b\n c: d: e", summary{kustomization.Build, "", "", "app/a.yaml", 2}},
		kustomization.MissingObject:      {"postBuild: {substituteFrom: [{kind: Secret, name: vars}]}", configMap(named, ""), summary{kustomization.Build, "a", "vars", "app/a.yaml", 2}},
		kustomization.UnsetVariable:      {"postBuild: {substitute: {A: a}}", configMap(named, "data: {b: '${B}'}"), summary{kustomization.Build, "a", "", "app/a.yaml", 2}},
		kustomization.Ciphertext:         {"", "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {k: 'ENC[]'}\nsops: {}", summary{kustomization.Apply, "a", "", "app/a.yaml", 1}},
		kustomization.UnknownKind:        {"", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}", summary{kustomization.Apply, "a", "", "app/a.yaml", 1}},
		kustomization.NoNamespace:        {"", configMap("name: a", ""), summary{kustomization.Apply, "a", "", "app/a.yaml", 2}},
		kustomization.NamespaceNotFound:  {"", configMap("name: a, namespace: shop", ""), summary{kustomization.Apply, "a", "shop", "app/a.yaml", 2}},
		kustomization.Refused:            {"", configMap(named, "data: {'a b': c}"), summary{kustomization.Apply, "a", "", "app/a.yaml", 2}},
	} {
		t.Run(string(cause), func(t *testing.T) {
			c := deploy(t, test.spec, files{"app/a.yaml": test.manifest})
			f := c.State(c.app).Failure
			equal(t, f.Cause, cause)
			equal(t, summary{f.Step, f.Object.Name, f.Absent.Name, f.File, f.Line}, test.want)
		})
	}
}

func TestAnOfflineBaseIsAMissingInput(t *testing.T) {
	c := deploy(t, "", files{"app/kustomization.yaml": "resources: ['https://git.example.com/base.git']"})
	failure := c.State(c.app).Failure
	equal(t, []any{failure.Cause, failure.Missing}, []any{kustomization.MissingInput, fetch.Offline})
}

func TestDesiredChangesNothingAndSaysWhatItRead(t *testing.T) {
	c := deploy(t, "suspend: true, postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}", files{
		"app/a.yaml": configMap(named, "data: {b: 'x${B}', a: 'x${A}'}\ncolour: red"), "app/notes.txt": "", "other/a.yaml": "",
	})
	before := c.Store.Revision()
	desired := c.Desired(c.app)
	equal(t, desired.UnsetVariables, []string{"A", "B"})
	equal(t, desired.Reads, filetree.Paths{
		Files: []string{"app/a.yaml"}, Dirs: []string{"app"}, Missing: []string{"app/Kustomization", "app/kustomization.yaml", "app/kustomization.yml"},
	})
	equal(t, c.Store.Revision(), before)

	c.Cluster.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: {A: a, B: b}}")
	object := c.Desired(c.app).Objects[0]
	equal(t, []any{object.File, object.Line, object.Object["colour"], object.Sent.Object["colour"]}, []any{"app/a.yaml", 2, "red", nil})
	equal(t, object.Sent.Object["data"], map[string]any{"a": "xa", "b": "xb"})
	results, err := c.DryRun(c.app, func(apiserver.Ref) bool { return true })
	c.Must(err)
	equal(t, results, []kustomization.DryRunResult{{Ref: apiserver.RefTo(object)}})
	equal(t, c.Home.Get(apiserver.RefTo(object)), nil)
}

func TestAWaitSurvivesAReloadAndCanBeSkipped(t *testing.T) {
	c := deploy(t, "healthChecks: [{kind: Deployment, name: web, namespace: default}]", files{"app/a.yaml": configMap(named, "")})
	equal(t, c.State(c.app).Waiting.Objects[0].Status, health.NotFound)
	c.SkipWait = func(_, awaited apiserver.Ref) bool { return awaited.Name == "web" }
	c.Reload()
	c.Advance(5 * time.Second)
	equal(t, c.State(c.app), kustomization.State{})
	equal(t, c.HasEvent("Progressing: Health check passed in 5s"), true)
}

func TestASubstitutionThatExplodesFailsAlone(t *testing.T) {
	nested := strings.Repeat("${A//x/", 6) + "x" + strings.Repeat("}", 6)
	c := deploy(t, "postBuild: {substitute: {A: "+strings.Repeat("x", 2000)+"}}", files{"app/a.yaml": configMap(named, "data: {a: '"+nested+"'}")})
	if failure := c.State(c.app).Failure; failure == nil || !strings.HasPrefix(failure.Message, "rendering ") {
		t.Errorf("got %+v", failure)
	}
}
