package diff

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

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
