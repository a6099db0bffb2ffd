package helm

import (
	"strings"
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

func TestUnknownKeys(t *testing.T) {
	const (
		template = "templates/a.yaml"
		helpers  = "templates/_helpers.tpl"
		defaults = "values.yaml"
		schema   = "values.schema.json"
	)
	type files map[string]string
	withSubchart := func(dependency string, more files) files {
		more["Chart.yaml"] = "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, " + dependency + "}]}"
		more["charts/db/Chart.yaml"], more["charts/db/values.yaml"] = "{apiVersion: v2, name: db, version: 1.0.0}", "auth: {user: a}"
		return more
	}
	for name, c := range map[string]struct {
		chart        files
		values, want string
	}{
		"misspelt":             {files{defaults: "image: {tag: a}", template: "{{ .Values.image.tag }}"}, "image: {tag: b, tga: c}", "image.tga"},
		"outermost":            {files{}, "a: {b: {c: 1}, d: 2}", "a"},
		"misplaced":            {files{defaults: "{replicas: 1, image: {tag: a}}"}, "image: {replicas: 2}", "image.replicas"},
		"text is not a use":    {files{template: "replicas: 1 {{/* .Values.replicas */}}"}, "replicas: 2", "replicas"},
		"only in a template":   {files{template: "{{ $.Values.a.b }} {{ (.Values.c).d }} {{ $root := . }}{{ $root.Values.e }}"}, "{a: {b: 1, x: 1}, c: {d: 1, x: 1}, e: 1}", "a.x c.x"},
		"empty defaults":       {files{defaults: "{a: {}, b: null, c: [], d: ''}"}, "{a: {x: 1}, b: {x: 1}, c: {x: 1}, d: {x: 1}}", ""},
		"handed over whole":    {files{defaults: "{a: {k: 1}, b: {k: 1}, c: {k: 1}, d: {k: 1}, e: {k: 1}}", template: `{{ toYaml .Values.a }}{{ range .Values.b }}{{ end }}{{ with .Values.c }}{{ end }}{{ include "x" (dict "v" .Values.d) }}{{ if $e := .Values.e }}{{ end }}`}, "{a: {x: 1}, b: {x: 1}, c: {x: 1}, d: {x: 1}, e: {x: 1}, f: 1}", "f"},
		"only tested":          {files{template: `{{ if and .Values.a (not .Values.b) (hasKey .Values.c "k") }}{{ else }}{{ .Values.a.k }}{{ end }}`}, "{a: {k: 1, x: 1}, b: 1, c: {k: 1, x: 1}}", "a.x c.x"},
		"index":                {files{template: `{{ index .Values "a-b" "c" }}{{ index .Values.d .Release.Name }}`}, "{a-b: {c: 1, x: 1}, d: {x: 1}, e: 1}", "a-b.x e"},
		"all values":           {files{template: `{{ toYaml .Values }}`}, "a: 1", ""},
		"values by name":       {files{template: `{{ (index . "Values").a }}`}, "a: 1", ""},
		"included helpers":     {files{template: `{{ include "a" . }}`, helpers: `{{ define "a" }}{{ template "b" . }}{{ end }}{{ define "b" }}{{ .Values.b }}{{ end }}{{ define "c" }}{{ .Values.c }}{{ end }}`}, "{b: 1, c: 1}", "c"},
		"computed include":     {files{template: `{{ include (print "a" "b") . }}`, helpers: `{{ define "ab" }}{{ .Values.b }}{{ end }}`}, "{b: 1, c: 1}", "c"},
		"tpl":                  {files{defaults: "{a: '', b: '{{ .Values.d }}'}", "conf/x.ini": "{{ .Values.e }}"}, "{a: '{{ .Values.c }}', c: 1, d: 1, e: 1, f: 1}", "f"},
		"global and tags":      {files{}, "{global: {a: 1}, tags: {b: true}}", ""},
		"anchors":              {files{defaults: "a: {k: 1}"}, "shared: {list: [&x {k: 2}]}\nother: &y 1\na: {<<: *x, z: *y}", "a.z"},
		"schema":               {files{schema: `{"properties": {"a": {"$ref": "#/$defs/a"}, "b": {"type": "object"}, "c": {"additionalProperties": {}}}, "$defs": {"a": {"allOf": [{"properties": {"k": {}}}]}}}`}, "{a: {k: 1, x: 1}, b: {x: 1}, c: {x: 1}, d: 1}", "a.x d"},
		"recursive schema":     {files{schema: `{"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}`}, "a: 1", ""},
		"subchart":             {withSubchart("condition: 'db.enabled, useDB'", files{}), "{useDB: true, db: {enabled: true, auth: {user: b, usr: c}, global: {a: 1}}}", "db.auth.usr"},
		"alias":                {withSubchart("alias: store", files{template: "{{ .Values.store.port }}"}), "{store: {auth: {user: b}, port: 1, x: 1}, db: {auth: {}}}", "db store.x"},
		"a subchart's helper":  {withSubchart("alias: store", files{template: `{{ include "db.a" . }}`, "charts/db/" + helpers: `{{ define "db.a" }}{{ .Values.a }}{{ end }}`}), "{a: 1, b: 1}", "b"},
		"a subchart's context": {withSubchart("", files{template: `{{ include "a" .Subcharts.db }}`}), "db: {x: 1}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			contents := map[string]filetree.Content{"Chart.yaml": {Data: []byte("{apiVersion: v2, name: demo, version: 1.0.0}")}}
			for path, text := range c.chart {
				contents[path] = filetree.Content{Data: []byte(text)}
			}
			tree, err := filetree.FromFiles(contents)
			if err != nil {
				t.Fatal(err)
			}
			loaded, err := Load(tree, ".")
			if err != nil {
				t.Fatal(err)
			}
			var values Values
			if err := values.Merge("values", []byte(c.values)); err != nil {
				t.Fatal(err)
			}
			if got := strings.Join(loaded.KnownValues(values).UnknownKeys([]byte(c.values)), " "); got != c.want {
				t.Errorf("the unknown keys are %q, want %q", got, c.want)
			}
		})
	}
}
