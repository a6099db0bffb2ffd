package generate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
)

// flatten converts nested values to strings under dotted keys, such as "a.b" and "a.list.0".
func flatten(nested params) map[string]string {
	flat := map[string]string{}
	var visit func(key string, value any)
	visit = func(key string, value any) {
		if list, ok := value.([]any); ok {
			for i, element := range list {
				visit(key+"."+strconv.Itoa(i), element)
			}
		} else if inner, ok := asMap(value); ok {
			for _, name := range sortedKeys(inner) {
				visit(key+"."+name, inner[name])
			}
		} else {
			flat[key] = fmt.Sprint(value)
		}
	}
	for _, key := range sortedKeys(nested) {
		visit(key, nested[key])
	}
	return flat
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// asMap converts either type of nested map, map[string]string or map[string]any, to params. Both types are in
// use because templates treat them differently: a missing key gives "" in the first and nil in the second.
func asMap(value any) (params, bool) {
	texts, ok := value.(map[string]string)
	if !ok {
		nested, ok := value.(params)
		return nested, ok
	}
	nested := make(params, len(texts))
	for key, text := range texts {
		nested[key] = text
	}
	return nested, true
}

// toParams converts a document to parameters: nested for Go templates, and flat for plain substitution.
func (r *Run) toParams(document params) params {
	if !r.Expander.GoTemplate {
		document, _ = asMap(flatten(document))
	}
	if document == nil {
		return params{}
	}
	return document
}

// PanicError says that Argo CD's controller would panic while it runs the generators. The controller recovers and
// tries again, without writing the ApplicationSet's status or any Application.
type PanicError struct {
	// Key is the dotted path of the parameter that cannot be merged.
	Key string
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("Argo CD's ApplicationSet controller panics when it merges the parameter %q, so it changes no Application and reports nothing: "+
		"a map from a list element, a file or a plugin cannot override a generator's own map of strings; rename the map in the element, file or plugin", e.Key)
}

// overlay returns base with the entries of over added. Nested maps that both have are merged recursively. The
// error is a [*PanicError]. prefix is the dotted path of the two maps.
func overlay(base, over params, prefix string) (params, error) {
	merged := make(params, len(base)+len(over))
	maps.Copy(merged, base)
	for _, key := range sortedKeys(over) {
		var err error
		if merged[key], err = overlayValue(base[key], over[key], prefix+key); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func overlayValue(base, over any, key string) (any, error) {
	baseMap, baseIsMap := asMap(base)
	overMap, overIsMap := asMap(over)
	baseTexts, baseHasTexts := base.(map[string]string)
	overTexts, overHasTexts := over.(map[string]string)
	switch {
	case !baseIsMap || !overIsMap:
		return over, nil
	case !baseHasTexts:
		return overlay(baseMap, overMap, key+".")
	case overHasTexts || len(overMap) == 0:
		return map[string]string(labels.Merge(baseTexts, overTexts)), nil
	}
	return nil, &PanicError{Key: key}
}

// addValues expands a generator's values with the parameters and adds them under "values". Values cannot
// refer to each other, which prevents exponential growth.
func (r *Run) addValues(p params, templates map[string]string) error {
	values := make(map[string]string, len(templates))
	for _, key := range sortedKeys(templates) {
		text, err := r.Expander.Expand(templates[key], p)
		if err != nil {
			return fmt.Errorf("failed to replace templated string: failed to replace templated string with rendered values: %w", err)
		}
		values[key] = text
	}
	r.setValues(p, values)
	return nil
}

func (r *Run) setValues(p params, values map[string]string) {
	if len(values) > 0 {
		maps.Copy(p, r.toParams(params{"values": maps.Clone(values)}))
	}
}
