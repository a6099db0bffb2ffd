// Package patch applies the patches of Kyverno's mutate rules. It changes neither the object nor the patch that it is given.
package patch

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
	"github.com/gitopsim/gitopsim/internal/builtintype"
	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// maxCopied bounds what the copy operations of a JSON patch may add, in bytes.
const maxCopied = 3 << 20

// StrategicMerge applies a patchStrategicMerge, which may have anchors. The lists of a built-in kind are merged by
// their keys. Those of a custom resource are replaced.
//
// If the anchors leave nothing to merge, it lists what they have read of the request's object.
func StrategicMerge(object map[string]any, overlay any, b *budget.Budget, reads *reuse.Reads) (map[string]any, error) {
	source, ok := overlay.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("patchStrategicMerge must be a map, and is %T", overlay)
	}
	resolved, outcome := resolver{b}.resolveMap(source, object)
	if outcome != applies || len(resolved) == 0 {
		listReads(source, reads.Request().Field("object"))
		return object, nil
	}
	reads.MarkNotReusable()
	b.SpendValue(object)
	typed, isBuiltin := builtintype.New((&unstructured.Unstructured{Object: object}).GroupVersionKind())
	if !isBuiltin {
		return mergeMaps(object, resolved), nil
	}
	schema, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(runtime.DeepCopyJSON(object), runtime.DeepCopyJSON(resolved), schema)
	if err == nil {
		putPatchedItemsFirst(merged, resolved, schema, b)
	}
	return merged, err
}

// putPatchedItemsFirst reorders each merged list. Kyverno merges with Kustomize's library, which moves the items that a
// patch names to the front, in the patch's order. Kubernetes' own merge leaves them in place.
func putPatchedItemsFirst(merged, overlay map[string]any, schema strategicpatch.LookupPatchMeta, b *budget.Budget) {
	for name, patched := range overlay {
		switch value := merged[name].(type) {
		case map[string]any:
			if field, _, err := schema.LookupPatchMetadataForStruct(name); err == nil {
				nested, _ := patched.(map[string]any)
				putPatchedItemsFirst(value, nested, field, b)
			}
		case []any:
			if field, meta, err := schema.LookupPatchMetadataForSlice(name); err == nil && slices.Contains(meta.GetPatchStrategies(), "merge") {
				items, _ := patched.([]any)
				reorder(value, items, meta.GetPatchMergeKey(), field, b)
			}
		}
	}
}

func reorder(list, patches []any, mergeKey string, schema strategicpatch.LookupPatchMeta, b *budget.Budget) {
	keyOf := func(item any) any {
		if object, ok := item.(map[string]any); ok {
			return object[mergeKey]
		}
		return item
	}
	moved := 0
	for _, patched := range patches {
		at := slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(keyOf(item), keyOf(patched)) })
		if b.Spend(len(list)); at < 0 {
			continue
		}
		item := list[at]
		if at >= moved {
			copy(list[moved+1:], list[moved:at])
			list[moved], moved = item, moved+1
		}
		object, _ := item.(map[string]any)
		nested, _ := patched.(map[string]any)
		putPatchedItemsFirst(object, nested, schema, b)
	}
}

// mergeMaps merges as a JSON merge patch does.
func mergeMaps(object, overlay map[string]any) map[string]any {
	merged := map[string]any{}
	if overlay["$patch"] != "replace" {
		maps.Copy(merged, object)
	}
	for key, value := range overlay {
		nested, isMap := value.(map[string]any)
		switch {
		case value == nil || key == "$patch" || nested["$patch"] == "delete":
			delete(merged, key)
		case isMap:
			existing, _ := merged[key].(map[string]any)
			merged[key] = mergeMaps(existing, nested)
		default:
			merged[key] = value
		}
	}
	return merged
}

// JSON6902 applies a patchesJson6902, which is YAML. Adding makes missing parents, and removing what is absent does nothing.
func JSON6902(object map[string]any, text string, b *budget.Budget) (map[string]any, error) {
	var operations jsonpatch.Patch
	if err := yamltext.Unmarshal([]byte(text), &operations); err != nil {
		return nil, fmt.Errorf("failed to decode patches: %w", err)
	}
	return Apply(object, operations, jsonpatch.ApplyOptions{AllowMissingPathOnRemove: true, EnsurePathExistsOnAdd: true}, b)
}

// Apply applies a JSON patch.
func Apply(object map[string]any, operations jsonpatch.Patch, options jsonpatch.ApplyOptions, b *budget.Budget) (patched map[string]any, err error) {
	if len(operations) == 0 {
		return object, nil
	}
	if options.EnsurePathExistsOnAdd {
		spendOnPadding(operations, b)
	}
	document, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	options.SupportNegativeIndices, options.AccumulatedCopySizeLimit = true, maxCopied
	if document, err = operations.ApplyWithOptions(document, &options); err != nil {
		return nil, err
	}
	b.SpendBytes(len(document))
	err = kjson.Unmarshal(document, &patched)
	return patched, err
}

// spendOnPadding counts the nulls with which a list is padded when a path has an index beyond its end.
func spendOnPadding(operations jsonpatch.Patch, b *budget.Budget) {
	for _, operation := range operations {
		path, _ := operation.Path()
		for step := range strings.SplitSeq(path, "/") {
			if index, err := strconv.Atoi(step); err == nil && index > 0 {
				b.Spend(16 * min(index, math.MaxInt32))
			}
		}
	}
}
