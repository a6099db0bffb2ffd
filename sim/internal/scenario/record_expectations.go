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

// recordedFields lists, for each kind, the fields that the expect steps at the end of a recording check.
var recordedFields = []struct {
	kind   schema.GroupKind
	fields []string
}{
	{api.ApplicationKind, []string{"status.sync.status", "status.health.status", "status.operationState.phase", "status.operationState.message"}},
	{schema.GroupKind{Group: "apps", Kind: "Deployment"}, []string{"spec.replicas", "status.readyReplicas", "status.updatedReplicas"}},
	{schema.GroupKind{Group: "apps", Kind: "StatefulSet"}, []string{"spec.replicas", "status.readyReplicas", "status.updatedReplicas"}},
	{schema.GroupKind{Group: "batch", Kind: "Job"}, []string{"status.succeeded", "status.failed"}},
}

// finalExpectations returns an expect step for each cluster that has an object of a kind in recordedFields, or
// one of Flux's apps.
func finalExpectations(w *world.World, view *store.View) []Step {
	var steps []Step
	for _, c := range w.Clusters() {
		var expect expectStep
		reader := c.API.At(view)
		for _, recorded := range recordedFields {
			for _, live := range reader.List(recorded.kind, "") {
				if content, err := reader.Unstructured(live, ""); err == nil {
					expect = append(expect, yamlValue{Data: partialOf(content, recorded.fields)})
				}
			}
		}
		for _, kind := range w.Flux.AppKinds() {
			for _, live := range reader.List(kind, "") {
				expect = append(expect, yamlValue{Data: withReadyCondition(live.(*unstructured.Unstructured))})
			}
		}
		if len(expect) > 0 {
			steps = append(steps, Step{Expect: &expect, Cluster: spokeName(w, c)})
		}
	}
	return steps
}

// spokeName returns the value of a step's cluster field, which is empty for the home cluster.
func spokeName(w *world.World, c *world.Cluster) string {
	if c == w.Home {
		return ""
	}
	return c.Name
}

// partialOf returns a partial object that has a live object's identity and the given fields.
func partialOf(live *unstructured.Unstructured, fields []string) object {
	ref := apiserver.RefTo(live)
	partial := object{"apiVersion": live.GetAPIVersion(), "kind": ref.Kind, "metadata": object{"namespace": ref.Namespace, "name": ref.Name}}
	for _, field := range fields {
		path := strings.Split(field, ".")
		// A missing field is expected to be null, but only if its parent exists.
		if parent, _, _ := unstructured.NestedMap(live.Object, path[:len(path)-1]...); parent != nil {
			_ = unstructured.SetNestedField(partial, parent[path[len(path)-1]], path...) // it cannot fail, because the path crosses only maps
		}
	}
	return partial
}

// withReadyCondition returns a partial object that has a live object's identity, and the status and the reason of
// its Ready condition.
func withReadyCondition(live *unstructured.Unstructured) object {
	partial := partialOf(live, nil)
	conditions, _, _ := unstructured.NestedSlice(live.Object, "status", "conditions")
	for _, item := range conditions {
		if c, _ := item.(object); c["type"] == "Ready" {
			ready := object{"type": c["type"], "status": c["status"], "reason": c["reason"]}
			partial["status"] = object{"conditions": object{containsKey: []any{ready}}}
		}
	}
	return partial
}
