package mutation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// edit is a mutator's change at its location.
type edit struct {
	path []step
	// mustExist holds the path tests by the index of their last step: true for MustExist, false for MustNotExist.
	mustExist map[int]bool
	// write returns the new value at the location. It is given the current one, or nil.
	write func(current any) (any, error)
}

// apply returns a value with the steps from depth onwards edited, and whether the location was reached. It copies what
// it changes, so the result shares the rest with its argument. Parents that are missing are made only if the location
// is reached.
func (e edit) apply(value any, depth int) (edited any, reached bool, err error) {
	if depth == len(e.path) {
		edited, err = e.write(value)
		return edited, edited != nil, err
	}
	if e.path[depth].isItem {
		return e.applyToList(value, depth)
	}
	object, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, false, fmt.Errorf("mismatch between path entry (type: object) and received object (type: %T). Path: %s", value, e.path[depth].field)
	}
	child, exists := object[e.path[depth].field]
	if !e.passes(depth, exists) {
		return value, false, nil
	}
	if child, reached, err = e.apply(child, depth+1); !reached || err != nil {
		return value, false, err
	}
	changed := make(map[string]any, len(object)+1)
	maps.Copy(changed, object)
	changed[e.path[depth].field] = child
	return changed, true, nil
}

func (e edit) applyToList(value any, depth int) (edited any, reached bool, err error) {
	wanted := e.path[depth]
	list, ok := value.([]any)
	if !ok && value != nil {
		return nil, false, fmt.Errorf("mismatch between path entry (type: List) and received object (type: %T). Path: %s", value, e.path[depth-1].field)
	}
	selects := func(item any) bool {
		object, _ := item.(map[string]any)
		return wanted.key == nil || reflect.DeepEqual(object[wanted.field], wanted.key)
	}
	exists := slices.ContainsFunc(list, selects)
	if !e.passes(depth, exists) {
		return value, false, nil
	}
	if list = slices.Clone(list); !exists && wanted.key != nil {
		list = append(list, map[string]any{wanted.field: wanted.key})
	}
	for i, item := range list {
		if !selects(item) {
			continue
		}
		item, reachedItem, err := e.apply(item, depth+1)
		if err != nil {
			return nil, false, err
		}
		if reachedItem {
			list[i], reached = item, true
		}
	}
	return list, reached, nil
}

func (e edit) passes(depth int, exists bool) bool {
	mustExist, tested := e.mustExist[depth]
	return !tested || mustExist == exists
}
