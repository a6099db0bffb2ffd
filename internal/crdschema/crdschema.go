// Package crdschema builds CustomResourceDefinitions from Go types, so that the API server accepts the same
// fields that a controller reads.
package crdschema

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Props is an OpenAPI schema.
type Props = apiextensionsv1.JSONSchemaProps

// maxNesting is how many levels of a recursive type get a full schema. Deeper levels accept any object,
// because a structural schema cannot be recursive.
const maxNesting = 2

// Options adds what a Go type does not say about its schema. Each function is optional.
type Options struct {
	// Replace may return a schema to use in place of the type's own. outer lists the structs that enclose the type.
	Replace func(t reflect.Type, outer []reflect.Type) (Props, bool)
	// Adjust may change the schema of a struct, which already has the schemas of its fields.
	Adjust func(t reflect.Type, object *Props)
}

// Of returns the schema of a Go type. A field is required unless its JSON tag lets it be omitted. These struct
// tags refine a field's schema: enum, minLength, maxLength, pattern, and schema with the value optional, open or
// opaque.
func Of(t reflect.Type, options Options) Props { return options.schemaOf(t, nil) }

// AnyObject returns the schema of an object that may have any fields.
func AnyObject() Props { return Props{Type: "object", XPreserveUnknownFields: new(true)} }

// Enum returns the strings as the values of an enum.
func Enum(values ...string) []apiextensionsv1.JSON {
	var enum []apiextensionsv1.JSON
	for _, value := range values {
		enum = append(enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))})
	}
	return enum
}

// NewCRD returns the CRD of a namespaced kind that has one version.
func NewCRD(kind schema.GroupVersionKind, plural string, props Props) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: kind.Kind, ListKind: kind.Kind + "List", Singular: strings.ToLower(kind.Kind), Plural: plural,
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &props},
			}},
		},
	}
}

func (o Options) schemaOf(t reflect.Type, outer []reflect.Type) Props {
	if o.Replace != nil {
		if replaced, ok := o.Replace(t, outer); ok {
			return replaced
		}
	}
	switch t {
	case reflect.TypeFor[metav1.ObjectMeta]():
		return Props{Type: "object"}
	case reflect.TypeFor[metav1.Time]():
		return Props{Type: "string", Format: "date-time"}
	case reflect.TypeFor[metav1.Duration]():
		return Props{Type: "string"}
	case reflect.TypeFor[intstr.IntOrString]():
		return Props{XIntOrString: true, AnyOf: []Props{{Type: "integer"}, {Type: "string"}}}
	case reflect.TypeFor[runtime.RawExtension]():
		return AnyObject()
	case reflect.TypeFor[apiextensionsv1.JSON]():
		return Props{XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return o.schemaOf(t.Elem(), outer)
	case reflect.String:
		return Props{Type: "string"}
	case reflect.Bool:
		return Props{Type: "boolean"}
	case reflect.Int:
		return Props{Type: "integer"}
	case reflect.Int32, reflect.Int64:
		return Props{Type: "integer", Format: t.Kind().String()}
	case reflect.Slice:
		return Props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(o.schemaOf(t.Elem(), outer))}}
	case reflect.Map:
		return Props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(o.schemaOf(t.Elem(), outer))}}
	case reflect.Struct:
		return o.objectOf(t, outer)
	}
	panic("crdschema: no schema for " + t.String())
}

func (o Options) objectOf(t reflect.Type, outer []reflect.Type) Props {
	depth := 0
	for _, enclosing := range outer {
		if enclosing == t {
			depth++
		}
	}
	if depth == maxNesting {
		return AnyObject()
	}
	object := Props{Type: "object", Properties: map[string]Props{}}
	o.addFields(&object, t, append(slices.Clip(outer), t))
	if o.Adjust != nil {
		o.Adjust(t, &object)
	}
	slices.Sort(object.Required)
	return object
}

func (o Options) addFields(object *Props, t reflect.Type, outer []reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		if name == "" {
			o.addFields(object, field.Type, outer)
			continue
		}
		object.Properties[name] = applyTags(o.schemaOf(field.Type, outer), field.Tag)
		if !strings.Contains(options, "omit") && field.Tag.Get("schema") != "optional" {
			object.Required = append(object.Required, name)
		}
	}
}

// applyTags applies a field's struct tags to its schema. An "open" object also accepts unknown fields. An
// "opaque" object is only checked for the presence of its required fields.
func applyTags(props Props, tag reflect.StructTag) Props {
	switch tag.Get("schema") {
	case "opaque":
		return Props{Type: "object", Required: props.Required, XPreserveUnknownFields: new(true)}
	case "open":
		props.XPreserveUnknownFields = new(true)
	}
	if values, ok := tag.Lookup("enum"); ok {
		props.Enum = Enum(strings.Split(values, ",")...)
	}
	if length, err := strconv.ParseInt(tag.Get("minLength"), 10, 64); err == nil {
		props.MinLength = &length
	}
	if length, err := strconv.ParseInt(tag.Get("maxLength"), 10, 64); err == nil {
		props.MaxLength = &length
	}
	props.Pattern = tag.Get("pattern")
	return props
}
