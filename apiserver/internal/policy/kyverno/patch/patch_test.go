package patch

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
)

func TestPatches(t *testing.T) {
	const containers = `containers: [{name: a, image: "a:latest"}, {name: b, image: "b:1", tty: true}]`
	for _, c := range []struct{ kind, spec, patch, want string }{
		{"Pod", containers, `{+(hostname): x, +(containers): [{name: c}]}`, "hostname: x, " + containers},
		{"Pod", containers, `{containers: [{(image): "*:latest", tty: true}]}`, `containers: [{name: a, image: "a:latest", tty: true}, {name: b, image: "b:1", tty: true}]`},
		{"Pod", containers, `{containers: [{(name): "*", +(tty): false}]}`, `containers: [{name: a, image: "a:latest", tty: false}, {name: b, image: "b:1", tty: true}]`},
		{"Pod", containers, `{containers: [{<(image): "b:*"}], hostname: x}`, "hostname: x, " + containers},
		{"Pod", containers, `{containers: [{<(image): "c:*"}], hostname: x}`, containers},
		{"Pod", containers, `{(hostPID): true, hostname: x}`, containers},
		{"Pod", containers, `{initContainers: [{(name): "*", tty: true}]}`, containers},
		{"Pod", "containers: [{name: a}]", `{containers: [{name: new}]}`, "containers: [{name: new}, {name: a}]"},
		{"Pod", "containers: [{name: a}, {name: b, env: [{name: A}, {name: B}]}]", `{containers: [{(name): b, env: [{name: B, value: v}]}]}`,
			"containers: [{name: b, env: [{name: B, value: v}, {name: A}]}, {name: a}]"},
		{"Widget", "containers: [{name: a}], size: 1", `{containers: [{name: new}], size: null}`, "containers: [{name: new}]"},
		{"Pod", "a: 1", `[{op: add, path: /spec/b/c/-, value: 2}, {op: remove, path: /spec/none}]`, "a: 1, b: {c: [2]}"},
	} {
		parse := func(text string) (object map[string]any) {
			if err := yaml.Unmarshal([]byte(text), &object); err != nil {
				t.Fatal(err)
			}
			return object
		}
		withSpec := func(spec string) map[string]any {
			return parse("{apiVersion: v1, kind: " + c.kind + ", spec: {" + spec + "}}")
		}
		var got map[string]any
		var err error
		object := withSpec(c.spec)
		if c.patch[0] == '[' {
			got, err = JSON6902(object, c.patch, &budget.Budget{})
		} else {
			got, err = StrategicMerge(object, parse("{spec: "+c.patch+"}"), &budget.Budget{}, nil)
		}
		if diff := cmp.Diff(withSpec(c.want), got) + cmp.Diff(withSpec(c.spec), object); diff != "" || err != nil {
			t.Errorf("%s: error %v, (-want +got):\n%s", c.patch, err, diff)
		}
	}
}
