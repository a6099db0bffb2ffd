package argocd_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/world"
)

func chartYAML(name string) string { return "apiVersion: v2\nversion: 1.0.0\nname: " + name + "\n" }

func (w testWorld) render(fields string) (rendering reconciler.Rendering) {
	app, err := api.Decode[api.Application](parse(w.t, application(fields)))
	must(w.t, err)
	w.with(func(r *reconciler.Reconciler) { rendering = r.Render(app) })
	return rendering
}

func source(fields string) string { return "source: {repoURL: '" + shopURL + "', " + fields + "}" }

func TestRenderIsRepeatableAndUsesTheDestination(t *testing.T) {
	const spoke = "https://prod.example.com"
	w := newWorld(t, world.Config{})
	w.commit(files{"app/Chart.yaml": chartYAML("shop"),
		"app/templates/a.yaml": configMap(`argo-{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1" }}`) + "data: {a: '{{ now }} {{ randAlphaNum 8 }}'}"})
	const fields = fromApp + "destination: {name: prod}"
	destination := func() (server string) {
		w.with(func(r *reconciler.Reconciler) { server = r.Destination(api.ApplicationDestination{Name: "prod"}) })
		return server
	}
	first := w.render(fields)
	if w.advance(time.Hour); !cmp.Equal(first, w.render(fields), cmpopts.IgnoreFields(first, "UnknownValues")) || first.Manifests[0].GetName() != "argo-true" || destination() != "" {
		t.Errorf("the renders are %+v and %+v, for the destination %q", first, w.render(fields), destination())
	}
	w.apply("{apiVersion: v1, kind: Secret, metadata: {name: prod, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: prod, server: '" + spoke + "'}}")
	if w.render(fields); len(w.Clusters()) != 1 || destination() != spoke {
		t.Errorf("there are %d clusters, and the destination is %q", len(w.Clusters()), destination())
	}
	w.advance(time.Second)
	if name := w.render(fields).Manifests[0].GetName(); name != "argo-false" {
		t.Errorf("for the spoke, the object is %s", name)
	}
}

