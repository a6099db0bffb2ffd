package diff

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gitopsim/gitopsim/reconciler/internal/settings"
)

// knownTypes holds, by the names that knownTypeFields uses, every type that the core kinds are made of.
var knownTypes = sync.OnceValue(func() map[string]reflect.Type {
	known := map[string]reflect.Type{
		"core/Quantity":    reflect.TypeFor[resource.Quantity](),
		"meta/v1/Duration": reflect.TypeFor[metav1.Duration](),
	}
	core := reflect.TypeFor[corev1.Pod]().PkgPath()
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		if t.Name() != "" {
			if t.PkgPath() != core || known["core/v1/"+t.Name()] != nil {
				return
			}
			known["core/v1/"+t.Name()] = t
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(t.Elem())
		case reflect.Struct:
			for i := range t.NumField() {
				visit(t.Field(i).Type)
			}
		}
	}
	for _, t := range scheme.Scheme.KnownTypes(corev1.SchemeGroupVersion) {
		visit(t)
	}
	return known
})

// respellKnownTypes gives the typed parts of a custom resource their canonical spelling.
func respellKnownTypes(o object, s *settings.Settings) object {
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
		if t, found := knownTypes()[field.Type]; found {
			o = respell(o, strings.Split(field.Field, "."), t).(object)
		}
	}
	return o
}

// respell passes the value at a path through a type. A list on the way stands for each of its items.
func respell(value any, path []string, t reflect.Type) any {
	if items, ok := value.([]any); ok {
		items = slices.Clone(items)
		for i, item := range items {
			if _, ok := item.(object); ok {
				items[i] = respell(item, path, t)
			}
		}
		return items
	}
	if len(path) > 0 {
		if o, _ := value.(object); o[path[0]] != nil {
			return with(o, respell(o[path[0]], path[1:], t), path[0])
		}
		return value
	}
	var respelt any
	if typed := reflect.New(t).Interface(); recode(value, typed) != nil || recode(typed, &respelt) != nil {
		return value
	}
	return respelt
}
