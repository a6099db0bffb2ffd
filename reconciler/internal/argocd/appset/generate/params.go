package generate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
func (r *Run) shaped(document params) params {
	if !r.Engine.Go {
		document, _ = asMap(flatten(document))
	}
	if document == nil {
		return params{}
	}
	return document
}

// overlay returns base with the entries of over added. Nested maps that both have are merged recursively.
func overlay(base, over params) params {
	merged := make(params, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		merged[key] = overlayValue(base[key], value)
	}
	return merged
}

func overlayValue(base, over any) any {
	baseTexts, baseOK := base.(map[string]string)
	overTexts, overOK := over.(map[string]string)
	if baseOK && overOK {
		return map[string]string(labels.Merge(baseTexts, overTexts))
	}
	baseMap, baseOK := asMap(base)
	overMap, overOK := asMap(over)
	if baseOK && overOK {
		return overlay(baseMap, overMap)
	}
	return over
}

// addValues expands a generator's values with the parameters and adds them under "values". Values cannot
// refer to each other, which prevents exponential growth.
func (r *Run) addValues(p params, templates map[string]string) error {
	values := make(map[string]string, len(templates))
	for _, key := range sortedKeys(templates) {
		text, err := r.Engine.String(templates[key], p)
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
		maps.Copy(p, r.shaped(params{"values": maps.Clone(values)}))
	}
}

// selector is a label selector for flattened parameters. Unlike a Kubernetes selector, it accepts any text as
// a value, such as a URL.
type selector []metav1.LabelSelectorRequirement

func parseSelector(given *metav1.LabelSelector) (selector, error) {
	if given == nil {
		return nil, nil
	}
	requirements := slices.Clone(given.MatchExpressions)
	for _, key := range sortedKeys(given.MatchLabels) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{given.MatchLabels[key]},
		})
	}
	for _, requirement := range requirements {
		// Blank the values, so that Kubernetes validates the rest of the requirement.
		requirement.Values = make([]string, len(requirement.Values))
		if _, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}); err != nil {
			return nil, err
		}
	}
	return requirements, nil
}

func (s selector) filter(all []params) []params {
	if len(s) == 0 {
		return all
	}
	return slices.DeleteFunc(all, func(p params) bool { return !s.matches(flatten(p)) })
}

func (s selector) matches(flat map[string]string) bool {
	for _, requirement := range s {
		value, found := flat[requirement.Key]
		if len(requirement.Values) > 0 {
			found = found && slices.Contains(requirement.Values, value)
		}
		wanted := requirement.Operator == metav1.LabelSelectorOpIn || requirement.Operator == metav1.LabelSelectorOpExists
		if found != wanted {
			return false
		}
	}
	return true
}
