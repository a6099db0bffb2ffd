// Package patches applies JSON, merge and strategic merge patches, and fails
// with the Status errors that Kubernetes gives.
package patches

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

const (
	maxOperations = 10_000
	// maxCopied bounds what the copy operations of one JSON patch may add to an object.
	maxCopied = 3 << 20
)

// Apply returns the JSON of an object after a patch, and an error for each duplicate field in the patch.
func Apply(kind types.PatchType, patch []byte, object runtime.Object) (patched []byte, duplicates []error, err error) {
	switch kind {
	case types.StrategicMergePatchType:
		return applyStrategicPatch(patch, object)
	case types.MergePatchType:
		return applyMergePatch(patch, object)
	}
	patched, err = applyJSONPatch(patch, object)
	return patched, nil, err
}

func applyJSONPatch(patch []byte, object runtime.Object) ([]byte, error) {
	steps, err := jsonpatch.DecodePatch(patch)
	if syntax := json.Unmarshal(patch, &[]map[string]json.RawMessage{}); syntax != nil {
		return nil, apierrors.NewBadRequest("error decoding patch: " + syntax.Error())
	}
	if err != nil {
		return nil, unprocessable(err)
	}
	if len(steps) > maxOperations {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf(
			"The allowed maximum operations in a JSON patch is %d, got %d", maxOperations, len(steps)))
	}
	original, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = maxCopied
	patched, err := steps.ApplyWithOptions(original, options)
	if err != nil {
		return nil, unprocessable(err)
	}
	return patched, nil
}

func applyMergePatch(patch []byte, object runtime.Object) ([]byte, []error, error) {
	duplicates, err := strictjson.UnmarshalStrict(patch, &map[string]any{})
	if err != nil {
		return nil, nil, apierrors.NewBadRequest("error decoding patch: " + err.Error())
	}
	original, err := json.Marshal(object)
	if err != nil {
		return nil, nil, err
	}
	patched, err := jsonpatch.MergePatch(original, patch)
	if err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, duplicates, nil
}

func applyStrategicPatch(patch []byte, object runtime.Object) ([]byte, []error, error) {
	changes := map[string]any{}
	duplicates, err := strictjson.UnmarshalStrict(patch, &changes)
	if err != nil {
		return nil, nil, apierrors.NewBadRequest(err.Error())
	}
	original, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatch(original, changes, object)
	if err != nil {
		return nil, nil, strategicPatchError(err)
	}
	// For a strategic merge patch, Kubernetes reports a value of the wrong type with this converter's message,
	// not the JSON decoder's.
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(merged, reflect.New(reflect.TypeOf(object).Elem()).Interface()); err != nil {
		return nil, nil, Invalid(types.StrategicMergePatchType, patch, nil, err)
	}
	patched, err := json.Marshal(merged)
	return patched, duplicates, err
}

func strategicPatchError(err error) error {
	for _, malformed := range []error{
		mergepatch.ErrBadJSONDoc, mergepatch.ErrBadPatchFormatForPrimitiveList, mergepatch.ErrBadPatchFormatForRetainKeys,
		mergepatch.ErrBadPatchFormatForSetElementOrderList, mergepatch.ErrUnsupportedStrategicMergePatchFormat,
	} {
		if errors.Is(err, malformed) {
			return apierrors.NewBadRequest(err.Error())
		}
	}
	if errors.Is(err, mergepatch.ErrNoListOfLists) || errors.Is(err, mergepatch.ErrPatchContentNotMatchRetainKeys) {
		return unprocessable(err)
	}
	return err
}

// Invalid returns the error for a patch whose result is not a valid object. As in Kubernetes, the error
// quotes the patch if it is a strategic merge patch, and otherwise the result.
func Invalid(kind types.PatchType, patch, result []byte, cause error) error {
	var content map[string]any
	if kind == types.StrategicMergePatchType && utiljson.Unmarshal(patch, &content) == nil {
		result = fmt.Appendf(nil, "%+v", content)
	}
	return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(result), cause.Error())})
}

func unprocessable(err error) error {
	return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
}
