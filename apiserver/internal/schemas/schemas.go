// Package schemas holds the OpenAPI models of the built-in kinds, and converts models to the
// structured-merge-diff types that managedFields tracking uses. Everything is built on first use, and shared
// between clusters.
package schemas

import (
	"fmt"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	generated "k8s.io/kubernetes/pkg/generated/openapi"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// definitions returns every built-in model, with OpenAPI v3 references.
var definitions = sync.OnceValue(func() map[string]common.OpenAPIDefinition {
	refs := map[string]spec.Ref{}
	return generated.GetOpenAPIDefinitions(func(name string) spec.Ref {
		ref, ok := refs[name]
		if !ok {
			ref = spec.MustCreateRef("#/components/schemas/" + common.EscapeJsonPointer(name))
			refs[name] = ref
		}
		return ref
	})
})

// Definitions returns the named built-in models and their dependencies, for one run of an OpenAPI builder.
// The builder modifies the models' extensions, so those are copied.
func Definitions(names ...string) map[string]common.OpenAPIDefinition {
	found := map[string]common.OpenAPIDefinition{}
	var add func(names []string)
	add = func(names []string) {
		for _, name := range names {
			definition, exists := definitions()[name]
			if _, seen := found[name]; exists && !seen {
				definition.Schema.Extensions = maps.Clone(definition.Schema.Extensions)
				found[name] = definition
				add(definition.Dependencies)
			}
		}
	}
	add(names)
	return found
}

// Builtin returns the type of a built-in model. It converts only the models that this model depends on.
func Builtin(name string) (typed.ParseableType, error) {
	models, err := builder3.BuildOpenAPIDefinitionsForResources(&common.OpenAPIV3Config{Definitions: Definitions(name)}, name)
	if err != nil {
		return typed.ParseableType{}, err
	}
	return FromModels(models, name)
}

// FromModels returns the type of the model with the given name.
func FromModels(models map[string]*spec.Schema, name string) (typed.ParseableType, error) {
	if models[name] == nil {
		return typed.ParseableType{}, fmt.Errorf("there is no OpenAPI model %s", name)
	}
	converted, err := schemaconv.ToSchemaFromOpenAPI(models, false)
	if err != nil {
		return typed.ParseableType{}, err
	}
	parser := &typed.Parser{Schema: smdschema.Schema{Types: nameInlineTypes(converted.Types)}}
	return parser.Type(name), nil
}

// Versions holds the type of one kind in each of its versions. It implements managedfields.TypeConverter.
type Versions map[schema.GroupVersionKind]func() (typed.ParseableType, error)

// Type returns the type of one version.
func (v Versions) Type(kind schema.GroupVersionKind) (typed.ParseableType, error) {
	load := v[kind]
	if load == nil {
		// Field managers take this error to mean that the version is no longer served.
		return typed.ParseableType{}, runtime.NewNotRegisteredErrForKind("gitopsim", kind)
	}
	return load()
}

// ObjectToTyped validates an object against its type, and returns it as a typed value.
func (v Versions) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	t, err := v.Type(object.GetObjectKind().GroupVersionKind())
	if err != nil {
		return nil, err
	}
	u, ok := object.(*unstructured.Unstructured)
	if !ok {
		return t.FromStructured(object, options...)
	}
	result, err := t.FromUnstructured(u.Object, options...)
	if err != nil {
		// Which errors are reported depends on map order, so validate again with sorted keys.
		_, err = typed.AsTyped(withSortedKeys(u.Object), t.Schema, t.TypeRef, options...)
	}
	return result, err
}

// TypedToObject is the reverse of ObjectToTyped.
func (Versions) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	content, ok := value.AsValue().Unstructured().(map[string]any)
	if !ok {
		return nil, fmt.Errorf("a merged object is a %T, not a map", value.AsValue().Unstructured())
	}
	return &unstructured.Unstructured{Object: content}, nil
}
