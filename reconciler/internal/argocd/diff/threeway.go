package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// threeWay predicts a client-side apply. Passing the manifest as original gives a two-way diff.
func threeWay(original, desired, live object) (current, predicted object, err error) {
	original, desired = withoutPlacement(original), withoutPlacement(desired)
	if typed, unknown := scheme.Scheme.New(kindOf(original)); unknown == nil {
		return strategicMerge(original, desired, live, typed)
	}
	predicted, err = jsonMerge(original, desired, live)
	return live, predicted, err
}

// withoutNamespaceOrEmptyAnnotations drops metadata.namespace, and drops metadata.annotations if it is null
// or empty.
func withoutPlacement(manifest object) object {
	manifest = without(manifest, "metadata", "namespace")
	annotations := lookup(manifest, "metadata", "annotations")
	if annotations == nil || equal(annotations, object{}) {
		return without(manifest, "metadata", "annotations")
	}
	return manifest
}

func strategicMerge(original, desired, live object, typed runtime.Object) (current, predicted object, err error) {
	defer survivePatch(&err)
	fields, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, nil, err
	}
	seen := live
	// A patch replaces volumeClaimTemplates whole, and the API server adds fields to them that are not defaults.
	// So compare only the fields that were last applied.
	if claims, ok := lookup(live, "spec", "volumeClaimTemplates").([]any); ok {
		seen = with(live, project(claims, lookup(original, "spec", "volumeClaimTemplates")), "spec", "volumeClaimTemplates")
	}
	if needsNoPatch(original, desired, seen, fields) {
		return live, live, nil
	}
	texts, err := marshalAll(original, desired, seen)
	if err != nil {
		return nil, nil, err
	}
	patchText, err := strategicpatch.CreateThreeWayMergePatch(texts[0], texts[1], texts[2], fields, true)
	if err != nil {
		return nil, nil, fmt.Errorf("failed to construct thre way merge patch: %w", err) // Argo CD's spelling
	}
	var patch object
	if err := kubejson.Unmarshal(patchText, &patch); err != nil {
		return nil, nil, err
	}
	predicted, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(runtime.DeepCopyJSON(live), patch, fields)
	if err != nil {
		return nil, nil, fmt.Errorf("failed to construct strategic merge patch: %w", err)
	}
	return defaultBoth(live, predicted)
}

// recoverPatchPanic turns a panic into an error. Defer it around calls to strategicpatch, which panics on
// some malformed manifests, such as one with a map in place of a list item's name.
func survivePatch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the manifest does not fit its kind: %v", cause)
	}
}

// jsonMerge predicts an apply of a custom resource. It compares only the live fields that were last applied,
// so a field that the API server adds inside a list is not drift until the list changes for another reason.
func jsonMerge(original, desired, live object) (object, error) {
	seen := project(live, original)
	if equal(original, desired) && equal(seen, desired) {
		return live, nil
	}
	texts, err := marshalAll(original, desired, seen, live)
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(texts[0], texts[1], texts[2])
	if err != nil {
		return nil, fmt.Errorf("failed to construct thre way merge patch: %w", err) // Argo CD's spelling
	}
	merged, err := jsonpatch.MergePatch(texts[3], patch)
	if err != nil {
		return nil, fmt.Errorf("failed to construct merge patch for predicted state: %w", err)
	}
	var predicted object
	err = kubejson.Unmarshal(merged, &predicted)
	return predicted, err
}

func marshalAll(objects ...object) ([][]byte, error) {
	texts, errs := make([][]byte, len(objects)), make([]error, len(objects))
	for i, o := range objects {
		texts[i], errs[i] = json.Marshal(o)
	}
	return texts, errors.Join(errs...)
}

// needsNoPatch is the fast path of the three-way diff. For nearly every object that is in sync, it proves
// cheaply that a strategic merge patch would change nothing. If it returns false, the patch must be computed.
func needsNoPatch(original, desired, live object, fields strategicpatch.LookupPatchMeta) bool {
	for key := range original {
		if _, kept := desired[key]; !kept {
			return false
		}
	}
	for key, want := range desired {
		have, found := live[key]
		if !found || !fieldNeedsNoPatch(key, original[key], want, have, fields) {
			return false
		}
	}
	return true
}

func fieldNeedsNoPatch(key string, was, want, have any, parent strategicpatch.LookupPatchMeta) bool {
	if equal(want, have) && (was == nil || equal(was, want)) {
		return true
	}
	switch want := want.(type) {
	case object:
		fields, meta, err := parent.LookupPatchMetadataForStruct(key)
		return err == nil && objectNeedsNoPatch(was, want, have, fields, meta.GetPatchStrategies())
	case []any:
		fields, meta, err := parent.LookupPatchMetadataForSlice(key)
		return err == nil && listNeedsNoPatch(was, want, have, fields, meta)
	}
	return equal(want, have)
}

func objectNeedsNoPatch(was, want, have any, fields strategicpatch.LookupPatchMeta, strategies []string) bool {
	original, _ := was.(object)
	desired, _ := want.(object)
	live, _ := have.(object)
	switch {
	case desired == nil, live == nil, slices.Contains(strategies, "replace"):
		return false
	case slices.Contains(strategies, "retainKeys") && len(live) != len(desired):
		return false
	}
	return needsNoPatch(original, desired, live, fields)
}

// listNeedsNoPatch handles only lists with the merge strategy whose items have distinct keys in the same
// order on all three sides.
func listNeedsNoPatch(was any, desired []any, have any, fields strategicpatch.LookupPatchMeta, meta strategicpatch.PatchMeta) bool {
	original, _ := was.([]any)
	live, _ := have.([]any)
	mergeKey := meta.GetPatchMergeKey()
	if !slices.Contains(meta.GetPatchStrategies(), "merge") || len(original) != len(desired) || len(live) != len(desired) {
		return false
	}
	keyOf := func(item any) any {
		fields, _ := item.(object)
		return fields[mergeKey]
	}
	for i, item := range desired {
		key := keyOf(item)
		sameKey := func(other any) bool { return equal(keyOf(other), key) }
		if key == nil || !sameKey(original[i]) || slices.ContainsFunc(desired[:i], sameKey) ||
			!objectNeedsNoPatch(original[i], item, live[i], fields, meta.GetPatchStrategies()) {
			return false
		}
	}
	return true
}
