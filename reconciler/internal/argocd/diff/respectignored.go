package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/gitopsim/gitopsim/internal/builtintype"
)

// RespectIgnored returns what RespectIgnoreDifferences=true applies: the manifest with the live values of its
// ignored fields, except for status. If there is no live object, it returns the manifest unchanged.
func (d *Differ) RespectIgnored(target, live *unstructured.Unstructured) (_ *unstructured.Unstructured, err error) {
	if target == nil || live == nil {
		return target, nil
	}
	defer recoverPatchPanic(&err)
	desired, current := d.normalizePair(target.Object, live.Object)
	var patchMeta strategicpatch.LookupPatchMeta
	if typed, ok := builtintype.New(live.GroupVersionKind()); ok {
		patchMeta = strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}
	}
	merged, err := mergeIgnored(side{target.Object, d.dropIgnored(desired)}, side{without(live.Object, "status"), d.dropIgnored(current)}, patchMeta)
	return asUnstructured(merged), err
}

// side is one side of a diff: the full object, and the part of it that is compared once ignored fields are
// removed.
type side struct{ full, compared object }

func (s side) at(key string) side {
	full, _ := s.full[key].(object)
	compared, _ := s.compared[key].(object)
	return side{full, compared}
}

// ignores reports whether a whole field is ignored.
func (s side) ignores(key string) bool {
	_, present := s.full[key]
	_, compared := s.compared[key]
	return present && !compared
}

// mergeIgnored returns the compared fields of the desired object merged with the ignored fields of the live
// object. patchMeta is nil for a custom resource.
func mergeIgnored(desired, live side, patchMeta strategicpatch.LookupPatchMeta) (result object, err error) {
	result = object{}
	for key, value := range live.full {
		if live.ignores(key) {
			result[key] = value
		}
	}
	for key, compared := range desired.compared {
		_, inLive := live.full[key]
		switch {
		case desired.at(key).compared != nil && live.at(key).full != nil:
			result[key], err = mergeIgnored(desired.at(key), live.at(key), fieldPatchMeta(patchMeta, key))
		case !inLive || equal(compared, desired.full[key]) || equal(live.compared[key], live.full[key]):
			result[key] = compared
		case patchMeta == nil:
			// A custom resource's lists have no merge key to match their items by, so take the whole live list.
			result[key] = live.full[key]
		default:
			result[key], err = mergeIgnoredList(key, desired, live, patchMeta)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// mergeIgnoredList is mergeIgnored for a list, whose items it matches by their merge key. A list without a
// merge key is taken from the live object.
func mergeIgnoredList(key string, desired, live side, patchMeta strategicpatch.LookupPatchMeta) (any, error) {
	only := func(o object) object {
		if value, ok := o[key]; ok {
			return object{key: runtime.DeepCopyJSONValue(value)} // strategicpatch modifies its arguments
		}
		return object{}
	}
	ignoredPatch, err := strategicpatch.CreateTwoWayMergeMapPatchUsingLookupPatchMeta(only(live.compared), only(live.full), patchMeta)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(only(desired.compared), ignoredPatch, patchMeta)
	return merged[key], err
}

// fieldPatchMeta returns the patch metadata of a field, or nil if it has none.
func fieldPatchMeta(patchMeta strategicpatch.LookupPatchMeta, key string) strategicpatch.LookupPatchMeta {
	if patchMeta == nil {
		return nil
	}
	inner, _, _ := patchMeta.LookupPatchMetadataForStruct(key)
	return inner
}
