package source_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/fluxtest"
)

func (c *cluster) generate(spec string) apiserver.Ref {
	ref := c.Apply(fmt.Sprintf(`{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: generator},
  spec: {sources: [{alias: repo, kind: GitRepository, name: shop}], %s}}`, spec))
	c.Advance(time.Second)
	return ref
}

func generated(name string) apiserver.Ref {
	return apiserver.RefIn(controller.ExternalArtifact, fluxtest.Namespace, name)
}

func TestGeneratorCopies(t *testing.T) {
	c := newCluster(t)
	c.shop(files{"apps/a.yaml": "x: {a: 1}", "apps/db/b.yaml": "x: {b: 2}", "apps/db/README.md": "", "web.tgz": string(fetchtest.Archive(t, files{"web/c": ""}))})
	for operations, want := range map[string][]string{
		"{from: '@repo/apps/**', to: '@artifact/out/'}":                     {"out/a.yaml", "out/db/README.md", "out/db/b.yaml"},
		"{from: '@repo/apps/db/', to: '@artifact/', exclude: ['*.md']}":     {"db/b.yaml"},
		"{from: '@repo/apps/**', to: '@artifact/', exclude: ['db/**']}":     {"a.yaml"},
		"{from: '@repo/apps/*.yaml', to: '@artifact/out/'}":                 {"out/apps/a.yaml"},
		"{from: '@repo/apps/a.yaml', to: '@artifact/out/'}":                 {"out/a.yaml"},
		"{from: '@repo/apps/a.yaml', to: '@artifact/out'}":                  {"out"},
		"{from: '@repo/**/*.tgz', to: '@artifact/out/', strategy: Extract}": {"out/web/c"},
	} {
		c.generate("artifacts: [{name: app, copy: [" + operations + "]}]")
		c.expectFiles(generated("app"), want...)
	}
	c.generate("artifacts: [{name: app, copy: [{from: '@repo/apps/a.yaml', to: '@artifact/v'}, {from: '@repo/apps/db/b.yaml', to: '@artifact/v', strategy: Merge}]}]")
	c.expectText(generated("app"), "v", "x:\n  a: 1\n  b: 2\n")
	c.expectReady(c.generate("artifacts: [{name: app, copy: [{from: '@repo/aps/**', to: '@artifact/'}]}]"), "BuildFailed: app build failed: ... no files match pattern 'aps/**'")
	c.expectReady(c.generate("artifacts: [{name: app, copy: [{from: '@repo/apps/**', to: '@artifact/../'}]}]"), "BuildFailed: ...")
}

func TestAGeneratorRevisesOnlyWhatChanged(t *testing.T) {
	c := newCluster(t)
	all := files{"apps/Web/a": "1", "apps/db/a": "1", "apps/old/a": "1"}
	shop, _ := c.shop(all)
	generator := c.generate("pathPattern: '@repo/apps/{app}', artifacts: [{name: '{app}', copy: [{from: '@repo/apps/{app}/**', to: '@artifact/'}]}]")
	c.expectReady(generator, "Succeeded: reconciliation succeeded, generated 3 artifact(s)")
	if got := c.Artifacts.Locate(c.source(generated("web")), "a"); got != (controller.Location{URL: shopURL, Path: "apps/Web/a"}) {
		t.Errorf("a is located at %+v", got)
	}
	before := c.source(generated("db")).Artifact.Revision

	all["apps/Web/a"] = "2"
	delete(all, "apps/old/a")
	c.commit(shopURL, all, "heads/master")
	c.reconcile(shop)
	c.expectText(generated("web"), "a", "2")
	if after := c.source(generated("db")).Artifact.Revision; after != before || c.Home.Get(generated("old")) != nil {
		t.Errorf("db went from %s to %s, and old is %v", before, after, c.Home.Get(generated("old")))
	}
	c.Must(c.Home.Client("test").Delete(generator, metav1.DeleteOptions{}))
	if c.Advance(time.Second); len(c.Home.List(controller.ExternalArtifact, "")) > 0 {
		t.Error("the generator's artifacts outlived it")
	}
}
