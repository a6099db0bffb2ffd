package patch

import (
	"maps"
	"math"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/pattern"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// outcome says whether the conditions in a part of a patch hold.
type outcome int

const (
	applies outcome = iota
	// conditionFails drops the enclosing list item or, outside any list, the whole patch.
	conditionFails
	// globalFails drops the whole patch, unless the anchor holds for another item of the object's list.
	globalFails
)

// resolver turns a patch with anchors into a plain one, for one object. As in Kyverno, it drops empty maps.
type resolver struct{ budget *budget.Budget }

func (r resolver) resolve(overlay, current any) (resolved any, keep bool, result outcome) {
	r.budget.Spend(1)
	switch overlay := overlay.(type) {
	case map[string]any:
		object, _ := current.(map[string]any)
		resolved, result := r.resolveMap(overlay, object)
		return resolved, len(resolved) > 0, result
	case []any:
		list, _ := current.([]any)
		resolved, result := r.resolveList(overlay, list)
		return resolved, len(resolved) > 0 || len(overlay) == 0, result
	case float64:
		if overlay == math.Trunc(overlay) && math.Abs(overlay) < math.MaxInt64 {
			return int64(overlay), true, applies // a merge key must have the type that it has in the object
		}
	}
	return overlay, true, applies
}

func (r resolver) resolveMap(overlay, object map[string]any) (map[string]any, outcome) {
	keys := slices.Sorted(maps.Keys(overlay))
	if !r.conditionsHold(pattern.Global, keys, overlay, object) {
		return nil, globalFails
	}
	if !r.conditionsHold(pattern.Conditional, keys, overlay, object) {
		return nil, conditionFails
	}
	resolved := map[string]any{}
	for _, key := range keys {
		anchor, name := pattern.ParseKey(key)
		current, present := object[name]
		isCondition := anchor == pattern.Conditional || anchor == pattern.Global
		if anchor == pattern.AddIfAbsent && present || isCondition && !addsFields(overlay[key]) {
			continue
		}
		value, keep, result := r.resolve(overlay[key], current)
		if result != applies {
			return nil, result
		}
		if keep {
			resolved[name] = value
		}
	}
	return resolved, applies
}

// listReads lists all that a resolver can read of the value that a patch is for.
func listReads(overlay any, current reuse.Source) {
	switch overlay := overlay.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(overlay)) {
			anchor, name := pattern.ParseKey(key)
			field := current.Field(name)
			if anchor == pattern.Conditional || anchor == pattern.Global {
				field.ReadAll()
			}
			listReads(overlay[key], field)
		}
	case []any:
		for _, template := range overlay {
			current.Items().Field("name").ReadAll()
			listReads(template, current.Items())
		}
	}
}

// addsFields reports whether a value has +() keys. A condition with such a value only requires its key to exist.
func addsFields(value any) bool {
	object, _ := value.(map[string]any)
	for key := range object {
		if anchor, _ := pattern.ParseKey(key); anchor == pattern.AddIfAbsent {
			return true
		}
	}
	return false
}

func (r resolver) conditionsHold(kind pattern.Anchor, keys []string, overlay, object map[string]any) bool {
	for _, key := range keys {
		anchor, name := pattern.ParseKey(key)
		if anchor != kind {
			continue
		}
		current, present := object[name]
		if !present || !addsFields(overlay[key]) && pattern.Compile(asText(overlay[key])).Match(asText(current), r.budget).Outcome != pattern.Matched {
			return false
		}
	}
	return true
}

// asText turns a scalar into a string, which is how the conditions of a patch compare them.
func asText(value any) any {
	if text, ok := scalar.Text(value); ok {
		return text
	}
	return value
}

func (r resolver) resolveList(overlay, list []any) ([]any, outcome) {
	resolved := []any{}
	for _, item := range overlay {
		template, isMap := item.(map[string]any)
		switch {
		case isMap && pattern.HasAnchor(item, func(a pattern.Anchor) bool { return a == pattern.Global }):
			if !r.holdsForAnyItem(template, list) {
				return nil, globalFails
			}
		case isMap && pattern.HasAnchor(item, func(a pattern.Anchor) bool { return a == pattern.Conditional || a == pattern.AddIfAbsent }):
			resolved = append(resolved, r.forEachItem(template, list)...)
		default:
			if value, keep, _ := r.resolve(item, nil); keep {
				resolved = append(resolved, value)
			}
		}
	}
	return resolved, applies
}

func (r resolver) holdsForAnyItem(template map[string]any, list []any) bool {
	failed := list == nil
	for _, item := range list {
		_, _, result := r.resolve(template, item)
		if result == applies {
			return true
		}
		failed = failed || result == globalFails
	}
	return !failed
}

// forEachItem returns a patch for each named item of the object's list for which the template's conditions hold.
func (r resolver) forEachItem(template map[string]any, list []any) (patches []any) {
	for _, item := range list {
		object, _ := item.(map[string]any)
		if resolved, result := r.resolveMap(template, object); result == applies && len(resolved) > 0 && object["name"] != nil {
			resolved["name"] = object["name"]
			patches = append(patches, resolved)
		}
	}
	return patches
}
