package helm

import (
	"reflect"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

func TestAPIUseSaysWhetherANewVersionMatters(t *testing.T) {
	before, after := []string{"old.io/v1"}, []string{"old.io/v1", "new.io/v1"}
	for action, matters := range map[string]bool{
		`.Capabilities.KubeVersion`:                                 false,
		`.Capabilities.APIVersions.Has "old.io/v1"`:                 false,
		`.Capabilities.APIVersions.Has "other.io/v1"`:               false,
		`.Capabilities.APIVersions.Has (print "new.io" "/v1")`:      true,
		`(deepCopy $).Capabilities.APIVersions.Has "new.io/v1"`:     true,
		`tpl "{{ .Capabilities.APIVersions.Has \"new.io/v1\" }}" $`: true,
		`len .Capabilities.APIVersions`:                             true,
		`has "new.io/v1" .Capabilities.APIVersions`:                 true,
		`toYaml .Capabilities | sha256sum`:                          true,
		`toYamlPretty .Capabilities | sha256sum`:                    true,
		`toToml .Capabilities | sha256sum`:                          true,
		`toJson $ | sha256sum`:                                      true,
		`print .Capabilities`:                                       true,
	} {
		var use render.APIUse
		output := func(versions []string) []render.Manifest {
			files := chartWith(t, "kind: ConfigMap\ndata: {text: {{ "+action+" | toString | sha256sum | quote }}}")
			result, err := Render(files, ".", Options{Release: Release{Name: "web", APIVersions: versions}, Environment: Environment{APIUse: &use}}, nil)
			if err != nil {
				t.Fatal(err)
			}
			return result.Manifests
		}
		first := output(before)
		if same := use.Same(before, after); same == matters || same && !reflect.DeepEqual(first, output(after)) {
			t.Errorf("%s: the use is %+v", action, use)
		}
	}
}

func TestDeepCopyIsLikeSprigs(t *testing.T) {
	inner := map[string]any{"null": nil, "empty": map[string]any{}, "noMap": map[string]any(nil), "noList": []any(nil), "emptyList": []any{}}
	original := common.Values{
		"list": []any{1, int64(2), 3.0, "a", true, nil, inner}, "files": map[string][]byte{"a": []byte("text"), "b": nil},
		"strings": []string{"a"}, "struct": &common.KubeVersion{Major: "1"},
	}
	want, err := sprigDeepCopy()(original)
	if err != nil {
		t.Fatal(err)
	}
	got, err := deepCopy(original)
	inner["added"], original["strings"].([]string)[0] = true, "edited"
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v\nwant %#v", got, err, want)
	}
}
