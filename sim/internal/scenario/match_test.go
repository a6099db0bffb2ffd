package scenario

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func value(t *testing.T, text string) any {
	t.Helper()
	var v yamlValue
	if err := yaml.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v.Data
}

func TestMatches(t *testing.T) {
	for _, test := range []struct {
		want, got string
		matches   bool
	}{
		{`{a: 1}`, `{a: 1, b: 2}`, true},
		{`{a: 1}`, `{b: 1}`, false},
		{`{a: {}}`, `{}`, false},
		{`{a: null}`, `{}`, true},
		{`{a: null}`, `{a: []}`, true},
		{`{a: null}`, `{a: ""}`, false},
		{`{a: null}`, `{a: 0}`, false},
		{`[1, 2]`, `[2, 1]`, true},
		{`[1]`, `[1, 2]`, false},
		{`[1, 1]`, `[1, 2]`, false},
		{`[{}, {a: 1}]`, `[{a: 1}, {a: 2}]`, true},
		{`a...c`, `"a\nb c"`, true},
		{`ab...bc`, `abc`, false},
		{`a.c`, `abc`, false},
		{`'>=2'`, `2`, true},
		{`'>=2'`, `1`, false},
		{`'>=2'`, `'>=2'`, true},
		{`'<3'`, `2`, true},
		{`'<3'`, `3`, false},
		{`{ready: '<3'}`, `{}`, true},
		{`1`, `1.0`, true},
		{`1`, `true`, false},
		{`'1'`, `1`, true},
		{`'1.10'`, `'1.1'`, false},
		{`'>1'`, `1`, false},
		{`'> 1.5'`, `2`, true},
		{`'<=-1'`, `-1`, true},
		{`'==2'`, `2`, true},
		{`'!=2'`, `2`, false},
		{`'>=0.1'`, `100m`, true},
		{`'>1Gi'`, `1024Mi`, false},
		{`'>1'`, `many`, false},
		{`'>1e999999999'`, `1`, false},
		{`'!=Healthy'`, `Degraded`, true},
		{`'!=Heal...'`, `Healthy`, false},
		{`{a: '!=false'}`, `{}`, false},
		{`{a: 0, b: false, c: []}`, `{}`, true},
		{`{a: '0'}`, `{}`, false},
		{`{a: {b: 0}}`, `{}`, false},
		{`{runAsUser: 0}`, `{}`, false},
		{`{contains: [1]}`, `[2, 1]`, true},
		{`{contains: 1}`, `[2, 1]`, true},
		{`{contains: [1, 1]}`, `[2, 1]`, false},
		{`{a: {contains: [1]}}`, `{}`, false},
		{`{contains: [1]}`, `{contains: [1]}`, true},
		{`true`, `{}`, false},
		{`{80: 2026-01-01}`, `{"80": "2026-01-01"}`, true},
	} {
		if got := matches(value(t, test.want), value(t, test.got)); got != test.matches {
			t.Errorf("%s against %s: got %t", test.want, test.got, got)
		}
	}
}

func TestProjectKeepsOnlyTheMismatches(t *testing.T) {
	want := `{message: 'a...', rows: [{name: x, ok: true}, {name: y, ok: true}]}`
	got := `{message: abc, other: 1, rows: [{name: y, ok: false, more: 1}, {name: x, ok: true}]}`
	view := `{message: 'a...', rows: [{name: x, ok: true}, {name: y, ok: false}]}`
	if diff := cmp.Diff(value(t, view), project(value(t, want), value(t, got))); diff != "" {
		t.Error(diff)
	}
}
