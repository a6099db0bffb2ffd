package settings

import (
	"fmt"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
)

// KnownTypeField gives part of a custom resource a built-in type, such as core/v1/PodSpec.
type KnownTypeField struct {
	Field string `json:"field"`
	Type  string `json:"type"`
}

// GoType returns the type that is named, or nil if there is none.
func (f KnownTypeField) GoType() reflect.Type { return knownTypes()[f.Type] }

func checkKnownTypes(fields []KnownTypeField) error {
	for _, field := range fields {
		if field.GoType() == nil {
			return fmt.Errorf("type '%s' is not supported; name one such as core/v1/PodSpec or core/Quantity", field.Type)
		}
	}
	return nil
}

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
