package diff

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Change is one field that a sync would change. Live or Predicted is nil if that side lacks the field.
type Change struct {
	// Path is a JSON pointer, in the format of ignoreDifferences.
	Path            string
	Live, Predicted any
}

// Changes lists the fields that differ, in order. It is empty unless both objects exist.
func (r Result) Changes() []Change {
	if r.Live == nil || r.Predicted == nil {
		return nil
	}
	return changesAt("", r.Live.Object, r.Predicted.Object)
}

// Paths lists the JSON pointers of the fields that differ.
func (r Result) Paths() []string {
	var paths []string
	for _, change := range r.Changes() {
		paths = append(paths, change.Path)
	}
	return paths
}

func changesAt(path string, live, predicted any) []Change {
	if equal(live, predicted) {
		return nil
	}
	var changes []Change
	switch live := live.(type) {
	case object:
		if predicted, ok := predicted.(object); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(predicted))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				step := strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
				changes = append(changes, changesAt(path+"/"+step, live[key], predicted[key])...)
			}
		}
	case []any:
		if predicted, ok := predicted.([]any); ok {
			for i := range max(len(live), len(predicted)) {
				changes = append(changes, changesAt(path+"/"+strconv.Itoa(i), itemAt(live, i), itemAt(predicted, i))...)
			}
		}
	}
	if changes == nil { // a scalar or a type changed, or one side is null and the other absent
		return []Change{{Path: path, Live: live, Predicted: predicted}}
	}
	return changes
}

func itemAt(items []any, i int) any {
	if i < len(items) {
		return items[i]
	}
	return nil
}
