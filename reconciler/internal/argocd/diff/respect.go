package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// RespectIgnored returns what RespectIgnoreDifferences=true applies: the
// manifest with its ignored fields, except status, as they are live. The
// manifest of an absent object comes back as it is.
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

// side is an object, and what a comparison sees of it.
type side struct{ whole, seen object }

func (s side) at(key string) side {
	whole, _ := s.whole[key].(object)
	seen, _ := s.seen[key].(object)
	return side{whole, seen}
}

// hides says whether a field is ignored altogether.
func (s side) hides(key string) bool {
	_, present := s.whole[key]
	_, seen := s.seen[key]
	return present && !seen
}

// graft returns what is seen of git, with what is hidden of the live object. The layout is nil for a custom resource.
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
			// Nothing says which items of a custom resource's lists belong together.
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

// graftList pairs a list's items by their merge key. A list without one is taken from the live object.
func graftList(key string, git, live side, layout strategicpatch.LookupPatchMeta) (any, error) {
	only := func(o object) object {
		if value, ok := o[key]; ok {
			return object{key: runtime.DeepCopyJSONValue(value)} // the library edits what it is given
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

// within returns the layout of a field, or nil if it has none.
func within(layout strategicpatch.LookupPatchMeta, key string) strategicpatch.LookupPatchMeta {
	if layout == nil {
		return nil
	}
	inner, _, _ := layout.LookupPatchMetadataForStruct(key)
	return inner
}
