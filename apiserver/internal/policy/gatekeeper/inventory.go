package gatekeeper

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/rego"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// inventory returns a function that builds data.inventory when it is first called. The inventory holds the synced
// kinds, as cluster[APIVERSION][KIND][NAME] and namespace[NAMESPACE][APIVERSION][KIND][NAME].
func (p *policies) inventory(cluster policy.Cluster) func() rego.Value {
	return sync.OnceValue(func() rego.Value {
		root := map[string]any{}
		for _, synced := range p.synced {
			kind := schema.GroupVersionKind(synced)
			if _, served := cluster.Resource(kind); !served || kind.Version == "" {
				continue
			}
			apiVersion := kind.GroupVersion().String()
			for _, object := range cluster.List(kind.GroupKind(), "") {
				if p.config.Excludes("sync", namespaceOf(policy.RefTo(object))) {
					continue
				}
				path := []string{"cluster", apiVersion, kind.Kind}
				if object.GetNamespace() != "" {
					path = []string{"namespace", object.GetNamespace(), apiVersion, kind.Kind}
				}
				mapAt(root, path)[object.GetName()] = regoValueOf(cluster, object, apiVersion)
			}
		}
		return rego.ValueOf(root)
	})
}

// mapAt returns the map at a path of nested maps, and creates what is missing.
func mapAt(root map[string]any, path []string) map[string]any {
	for _, key := range path {
		if root[key] == nil {
			root[key] = map[string]any{}
		}
		root = root[key].(map[string]any)
	}
	return root
}

// namespaceOf returns the namespace by which the Config excludes an object: for a Namespace, its own name.
func namespaceOf(ref policy.Ref) string {
	if ref.GroupKind() == policy.NamespaceKind {
		return ref.Name
	}
	return ref.Namespace
}

// regoValues caches stored objects in OPA's form, for every cluster in the process.
var regoValues = lru.New[servedObject, rego.Value](8192)

type servedObject struct {
	stored     policy.Object
	apiVersion string
}

func regoValueOf(cluster policy.Cluster, object policy.Object, apiVersion string) rego.Value {
	value, _ := regoValues.Fill(servedObject{object, apiVersion}, func() (rego.Value, int, error) {
		content, _ := cluster.Content(object, apiVersion) // callers ask only for a version that is served
		return rego.ValueOf(content), 1, nil
	})
	return value
}
