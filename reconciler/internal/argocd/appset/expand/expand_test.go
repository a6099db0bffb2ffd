package expand

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/scriptlimit"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

func goExpander(seed uint64, options ...string) *Expander {
	return &Expander{GoTemplate: true, Options: options, Now: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Seed: func() uint64 { return seed }}
}

func TestExpand(t *testing.T) {
	params := Params{"env": "dev", "a.b": "flat", "count": 3.0, "m": map[string]any{"z": 1, "y": 2, "x": 3}}
	strict := goExpander(1, "missingkey=error")
	for _, c := range []struct {
		expander            *Expander
		text, want, wantErr string
	}{
		{expander: &Expander{}, text: "{{env}}-{{ a.b }}", want: "dev-flat"},
		{expander: &Expander{}, text: "{{ unknown }} {{count}} {{}}", want: "{{ unknown }} {{count}} {{}}"},
		{expander: &Expander{}, text: "{{env", want: "{{env"},
		{expander: &Expander{}, text: "{{env}} {{", wantErr: "invalid template: "},
		{text: "{{.env | upper}}-{{.count}}", want: "DEV-3"},
		{text: "{{.unknown}}", want: "<no value>"},
		{expander: strict, text: "{{.unknown}}", wantErr: `failed to execute go template {{.unknown}}: template: base:1:2: executing "base" at <.unknown>: map has no entry for key "unknown"`},
		{expander: goExpander(1, "missingkey"), text: "{{.env}}", wantErr: "unrecognized option: missingkey"},
		{text: "{{env}}", wantErr: `failed to parse template {{env}}: template: base:1: function "env" not defined`},
		{text: `{{expandenv "$HOME"}}`, wantErr: "not defined"},
		{text: `{{getHostByName "localhost"}}`, wantErr: "not defined"},
		{text: `{{genPrivateKey "rsa"}}`, wantErr: "cannot be replayed"},
		{text: `{{normalize "-Feature/My_Branch."}}`, want: "feature-my-branch"},
		{text: `{{slugify "feat/my_pull+request"}}`, want: "feat-my-pull-request"},
		{text: `{{"feat/my_pull+request" | slugify 10}}`, want: "feat-my"},
		{text: `{{"feat/my_pull+request" | slugify 10 false}}`, want: "feat-my-pu"},
		{text: `{{slugify "a" "b"}}`, wantErr: "want [length [true|false]] text"},
		{text: `{{toYaml .m}}`, want: "x: 3\n\"y\": 2\nz: 1"},
		{text: `{{(fromYaml "a: b").a}} {{index (fromYamlArray "[c]") 0}}`, want: "b c"},
		{text: `{{keys .m}} {{values .m}}`, want: "[x y z] [3 2 1]"},
		{text: `{{now | date "2006-01-02 15h"}} {{dateInZone "15h" "" "Local"}}`, want: "2026-01-01 12h 12h"},
		{text: `{{toDate "2006-01-02" "2026-01-01" | ago}} {{toDate "2006" "2023" | durationRound}}`, want: "12h0m0s 3y"},
		{text: `{{range $i := until 3}}{{if $i}},{{end}}{{$i}}{{end}}`, want: "0,1,2"},
	} {
		if c.expander == nil {
			c.expander = goExpander(1)
		}
		got, err := c.expander.Expand(c.text, params)
		if c.wantErr != "" {
			if err == nil || !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("%s: error %v, want %q", c.text, err, c.wantErr)
			}
		} else if err != nil || got != c.want {
			t.Errorf("%s = %q, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestRandomFunctionsUseTheSeed(t *testing.T) {
	for _, call := range []string{"randAlpha 20", "randAlphaNum 20", "randNumeric 20", "randAscii 20", "randBytes 20", "randInt 0 1000000", "uuidv4", `shuffle "abcdefghijkl"`} {
		var got []string
		for _, seed := range []uint64{1, 1, 2} {
			text, err := goExpander(seed).Expand("{{"+call+"}}", nil)
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, text)
		}
		if got[0] != got[1] || got[0] == got[2] {
			t.Errorf("%s with the seeds 1, 1 and 2 gave %q", call, got)
		}
	}
}

func TestLimits(t *testing.T) {
	defer func(limits worker.Limits) { scriptlimit.Limits = limits }(scriptlimit.Limits)
	scriptlimit.Limits.Memory, scriptlimit.Limits.Time = 64<<20, 2*time.Second
	for name, text := range map[string]string{
		"a loop without output":     `{{range 1000000000000}}{{end}}`,
		"a loop in a branch":        `{{if false}}{{else}}{{range 1000000000000}}{{end}}{{end}}`,
		"branching recursion":       `{{define "r"}}{{if lt (len .) 60}}{{template "r" (print . "x")}}{{template "r" (print . "x")}}{{end}}{{end}}{{template "r" ""}}`,
		"a string that doubles":     `{{$s := "x"}}{{range 64}}{{$s = print $s $s}}{{end}}`,
		"a list that doubles":       `{{$l := list 1}}{{range 64}}{{$l = list $l $l}}{{end}}`,
		"a cyclic map":              `{{$d := dict}}{{set $d "self" $d}}`,
		"one huge string":           `{{repeat 100000000000 "x"}}`,
		"one huge list":             `{{until 100000000000}}`,
		"one huge sequence":         `{{seq 1 100000000000}}`,
		"one huge format":           `{{printf (repeat 100000 "%999999[1]d") 1}}`,
		"a huge indentation":        `{{indent 100000000000 "x"}}`,
		"a map that doubles unseen": `{{$top := dict}}{{$d := $top}}{{range 60}}{{$next := dict}}{{$_ := set $d "a" $next}}{{$_ = set $d "b" $next}}{{$d = $next}}{{end}}{{deepCopy $top}}`,
		"a huge replacement":        `{{$s := repeat 1000000 "x"}}{{replace "x" $s $s}}`,
	} {
		if _, err := goExpander(1).Expand(text, nil); !errors.Is(err, ErrLimitExceeded) {
			t.Errorf("%s: error %v, want the limit", name, err)
		}
	}
}

func TestAWorkerGivesTheSameResults(t *testing.T) {
	params := func() Params {
		return Params{"labels": map[string]string{}, "list": []any{nil, 1.0, int64(1), 1}, "maps": []Params{{"a": []string{"b"}}}, "none": []string(nil)}
	}
	here, there, hereParams, thereParams := goExpander(1), goExpander(1), params(), params()
	for _, text := range []string{
		`{{printf "%#v" .}} {{range .list}}{{typeOf .}} {{end}}`, `{{randAlpha 9}}`, `{{randAlpha 9}}`,
		`{{$_ := set . "added" (dict "at" now "n" 1)}}`, `{{printf "%#v" .}}`,
	} {
		want, wantErr := here.execute(parseKey{text: text}, hereParams)
		got, err := there.executeInWorker(parseKey{text: text}, thereParams)
		if err != nil || wantErr != nil || got != want || here.meter.set != there.meter.set {
			t.Errorf("%s gives %q, %v; want %q, %v", text, got, err, want, wantErr)
		}
	}
}

func TestCopyExpandsKeysAndEmbeddedJSON(t *testing.T) {
	template := func(label, values string) *api.ApplicationTemplate {
		return &api.ApplicationTemplate{
			Metadata: api.TemplateMetadata{Labels: map[string]string{label: label}},
			Spec:     api.ApplicationSpec{Sources: []api.ApplicationSource{{Helm: &api.ApplicationSourceHelm{ValuesObject: &runtime.RawExtension{Raw: []byte(values)}}}}},
		}
	}
	const values = `{"gone":null,"list":["{{.env}}",1],"{{.env}}":true}`
	original := template("{{.env}}", values)
	got, err := Copy(goExpander(1), original, Params{"env": "dev"})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(template("dev", `{"dev":true,"list":["dev",1]}`), got); diff != "" {
		t.Errorf("the copy (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(template("{{.env}}", values), original); diff != "" {
		t.Errorf("the original changed:\n%s", diff)
	}
}
