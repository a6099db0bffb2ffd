package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// RespectIgnored returns what RespectIgnoreDifferences=true applies: the manifest with the live values of its
// ignored fields, except for status. If there is no live object, it returns the manifest unchanged.
func (d *Differ) RespectIgnored(target, live *unstructured.Unstructured) (_ *unstructured.Unstructured, err error) {
	if target == nil || live == nil {
		return target, nil
	}
	defer survivePatch(&err)
	ours, theirs := d.reconcileOwnership(target.Object, live.Object)
	var layout strategicpatch.LookupPatchMeta
	if typed, unknown := scheme.Scheme.New(live.GroupVersionKind()); unknown == nil {
		layout = strategicpatch.PatchMetaFromStruct{T: strategicpatch.GetTagStructTypeOrDie(typed)}
	}
	grafted, err := graft(side{target.Object, d.dropIgnored(ours)}, side{without(live.Object, "status"), d.dropIgnored(theirs)}, layout)
	return wrap(grafted), err
}

// side is one side of a diff: the full object, and the part of it that is compared once ignored fields are
// removed.
type side struct{ whole, seen object }

func (s side) at(key string) side {
	whole, _ := s.whole[key].(object)
	seen, _ := s.seen[key].(object)
	return side{whole, seen}
}

// ignores reports whether a whole field is ignored.
func (s side) hides(key string) bool {
	_, present := s.whole[key]
	_, seen := s.seen[key]
	return present && !seen
}

// mergeIgnored returns the compared fields of the desired object merged with the ignored fields of the live
// object. patchMeta is nil for a custom resource.
func graft(git, live side, layout strategicpatch.LookupPatchMeta) (result object, err error) {
	result = object{}
	for key, value := range live.whole {
		if live.hides(key) {
			result[key] = value
		}
	}
	for key, seen := range git.seen {
		_, held := live.whole[key]
		switch {
		case git.at(key).seen != nil && live.at(key).whole != nil:
			result[key], err = graft(git.at(key), live.at(key), within(layout, key))
		case !held || equal(seen, git.whole[key]) || equal(live.seen[key], live.whole[key]):
			result[key] = seen
		case layout == nil:
			// A custom resource's lists have no merge key to match their items by, so take the whole live list.
			result[key] = live.whole[key]
		default:
			result[key], err = graftList(key, git, live, layout)
		}
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// mergeIgnoredList is mergeIgnored for a list, whose items it matches by their merge key. A list without a
// merge key is taken from the live object.
func graftList(key string, git, live side, layout strategicpatch.LookupPatchMeta) (any, error) {
	only := func(o object) object {
		if value, ok := o[key]; ok {
			return object{key: runtime.DeepCopyJSONValue(value)} // strategicpatch modifies its arguments
		}
		return object{}
	}
	hidden, err := strategicpatch.CreateTwoWayMergeMapPatchUsingLookupPatchMeta(only(live.seen), only(live.whole), layout)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(only(git.seen), hidden, layout)
	return merged[key], err
}

// fieldPatchMeta returns the patch metadata of a field, or nil if it has none.
func within(layout strategicpatch.LookupPatchMeta, key string) strategicpatch.LookupPatchMeta {
	if layout == nil {
		return nil
	}
	inner, _, _ := layout.LookupPatchMetadataForStruct(key)
	return inner
}
