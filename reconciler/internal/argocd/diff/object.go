package diff

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// object is a JSON object. The functions in this file never modify one. They copy the maps and slices on the
// path to an edit, and share the rest.
type object = map[string]any

func asUnstructured(o object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: o}
}

func kindOf(o object) schema.GroupVersionKind { return asUnstructured(o).GroupVersionKind() }

func lookup(o object, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o, path...)
	return value
}

func annotation(o object, key string) string {
	value, _ := lookup(o, "metadata", "annotations", key).(string)
	return value
}

// lastApplied returns the last-applied configuration, or nil if it is missing or cannot be parsed.
func lastApplied(live object) object {
	var original object
	text := annotation(live, corev1.LastAppliedConfigAnnotation)
	if text == "" || kubejson.Unmarshal([]byte(text), &original) != nil || kindOf(original).Kind == "" {
		return nil
	}
	return original
}

func withoutLastApplied(o object) object {
	return without(o, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}

// with returns a copy with a field set. It creates any missing parent objects.
func with(o object, value any, path ...string) object {
	if len(path) > 1 {
		child, _ := o[path[0]].(object)
		value = with(child, value, path[1:]...)
	}
	result := make(object, len(o)+1)
	maps.Copy(result, o)
	result[path[0]] = value
	return result
}

// without returns a copy without a field or list item. A path that does not exist is ignored.
func without(o object, path ...string) object {
	result, _ := remove(o, path)
	return result.(object)
}

func remove(value any, path []string) (result any, removed bool) {
	if len(path) == 0 {
		return value, false
	}
	switch value := value.(type) {
	case object:
		child, found := value[path[0]]
		if found && len(path) == 1 {
			shorter := maps.Clone(value)
			delete(shorter, path[0])
			return shorter, true
		}
		if child, removed := remove(child, path[1:]); removed {
			return with(value, child, path[0]), true
		}
	case []any:
		i, err := strconv.Atoi(path[0])
		if i < 0 {
			i += len(value)
		}
		if err != nil || i < 0 || i >= len(value) {
			break
		}
		if len(path) == 1 {
			return slices.Delete(slices.Clone(value), i, i+1), true
		}
		if child, removed := remove(value[i], path[1:]); removed {
			edited := slices.Clone(value)
			edited[i] = child
			return edited, true
		}
	}
	return value, false
}

// keepFieldsOf returns value with only the fields that template also has. List items are matched by position,
// and items beyond the end of the template's list are kept whole.
func keepFieldsOf[T any](value T, template any) T {
	var result any = value
	switch value := result.(type) {
	case object:
		if template, ok := template.(object); ok {
			kept := make(object, len(template))
			for key, part := range template {
				if field, found := value[key]; found {
					kept[key] = keepFieldsOf(field, part)
				}
			}
			result = kept
		}
	case []any:
		if template, ok := template.([]any); ok {
			kept := slices.Clone(value)
			for i := range min(len(value), len(template)) {
				kept[i] = keepFieldsOf(value[i], template[i])
			}
			result = kept
		}
	}
	projected, _ := result.(T)
	return projected
}

// equal reports whether two values have the same JSON encoding.
func equal(a, b any) bool {
	switch a := a.(type) {
	case object:
		b, ok := b.(object)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case int64:
		return a == b || float64(a) == b
	case float64:
		whole, ok := b.(int64)
		return a == b || ok && a == float64(whole)
	}
	return a == b
}

// convertViaJSON converts a value to another type by encoding and decoding it.
func convertViaJSON(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return kubejson.Unmarshal(data, into)
}
