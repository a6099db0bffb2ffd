package diff

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// normalizeKnownTypes applies knownTypeFields: it rewrites the listed fields of a custom resource in their
// canonical form.
func normalizeKnownTypes(o object, s *settings.Settings) object {
	kind := kindOf(o).GroupKind()
	var fields []settings.KnownTypeField
	for _, c := range s.Customizations {
		if len(c.KnownTypeFields) > 0 && c.GroupKind() == kind {
			fields = append(fields, c.KnownTypeFields...)
		}
	}
	if fields == nil && kind == (schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}) {
		fields = []settings.KnownTypeField{{Field: "spec.template.spec", Type: "core/v1/PodSpec"}}
	}
	for _, field := range fields {
		if t := field.GoType(); t != nil {
			o = normalizeAsType(o, strings.Split(field.Field, "."), t).(object)
		}
	}
	return o
}

// normalizeAsType decodes the value at a path into a Go type and encodes it again. If the path crosses a
// list, every item of the list is normalized.
func normalizeAsType(value any, path []string, t reflect.Type) any {
	if items, ok := value.([]any); ok {
		items = slices.Clone(items)
		for i, item := range items {
			if _, ok := item.(object); ok {
				items[i] = normalizeAsType(item, path, t)
			}
		}
		return items
	}
	if len(path) > 0 {
		if o, _ := value.(object); o[path[0]] != nil {
			return with(o, normalizeAsType(o[path[0]], path[1:], t), path[0])
		}
		return value
	}
	var normalized any
	if typed := reflect.New(t).Interface(); convertViaJSON(value, typed) != nil || convertViaJSON(typed, &normalized) != nil {
		return value
	}
	return normalized
}