func TestRenderListsTheFilesThatMatter(t *testing.T) {
	chart := files{
		"app/Chart.yaml": chartYAML("shop"), "app/values.yaml": "", "app/templates/a.yaml": configMap("a"),
		"app/values-dev.yaml": "", "app/values-prod.yaml": "", "app/README.md": "", "app/extra/b.yaml": configMap("b"),
		"app/charts/db/Chart.yaml": chartYAML("db"), "app/charts/db/README.md": "",
	}
	const always, usesFiles = "Chart.yaml charts/db/Chart.yaml templates/a.yaml values.yaml", `# {{ .Files.Get "extra/b.yaml" | len }}`
	for name, c := range map[string]struct {
		more         files
		source, want string
	}{
		"a chart":              {nil, "helm: {valueFiles: [values-prod.yaml]}", always + " values-prod.yaml"},
		"a broken chart":       {files{"app/templates/a.yaml": "{{ fail }}"}, "", always},
		".Files":               {files{"app/templates/a.yaml": usesFiles}, "", always + " README.md extra/b.yaml"},
		".Files of values":     {files{"app/templates/a.yaml": `{{ .Files.Get "values-dev.yaml" }}`}, "", always + " README.md extra/b.yaml values-dev.yaml values-prod.yaml"},
		".Files in a subchart": {files{"app/charts/db/templates/a.yaml": usesFiles}, "", always + " charts/db/README.md charts/db/templates/a.yaml"},
		"a directory":          {files{"app/extra/c.yaml": ""}, "directory: {recurse: true, include: 'extra/*', exclude: '*c.yaml'}", "extra/b.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			w, all := newWorld(t, world.Config{}), maps.Clone(chart)
			maps.Copy(all, c.more)
			w.commit(all)
			got, want := map[string]bool{}, map[string]bool{}
			for _, read := range w.render(source("path: app, " + c.source)).Reads {
				for _, file := range read.Files {
					got[read.URL+" "+file] = true
				}
			}
			for file := range strings.FieldsSeq(c.want) {
				want[shopURL+" app/"+file] = true
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRenderLocatesTemplates(t *testing.T) {
	w := newWorld(t, world.Config{})
	w.setBuildOptions("--enable-helm")
	template := configMap("{{ .Chart.Name }}")
	w.commit(files{
		"app/Chart.yaml":       chartYAML("shop") + "dependencies: [{name: db, version: 1.x, alias: store}, {name: lib, version: 1.x, repository: 'file://../lib'}]",
		"app/templates/a.yaml": template, "app/charts/postgres/Chart.yaml": chartYAML("db"), "app/charts/postgres/templates/a.yaml": template,
		"lib/Chart.yaml": chartYAML("lib"), "lib/values.yaml": "{}", "lib/templates/a.yaml": template,
		"kustomization.yaml": "{helmGlobals: {chartHome: .}, helmCharts: [{name: lib}], namePrefix: prod-}",
	})
	got := map[string]string{}
	for _, path := range []string{"app", "."} {
		for _, m := range w.render(source("path: " + path)).Manifests {
			got[m.GetName()] = m.File
		}
	}
	if diff := cmp.Diff(map[string]string{
		"shop": "app/templates/a.yaml", "store": "app/charts/postgres/templates/a.yaml", "lib": "lib/templates/a.yaml", "prod-lib": "lib/templates/a.yaml",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRenderFindsUnknownValues(t *testing.T) {
	w := newWorld(t, world.Config{})
	w.setBuildOptions("--enable-helm --load-restrictor LoadRestrictionsNone")
	w.commit(files{
		"web/Chart.yaml": chartYAML("web"), "web/values.yaml": "image: {tag: a}", "db/Chart.yaml": chartYAML("db"), "db/values.yaml": "size: 1",
		"prod.yaml":                  "{image: {tga: b}, size: 2, other: 3}",
		"kustomization.yaml":         "{helmGlobals: {chartHome: .}, helmCharts: [{name: db, valuesFile: prod.yaml}, {name: web, valuesInline: {size: 1}}]}",
		"overlay/kustomization.yaml": "resources: [../base]",
		"base/kustomization.yaml":    "{helmGlobals: {chartHome: ..}, helmCharts: [{name: web, valuesInline: {size: 1}}]}",
	})
	chart := func(path, more string) string {
		return "{repoURL: '" + shopURL + "', path: " + path + ", helm: {valueFiles: [$values/prod.yaml], " + more + "}}, "
	}
	const ref = "{repoURL: '" + shopURL + "', ref: values}]"
	inProd := func(key string) reconciler.UnknownValue {
		return reconciler.UnknownValue{URL: shopURL, File: "prod.yaml", Key: key}
	}
	for fields, want := range map[string][]reconciler.UnknownValue{
		"sources: [" + chart("web", "valuesObject: {imge: a}") + ref: {inProd("image.tga"), inProd("other"), inProd("size"), {Key: "imge"}},
		"sources: [" + chart("web", "") + chart("db", "") + ref:      {inProd("image.tga"), inProd("other")},
		source("path: ."):       {inProd("image"), inProd("other"), {URL: shopURL, File: "kustomization.yaml", Key: "size"}},
		source("path: overlay"): {{URL: shopURL, File: "base/kustomization.yaml", Key: "size"}},
	} {
		rendering := w.render(fields)
		if diff := cmp.Diff(want, rendering.UnknownValues()); diff != "" {
			t.Errorf("%s: %+v\n%s", fields, rendering.Error, diff)
		}
	}
}

func TestSourceErrorsAreTyped(t *testing.T) {
	w := newWorld(t, world.Config{})
	w.commit(files{
		"a.yaml": configMap("a"), "helm/kustomization.yaml": "helmCharts: [{name: web}]",
		"plugin/kustomization.yaml": "generators: [g.yaml]", "plugin/g.yaml": "{apiVersion: example.com/v1, kind: Vault, metadata: {name: a}}",
		"resource/kustomization.yaml": "resources: [../a.yaml]", "file/kustomization.yaml": "configMapGenerator: [{name: a, files: [key=../a.yaml]}]",
		"generator/kustomization.yaml": "generators: [../plugin/g.yaml]", "nested/kustomization.yaml": "resources: [../resource]",
		"broken/kustomization.yaml": "resources: [a.yaml]", "broken/a.yaml": "a: b\n c: d", "gone/kustomization.yaml": "resources: [../gone.yaml]",
	})
	restricted := reconciler.SourceError{BuildOption: "--load-restrictor LoadRestrictionsNone"}
	for fields, want := range map[string]reconciler.SourceError{
		source("path: none"):                        {Reason: reconciler.PathNotFound},
		source("path: ., targetRevision: none"):     {Reason: reconciler.RevisionNotFound},
		source("path: ., targetRevision: abcdef12"): {Reason: reconciler.RevisionNotFound},
		source("path: ., plugin: {name: a}"):        {Missing: reconciler.MissingPlugin},
		source("path: helm"):                        {BuildOption: "--enable-helm"},
		source("path: plugin"):                      {BuildOption: "--enable-alpha-plugins --enable-exec"},
		source("path: resource"):                    restricted,
		source("path: file"):                        restricted,
		source("path: generator"):                   restricted,
		source("path: nested"):                      restricted,
		source("path: broken"):                      {},
		source("path: gone"):                        {},
		"source: {repoURL: 'https://git.example.com/other.git', path: .}": {Missing: reconciler.MissingOffline},
	} {
		got := w.render(fields).Error
		if got == nil || got.Missing != want.Missing || got.Reason != want.Reason || got.BuildOption != want.BuildOption {
			t.Errorf("%s: the error is %+v, want %+v", fields, got, want)
		}
	}

	for generator, want := range map[string]reconciler.SourceReason{
		"matrix: {generators: [{list: {elements: [{a: b}]}}, {pullRequest: {github: {owner: acme, repo: shop}}}]}": reconciler.AnswerNeeded,
		"git: {repoURL: '" + shopURL + "', revision: none, directories: [{path: '*'}]}":                            reconciler.RevisionNotFound,
	} {
		set, err := api.Decode[api.ApplicationSet](parse(t,
			"{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: a, namespace: argocd}, spec: {template: {spec: {project: default}}, generators: [{"+generator+"}]}}"))
		must(t, err)
		w.with(func(r *reconciler.Reconciler) { _, err = r.Generate(set) })
		if got := reconciler.SourceErrorOf(err); got == nil || got.Reason != want {
			t.Errorf("%s: the error is %+v, want the reason %s", generator, got, want)
		}
	}
}
