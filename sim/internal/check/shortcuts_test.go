package check_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// One cache serves a series of edits, each to another kind of input of a render.
func TestCachedRendersChangeNoReport(t *testing.T) {
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: {{ .Values.colour }}, text: {{ .Files.Get `text` | quote }}}}"
	r, cache := newRepository(t, remote), t.TempDir()
	r.commit(files{
		"apps.yaml":       application("shop", automated) + "---\n" + application("cart", automated),
		"shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "shop/values.yaml": "colour: red", "shop/text": "old", "shop/templates/a.yaml": template,
		"cart/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": "resources: [web.yaml]", "base/web.yaml": deployment("", ""),
	})
	run := func() *report.Report { return r.check(check.Options{Base: "HEAD", CacheDir: cache, Offline: true}) }
	entries := func() int {
		all, err := os.ReadDir(filepath.Join(cache, "renders"))
		must(t, err)
		return len(all)
	}
	for _, step := range []struct {
		edit files
		want string
	}{
		{files{"shop/values.yaml": "colour: blue"}, "+  colour: blue"},
		{files{"shop/text": "new"}, "+  text: new"},
		{files{"base/web.yaml": edit(deployment("", ""), "web:1", "web:2")}, "restarts Deployment cart/web"},
		{files{"shop/templates/b.yaml": "{{ fail `broken` }}"}, "shop: invalid"},
		{files{"shop/templates/b.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {id: {{ uuidv4 }}}}"}, "comes out differently at each render"},
	} {
		r.write(step.edit)
		first := run()
		expect(t, first, step.want)
		written := entries()
		second := run()
		if entries() != written {
			t.Errorf("%s: the second run rendered again", step.want)
		}
		restore := shortcuts.Disable()
		plain := run()
		restore()
		if diff := cmp.Diff([]*report.Report{plain, plain}, []*report.Report{first, second}); diff != "" {
			t.Errorf("%s:\n%s", step.want, diff)
		}
	}
}
