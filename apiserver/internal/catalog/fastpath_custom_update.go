package catalog

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// SchemaChecked is a stored custom resource that its [simpleSchema] accepts.
type SchemaChecked struct {
	Resource *Resource
	Object   *unstructured.Unstructured
	size     int // approximate size of the JSON, without managedFields
}

// FastUpdate is the result of [SchemaChecked.UpdateFast]. Its object has no managedFields yet.
type FastUpdate struct {
	SchemaChecked
	// ChangedFields lists the fields that were set, changed or removed, without their values. It is empty if
	// nothing changed.
	ChangedFields string
}

// CheckSchema reports whether a stored object can be updated with [SchemaChecked.UpdateFast].
func (r *Resource) CheckSchema(stored *unstructured.Unstructured) (SchemaChecked, bool) {
	eligible := r.CRD != nil && r.Kind == r.StorageKind && len(r.Subresources) == 0 && r.Scale == nil &&
		stored.GroupVersionKind() == r.Kind && stored.GetDeletionTimestamp() == nil
	if !eligible {
		return SchemaChecked{}, false
	}
	content := WithoutManagedFields(stored).(*unstructured.Unstructured).Object
	return SchemaChecked{r, stored, jsonSize(content)}, r.simpleSchema().accepts(content, nil)
}

// UpdateFast is the fast path for decoding an object, preparing it to replace v, and validating it. The
// result shares all unchanged parts with v.
//
// It returns false unless the metadata is unchanged, and therefore still valid, the simpleSchema accepts
// everything else, and the result is small enough to store. The only rule for custom resources that then
// remains is to increment the generation.
func (v SchemaChecked) UpdateFast(object *unstructured.Unstructured) (FastUpdate, bool) {
	old := v.Object.Object
	oldMetadata, _ := old["metadata"].(map[string]any)
	if metadata, _ := object.Object["metadata"].(map[string]any); !sameMetadata(metadata, oldMetadata) {
		return FastUpdate{}, false
	}
	content := maps.Clone(object.Object)
	content["metadata"] = oldMetadata
	if !v.Resource.simpleSchema().accepts(content, old) {
		return FastUpdate{}, false
	}
	var e changeSet
	shared, changed := e.shareMap(make([]byte, 0, 128), old, content)
	updated := WithoutManagedFields(&unstructured.Unstructured{Object: shared}).(*unstructured.Unstructured)
	if changed {
		updated.SetGeneration(v.Object.GetGeneration() + 1)
	}
	slices.Sort(e.paths)
	return FastUpdate{SchemaChecked{v.Resource, updated, v.size + e.growth}, strings.Join(e.paths, "")}, v.size+e.growth <= maxStoredSize
}

// sameMetadata reports whether an update leaves the metadata unchanged. An update that omits managedFields
// keeps the stored ones.
func sameMetadata(given, stored map[string]any) bool {
	if sameMap(given, stored) {
		return true
	}
	if _, claimed := given["managedFields"]; !claimed {
		stored = maps.Clone(stored)
		delete(stored, "managedFields")
	}
	return reflect.DeepEqual(given, stored)
}

// changeSet collects the differences between two values that contain no nulls.
type changeSet struct {
	paths  []string
	growth int
}

// shareMap returns a copy of content that reuses the parts of old that are equal. If everything is equal, it
// returns old itself.
func (e *changeSet) shareMap(path []byte, old, content map[string]any) (result map[string]any, changed bool) {
	if sameMap(old, content) {
		return old, false
	}
	result = old
	edit := func() map[string]any {
		if !changed {
			result, changed = maps.Clone(old), true
		}
		return result
	}
	for key, value := range content {
		if shared, differs := e.share(path, key, old[key], value); differs {
			edit()[key] = shared
		}
	}
	if len(result) == len(content) {
		return result, changed
	}
	for key, value := range old {
		if _, kept := content[key]; !kept {
			e.record(-1, path, key, value)
			delete(edit(), key)
		}
	}
	return result, changed
}

func (e *changeSet) share(path []byte, key string, old, value any) (result any, changed bool) {
	switch v := value.(type) {
	case map[string]any:
		if oldMap, ok := old.(map[string]any); ok {
			return e.shareMap(appendKey(path, key), oldMap, v)
		}
	case []any:
		if oldList, ok := old.([]any); ok && (sameList(oldList, v) || reflect.DeepEqual(old, value)) {
			return old, false
		}
	default:
		if old == value {
			return old, false
		}
	}
	if old != nil {
		e.record(-1, path, key, old)
	}
	e.record(+1, path, key, value)
	return runtime.DeepCopyJSONValue(value), true
}

// record notes that a field is added (sign +1) or removed (sign -1).
func (e *changeSet) record(sign int, path []byte, key string, value any) {
	e.growth += sign * fieldSize(key, value)
	e.recordPaths(strconv.Itoa(sign), appendKey(path, key), value)
}

func (e *changeSet) recordPaths(sign string, path []byte, value any) {
	e.paths = append(e.paths, sign+string(path)+reflect.TypeOf(value).String()+"\n")
	if content, ok := value.(map[string]any); ok {
		for key, item := range content {
			e.recordPaths(sign, appendKey(path, key), item)
		}
	}
}

// appendKey adds a key to a path. The key's length comes first, so that different paths never give the same
// text.
func appendKey(path []byte, key string) []byte {
	return append(append(strconv.AppendInt(append(path, '.'), int64(len(key)), 10), ':'), key...)
}
