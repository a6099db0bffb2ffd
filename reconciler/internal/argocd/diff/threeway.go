package diff

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/gitopsim/gitopsim/internal/builtintype"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// threeWay predicts a client-side apply. Passing the manifest as original gives a two-way diff.
func threeWay(original, desired, live object) (current, predicted object, err error) {
	original, desired = withoutNamespaceOrEmptyAnnotations(original), withoutNamespaceOrEmptyAnnotations(desired)
	if typed, ok := builtintype.New(kindOf(original)); ok {
		return strategicMerge(original, desired, live, typed)
	}
	predicted, err = jsonMerge(original, desired, live)
	return live, predicted, err
}

// withoutNamespaceOrEmptyAnnotations drops metadata.namespace, and drops metadata.annotations if it is null
// or empty.
func withoutNamespaceOrEmptyAnnotations(manifest object) object {
	manifest = without(manifest, "metadata", "namespace")
	annotations := lookup(manifest, "metadata", "annotations")
	if annotations == nil || equal(annotations, object{}) {
		return without(manifest, "metadata", "annotations")
	}
	return manifest
}

func strategicMerge(original, desired, live object, typed runtime.Object) (current, predicted object, err error) {
	defer recoverPatchPanic(&err)
	fields, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, nil, err
	}
	compared := live
	// A patch replaces volumeClaimTemplates whole, and the API server adds fields to them that are not defaults.
	// So compare only the fields that were last applied.
	if claims, ok := lookup(live, "spec", "volumeClaimTemplates").([]any); ok {
		compared = with(live, keepFieldsOf(claims, lookup(original, "spec", "volumeClaimTemplates")), "spec", "volumeClaimTemplates")
	}
	if shortcuts.Enabled() && needsNoPatch(original, desired, compared, fields) {
		return live, live, nil
	}
	texts, err := marshalAll(original, desired, compared)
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
func recoverPatchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the manifest does not fit its kind: %v", cause)
	}
}

// jsonMerge predicts an apply of a custom resource. It compares only the live fields that were last applied,
// so a field that the API server adds inside a list is not drift until the list changes for another reason.
func jsonMerge(original, desired, live object) (object, error) {
	compared := keepFieldsOf(live, original)
	// Fast path: the patch would be empty.
	if shortcuts.Enabled() && equal(original, desired) && equal(compared, desired) {
		return live, nil
	}
	texts, err := marshalAll(original, desired, compared, live)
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
