package policy

import (
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// contentOf returns an API type as decoded JSON. Parts of the result may be shared.
func contentOf(value any) map[string]any {
	if custom, ok := value.(*unstructured.Unstructured); ok {
		return custom.Object
	}
	object, ok := value.(Object)
	if !ok || len(object.GetManagedFields()) == 0 || !shortcuts.Enabled() {
		return convert(value)
	}
	content := convert(catalog.WithoutManagedFields(object))
	var entries []any
	for _, entry := range object.GetManagedFields() {
		entries = append(entries, managedFieldsEntry(entry))
	}
	content["metadata"].(map[string]any)["managedFields"] = entries
	return content
}

// fieldSets caches decoded field sets by their text. Decoding them is a large part of converting an object, and the pods
// of one workload all have the same.
var fieldSets = lru.New[string, any](1 << 20)

func managedFieldsEntry(entry metav1.ManagedFieldsEntry) map[string]any {
	if entry.FieldsV1 == nil {
		return convert(&entry)
	}
	text := entry.FieldsV1.GetRawString()
	fields, _ := fieldSets.Fill(text, func() (any, int, error) { return convert(&entry)["fieldsV1"], len(text), nil })
	entry.FieldsV1 = nil
	content := convert(&entry)
	content["fieldsV1"] = fields
	return content
}

// convert takes a pointer to a struct.
func convert(value any) map[string]any {
	if fast := converterOf(reflect.TypeOf(value)); fast != nil && shortcuts.Enabled() {
		return fast(reflect.ValueOf(value)).(map[string]any)
	}
	return must(runtime.DefaultUnstructuredConverter.ToUnstructured(value))
}

func must[T any](content T, err error) T {
	if err != nil {
		panic(fmt.Errorf("an API type does not convert to JSON: %w", err))
	}
	return content
}
