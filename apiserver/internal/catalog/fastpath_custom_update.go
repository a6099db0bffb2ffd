package catalog

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/jsonvalue"
)

// SchemaChecked is a stored custom resource whose fields an update need not check again, as long as they are unchanged.
type SchemaChecked struct {
	Resource *Resource
	Object   *unstructured.Unstructured
	size     int // approximate size of the JSON, without managedFields
	// StatusOnly is set if only an update of the status subresource may skip the checks.
	StatusOnly bool
}

// FastUpdate is the result of [SchemaChecked.UpdateFast]. Its object has no managedFields yet.
type FastUpdate struct {
	SchemaChecked
	// ChangedFields lists the fields that were set, changed or removed, without their values. It is empty if
	// nothing changed.
	ChangedFields string
}

// CheckSchema reports whether a stored object, or its subresource, can be updated with [SchemaChecked.UpdateFast].
func (r *Resource) CheckSchema(stored *unstructured.Unstructured, subresource string) (SchemaChecked, bool) {
	eligible := r.CRD != nil && r.Kind == r.StorageKind && r.Scale == nil && r.simpleSchema() != nil &&
		stored.GroupVersionKind() == r.Kind && stored.GetDeletionTimestamp() == nil
	if !eligible {
		return SchemaChecked{}, false
	}
	bare := WithoutManagedFields(stored).(*unstructured.Unstructured)
	checked := SchemaChecked{r, stored, jsonSize(bare.Object), !r.simpleSchema().accepts(bare.Object, nil)}
	return checked, !checked.StatusOnly || subresource == "status" && r.allowsStatusUpdates(bare)
}

// allowsStatusUpdates is for an object whose spec has something that a simpleSchema is not sure of, such as a CEL rule.
// It asks Kubernetes' code about an update of the status that changes nothing. No rule outside the status reads the
// status, so the answer for those rules holds for every later status.
func (r *Resource) allowsStatusUpdates(stored *unstructured.Unstructured) bool {
	if status, found := stored.Object["status"]; found && !r.simpleSchema().fields["status"].accepts(status, nil) {
		return false
	}
	decoded, err := r.DecodeObject(stored)
	return err == nil && Equal(decoded.Object, stored) && len(r.UpdateStrategy("status").ValidateUpdate(context.Background(), decoded.Object, stored)) == 0
}

// UpdateFast is the fast path for decoding an object, preparing it to replace v or its status subresource, and
// validating it. The result shares all unchanged parts with v.
//
// It returns false unless the metadata is unchanged, and therefore still valid, nothing is changed that the update
// would reset, the simpleSchema accepts everything else, and the result is small enough to store. The only rule for
// custom resources that then remains is to increment the generation.
func (v SchemaChecked) UpdateFast(object *unstructured.Unstructured, subresource string) (FastUpdate, bool) {
	old := v.Object.Object
	oldMetadata, _ := old["metadata"].(map[string]any)
	if metadata, _ := object.Object["metadata"].(map[string]any); !sameMetadata(metadata, oldMetadata) {
		return FastUpdate{}, false
	}
	content := maps.Clone(object.Object)
	content["metadata"] = oldMetadata
	if v.changesResetFields(content, subresource) || !v.Resource.simpleSchema().accepts(content, old) {
		return FastUpdate{}, false
	}
	var e changeSet
	shared, changed := e.shareMap(make([]byte, 0, 128), old, content)
	updated := WithoutManagedFields(&unstructured.Unstructured{Object: shared}).(*unstructured.Unstructured)
	if changed && subresource == "" {
		updated.SetGeneration(v.Object.GetGeneration() + 1)
	}
	slices.Sort(e.paths)
	v.Object, v.size = updated, v.size+e.growth
	return FastUpdate{v, strings.Join(e.paths, "")}, v.size <= maxStoredSize
}

// changesResetFields reports whether an update changes fields that belong to another subresource.
func (v SchemaChecked) changesResetFields(content map[string]any, subresource string) bool {
	old := v.Object.Object
	if subresource == "status" {
		rest := maps.Clone(old)
		rest["status"] = nil
		return !jsonvalue.EqualExcept(content, rest, "status")
	}
	return v.Resource.Subresources["status"] != nil && !jsonvalue.Equal(content["status"], old["status"])
}

// sameMetadata reports whether an update leaves the metadata unchanged. An update that omits managedFields
// keeps the stored ones.
func sameMetadata(given, stored map[string]any) bool {
	if _, claimed := given["managedFields"]; !claimed {
		stored = maps.Clone(stored)
		delete(stored, "managedFields")
	}
	return jsonvalue.Equal(given, stored)
}

// changeSet collects the differences between two values that contain no nulls.
type changeSet struct {
	paths  []string
	growth int
}

// shareMap returns a copy of content that reuses the parts of old that are equal. If everything is equal, it
// returns old itself.
func (e *changeSet) shareMap(path []byte, old, content map[string]any) (result map[string]any, changed bool) {
	if jsonvalue.Identical(old, content) {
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
		if oldList, ok := old.([]any); ok {
			if jsonvalue.Equal(old, value) {
				return old, false
			}
			e.recordPaths("-1", appendKey(path, key), old)
			e.recordPaths("1", appendKey(path, key), value)
			return e.shareItems(oldList, v), true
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

// shareItems returns a copy of a list that reuses the items of old that are equal and in the same place.
func (e *changeSet) shareItems(old, list []any) []any {
	result := make([]any, len(list))
	for i := range max(len(old), len(list)) {
		if i < len(old) && i < len(list) && jsonvalue.Equal(old[i], list[i]) {
			result[i] = old[i]
			continue
		}
		if i < len(old) {
			e.growth -= jsonSize(old[i]) + 1
		}
		if i < len(list) {
			result[i] = runtime.DeepCopyJSONValue(list[i])
			e.growth += jsonSize(list[i]) + 1
		}
	}
	return result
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
