package mutation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
)

func parse(t *testing.T, text string) (content map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

// mutator compiles a mutator for pods from text of the form "KIND LOCATION | PARAMETERS".
func mutator(t *testing.T, text string) *Mutator {
	kind, rest, _ := strings.Cut(text, " ")
	location, parameters, _ := strings.Cut(rest, " | ")
	content := parse(t, `{apiVersion: mutations.gatekeeper.sh/v1, metadata: {name: m}, spec: {applyTo: [{groups: [""], versions: [v1], kinds: [Pod]}], parameters: `+parameters+`}}`)
	content["kind"], content["spec"].(map[string]any)["location"] = kind, location
	return Compile(&unstructured.Unstructured{Object: content})
}

func TestApply(t *testing.T) {
	const ifMissing = `pathTests: [{subPath: "c[name: *].x", condition: MustNotExist}]`
	for _, c := range []struct{ mutators, before, after string }{
		{`Assign a.b | {assign: {value: 1}}`, `{}`, `{a: {b: 1}}`},
		{`Assign a.b | {assign: {value: 1}}`, `{a: {b: 1}}`, ``},
		{`Assign a.b | {assign: {value: false}, pathTests: [{subPath: a, condition: MustExist}]}`, `{}`, ``},
		{`Assign a.c[name: *].x | {assign: {value: 1}}`, `{}`, ``},
		{`Assign c[name: *].x | {assign: {value: 1}, ` + ifMissing + `}`, `{c: [{name: a}, {name: b, x: 2}]}`, `{c: [{name: a, x: 1}, {name: b, x: 2}]}`},
		{`Assign c[port: 80].x | {assign: {value: 1}}`, `{c: [{port: 81}]}`, `{c: [{port: 81}, {port: 80, x: 1}]}`},
		{`Assign c[name: "a.b"] | {assign: {value: {name: a.b}}}`, `{c: [{name: a.b, x: 1}]}`, `{c: [{name: a.b}]}`},
		{`AssignMetadata metadata.labels."a/b" | {assign: {value: new}}`, `{metadata: {labels: {a/b: old}}}`, ``},
		{`AssignImage image | {assignTag: ":2"}`, `{image: "localhost:5000/web@sha256:0"}`, `{image: "localhost:5000/web:2"}`},
		{`AssignImage image | {assignDomain: a.example}`, `{image: "team/web:1"}`, `{image: "a.example/team/web:1"}`},
		{`ModifySet args | {values: {fromList: [a, b]}}`, `{args: [b]}`, `{args: [b, a]}`},
		{`ModifySet args | {operation: prune, values: {fromList: [a]}}`, `{args: [a, b, a]}`, `{args: [b]}`},
		{`ModifySet args | {operation: prune, values: {fromList: [a]}}`, `{}`, ``},
		// The first mutator reaches the item only in the second round.
		{"Assign c[name: *].x | {assign: {value: 1}}\nAssign c[name: a].z | {assign: {value: 2}}", `{}`, `{c: [{name: a, x: 1, z: 2}]}`},
	} {
		var mutators []*Mutator
		for _, text := range strings.Split(c.mutators, "\n") {
			if mutators = append(mutators, mutator(t, text)); mutators[len(mutators)-1].Err != nil {
				t.Fatalf("%s: %v", text, mutators[len(mutators)-1].Err)
			}
		}
		before := parse(t, c.before)
		result, _, err := Apply(mutators, before, api.Subject{})
		if diff := cmp.Diff(parse(t, c.after), result.Object); err != nil || diff != "" {
			t.Errorf("%s on %s: %v (-want +got):\n%s", c.mutators, c.before, err, diff)
		}
		if !cmp.Equal(before, parse(t, c.before)) {
			t.Errorf("%s changed its argument", c.mutators)
		}
	}
}

func TestExternalDataIsNotEvaluated(t *testing.T) {
	m := mutator(t, `Assign image | {assign: {externalData: {provider: tags}}}`)
	if result, _, err := Apply([]*Mutator{m}, parse(t, `{image: a}`), api.Subject{}); err != nil || result.Object != nil || len(result.NotEvaluated) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestInvalidMutators(t *testing.T) {
	for text, want := range map[string]string{
		`Assign spec..x | {assign: {value: 1}}`:                      "invalid location format",
		`Assign c[0].x | {assign: {value: 1}}`:                       "invalid location format",
		`Assign x | {}`:                                              "exactly one",
		`Assign c[name: a].name | {assign: {value: b}}`:              "changing the item key",
		`Assign c[name: a] | {assign: {value: {name: b}}}`:           "different key",
		`Assign a | {assign: {value: 1}, pathTests: [{subPath: b}]}`: "not a prefix",
		`AssignMetadata metadata.name | {assign: {value: a}}`:        "invalid location",
		`AssignMetadata metadata.labels.a | {assign: {value: 1}}`:    "must be a string",
		`AssignImage image | {assignTag: latest}`:                    "starting with ':'",
		`AssignImage image | {assignPath: registry.example.com/web}`: "assignDomain must be set",
		`ModifySet c[name: a] | {values: {fromList: [a]}}`:           "list-type fields",
	} {
		if err := mutator(t, text).Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
