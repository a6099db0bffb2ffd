package pattern

import (
	"cmp"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
)

func TestMatch(t *testing.T) {
	const matches, skipped = "matches", "skipped"
	for _, c := range []struct{ pattern, object, want string }{
		{`{a: "?*"}`, `{a: x}`, matches},
		{`{a: "?*"}`, `{}`, "/a/"},
		{`{a: {b: "*"}}`, `{a: {}}`, "/a/"},
		{`{a: "!*:latest"}`, `{a: "web:latest"}`, "/a/"},
		{`{a: "!x"}`, `{}`, "/a/"},
		{`{a: "x | y"}`, `{a: "y"}`, matches},
		{`{a: ">1 & <5"}`, `{a: 5}`, "/a/"},
		{`{a: "<=1Gi"}`, `{a: 1024Mi}`, matches},
		{`{a: "<1h"}`, `{a: 59m}`, matches},
		{`{a: "1-10"}`, `{a: 10}`, matches},
		{`{a: "1!-10"}`, `{a: 10}`, "/a/"},
		{`{a: ">0"}`, `{}`, "/a/"},
		{`{a: "<1e999999999"}`, `{a: 1}`, "/a/"},
		{`{a: "false"}`, `{a: false}`, matches},
		{`{a: false}`, `{}`, "/a/"},
		{`{a: 2}`, `{a: "2"}`, matches},
		{`{a: null}`, `{a: 0}`, matches},
		{`{a: ["x*"]}`, `{a: [xa, b]}`, "/a/"},
		{`{a: [{b: 1}]}`, `{a: [{b: 1}, {b: 2}]}`, "/a/1/b/"},

		{`{=(a): {b: 1}}`, `{}`, matches},
		{`{=(a): {b: 1}}`, `{a: {}}`, "/a/b/"},
		{`{X(a): "null"}`, `{a: 1}`, "/a/"},
		{`{(a): 1, b: 1}`, `{a: 2}`, skipped},
		{`{(a): 1, b: 1}`, `{a: 1}`, "/b/"},
		{`{l: [{(a): 1, b: 1}]}`, `{l: [{a: 2}, {a: 1, b: 1}]}`, matches},
		{`{l: [{(a): 1, b: 1}]}`, `{l: [{a: 2}]}`, skipped},
		{`{^(l): [{a: 1}]}`, `{l: [{a: 2}, {a: 1}]}`, matches},
		{`{^(l): [{a: 1}]}`, `{l: [{a: 2}]}`, "/l/"},
		{`{b: 1, l: [{<(a): 1}]}`, `{l: [{a: 2}]}`, skipped},
		{`{b: 1, l: [{<(a): 1}]}`, `{l: [{a: 2}, {a: 1}]}`, "/b/"},

		{`{metadata: {labels: {"x/*": ok}}}`, `{metadata: {labels: {x/b: ok, x/a: bad}}}`, "/metadata/labels/x/a/"},
		{`{metadata: {annotations: {"X(x/*)": "*"}}}`, `{metadata: {annotations: {z: "1"}}}`, matches},
	} {
		var source, object any
		if err := cmp.Or(yaml.Unmarshal([]byte(c.pattern), &source), yaml.Unmarshal([]byte(c.object), &object)); err != nil {
			t.Fatal(err)
		}
		result := Compile(source).Match(object, &budget.Budget{})
		if got := map[Outcome]string{Matched: matches, Skipped: skipped, Mismatched: result.SlashPath()}[result.Outcome]; got != c.want {
			t.Errorf("%s on %s: got %s, want %s", c.pattern, c.object, got, c.want)
		}
	}
}
