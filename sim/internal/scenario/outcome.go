package scenario

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/world"
	"github.com/gitopsim/gitopsim/store"
)

// telling lists the fields that a recording expects.
var telling = []struct {
	kind   schema.GroupKind
	fields []string
}{
	{api.ApplicationKind, []string{"status.sync.status", "status.health.status", "status.operationState.phase", "status.operationState.message"}},
	{schema.GroupKind{Group: "apps", Kind: "Deployment"}, []string{"spec.replicas", "status.readyReplicas", "status.updatedReplicas"}},
	{schema.GroupKind{Group: "apps", Kind: "StatefulSet"}, []string{"spec.replicas", "status.readyReplicas", "status.updatedReplicas"}},
	{schema.GroupKind{Group: "batch", Kind: "Job"}, []string{"status.succeeded", "status.failed"}},
}

// outcome returns an expect step for each cluster that holds anything worth expecting.
func outcome(w *world.World, view *store.View) []Step {
	var steps []Step
	for _, c := range w.Clusters() {
		var expect Expect
		reader := c.API.At(view)
		for _, t := range telling {
			for _, live := range reader.List(t.kind, "") {
				if content, err := reader.Unstructured(live, ""); err == nil {
					expect = append(expect, Value{Data: excerpt(content, t.fields)})
				}
			}
		}
		if len(expect) > 0 {
			steps = append(steps, Step{Expect: &expect, Cluster: spokeName(w, c)})
		}
	}
	return steps
}

func spokeName(w *world.World, c *world.Cluster) string {
	if c == w.Home {
		return ""
	}
	return c.Name
}

func excerpt(live *unstructured.Unstructured, fields []string) object {
	ref := apiserver.RefTo(live)
	partial := object{"apiVersion": live.GetAPIVersion(), "kind": ref.Kind, "metadata": object{"namespace": ref.Namespace, "name": ref.Name}}
	for _, field := range fields {
		path := strings.Split(field, ".")
		// A field that is missing is expected as null, provided that its parent is there.
		if parent, _, _ := unstructured.NestedMap(live.Object, path[:len(path)-1]...); parent != nil {
			_ = unstructured.SetNestedField(partial, parent[path[len(path)-1]], path...) // only maps are on the way
		}
	}
	return partial
}
