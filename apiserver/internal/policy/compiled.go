package policy

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/lru"
)

// compiled caches compiled policies for every cluster in the process.
var compiled = lru.New[compiledKey, any](4096)

type compiledKey struct {
	program reflect.Type
	source  any // the stored object's address, or a hash of its content
}

// Compiled returns compile(object), from a cache if possible. The object must be a stored custom resource. The
// function sees a copy without status, whose metadata has only the name, namespace, labels and annotations.
//
// The result is shared by clusters on other goroutines, so it must be safe for concurrent use. The cache tells
// functions apart by the type of their result.
func Compiled[P any](object Object, compile func(*unstructured.Unstructured) P) P {
	byAddress := compiledKey{reflect.TypeFor[P](), object}
	if program, ok := compiled.Get(byAddress); ok {
		return program.(P)
	}
	program := CompiledUnstored(object.(*unstructured.Unstructured), compile)
	compiled.Put(byAddress, program, 1)
	return program
}

// CompiledUnstored is like [Compiled], for an object that is being admitted and may still change.
func CompiledUnstored[P any](object *unstructured.Unstructured, compile func(*unstructured.Unstructured) P) P {
	source := sourceOf(object)
	text, _ := json.Marshal(source.Object) // a decoded object is valid JSON
	program, _ := compiled.Fill(compiledKey{reflect.TypeFor[P](), sha256.Sum256(text)}, func() (any, int, error) {
		return compile(source.DeepCopy()), 1, nil
	})
	return program.(P)
}

// sourceOf returns the part of a policy that its author wrote.
func sourceOf(object *unstructured.Unstructured) *unstructured.Unstructured {
	source := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	delete(source.Object, "status")
	delete(source.Object, "metadata")
	source.SetName(object.GetName())
	source.SetNamespace(object.GetNamespace())
	source.SetLabels(object.GetLabels())
	source.SetAnnotations(object.GetAnnotations())
	return source
}

// DecodeSpec fills a struct from the spec of a custom resource.
func DecodeSpec(object *unstructured.Unstructured, into any) error {
	spec, _ := object.Object["spec"].(map[string]any)
	return runtime.DefaultUnstructuredConverter.FromUnstructured(spec, into)
}
