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

// KnownTypeField declares that a field of a custom resource has a built-in type, such as core/v1/PodSpec.
type KnownTypeField struct {
	Field string `json:"field"`
	Type  string `json:"type"`
}

// GoType returns the Go type that Type names, or nil if it is unknown.
func (f KnownTypeField) GoType() reflect.Type { return knownTypes()[f.Type] }

func checkKnownTypes(fields []KnownTypeField) error {
	for _, field := range fields {
		if field.GoType() == nil {
			return fmt.Errorf("type '%s' is not supported; use a type such as core/v1/PodSpec or core/Quantity", field.Type)
		}
	}
	return nil
}

// knownTypes holds every type that the core kinds contain, keyed by its name in knownTypeFields.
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
