package helm

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

func chartWith(t *testing.T, template string) filetree.FS {
	t.Helper()
	files, err := filetree.FromFiles(map[string]filetree.Content{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: demo, version: 1.0.0}")},
		"templates/a.yaml": {Data: []byte(template)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestTemplatesSeeTheRevisionAndAction(t *testing.T) {
	files := chartWith(t, "kind: ConfigMap\nmetadata:\n  name: v{{ .Release.Revision }}-{{ .Release.IsInstall }}-{{ .Release.IsUpgrade }}")
	for want, release := range map[string]Release{
		"v1-true-false": {Name: "web", Revision: 1},
		"v3-false-true": {Name: "web", Revision: 3, IsUpgrade: true},
	} {
		result, err := Render(files, ".", Options{Release: release}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Manifests[0].Name(); got != want {
			t.Errorf("name is %s, want %s", got, want)
		}
	}
}

func TestErrorsSurviveSerialisation(t *testing.T) {
	_, err := Render(chartWith(t, "\n{{ fail \"no\" }}"), ".", Options{Release: Release{Name: "web"}}, nil)
	text, marshalErr := json.Marshal(err)
	var decoded render.Error
	if err := errors.Join(marshalErr, json.Unmarshal(text, &decoded)); err != nil {
		t.Fatal(err)
	}
	want := render.Error{Failure: render.TemplateFailed, Message: err.Error(), File: "templates/a.yaml", Line: 2}
	if !reflect.DeepEqual(decoded, want) {
		t.Errorf("error is %#v, want %#v", decoded, want)
	}
}
