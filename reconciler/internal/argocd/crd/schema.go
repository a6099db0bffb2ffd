package crd

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

type props = apiextensionsv1.JSONSchemaProps

// maxNesting is how many levels of a recursive type get a full schema. Deeper levels accept any object,
// because a structural schema cannot be recursive.
const maxNesting = 2

// schemaOf returns the JSON schema of a Go type. outer lists the structs that enclose the type.
func schemaOf(t reflect.Type, outer []reflect.Type) props {
	switch t {
	case reflect.TypeFor[metav1.ObjectMeta]():
		return props{Type: "object"}
	case reflect.TypeFor[metav1.Time]():
		return props{Type: "string", Format: "date-time"}
	case reflect.TypeFor[intstr.IntOrString]():
		return props{XIntOrString: true, AnyOf: []props{{Type: "integer"}, {Type: "string"}}}
	case reflect.TypeFor[runtime.RawExtension]():
		return props{Type: "object", XPreserveUnknownFields: new(true)}
	case reflect.TypeFor[apiextensionsv1.JSON]():
		return props{XPreserveUnknownFields: new(true)}
	case reflect.TypeFor[api.ApplicationSource](), reflect.TypeFor[api.SourceHydrator]():
		// In a status, these types only repeat what was validated in the spec, so they accept any object. Their ten
		// copies would make up most of the schema, which every new cluster validates and compiles.
		if slices.Contains(outer, reflect.TypeFor[api.ApplicationStatus]()) {
			return props{Type: "object", XPreserveUnknownFields: new(true)}
		}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), outer)
	case reflect.String:
		return props{Type: "string"}
	case reflect.Bool:
		return props{Type: "boolean"}
	case reflect.Int64:
		return props{Type: "integer", Format: "int64"}
	case reflect.Slice:
		return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(t.Elem(), outer))}}
	case reflect.Map:
		return props{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(schemaOf(t.Elem(), outer))}}
	case reflect.Struct:
		return objectOf(t, outer)
	}
	panic("crd: no schema for " + t.String())
}

func objectOf(t reflect.Type, outer []reflect.Type) props {
	depth := 0
	for _, enclosing := range outer {
		if enclosing == t {
			depth++
		}
	}
	if depth == maxNesting {
		return props{Type: "object", XPreserveUnknownFields: new(true)}
	}
	object := props{Type: "object", Properties: map[string]props{}}
	addFields(&object, t, append(slices.Clip(outer), t))
	slices.Sort(object.Required)
	return object
}

func addFields(object *props, t reflect.Type, outer []reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			addFields(object, field.Type, outer)
			continue
		}
		object.Properties[name] = applyTags(schemaOf(field.Type, outer), field.Tag)
		if !strings.Contains(options, "omit") && field.Tag.Get("schema") != "optional" {
			object.Required = append(object.Required, name)
		}
	}
}

// applyTags applies a field's struct tags to its schema. An "open" object also accepts unknown fields. An
// "opaque" object is only checked for the presence of its required fields.
func applyTags(schema props, tag reflect.StructTag) props {
	switch tag.Get("schema") {
	case "opaque":
		return props{Type: "object", Required: schema.Required, XPreserveUnknownFields: new(true)}
	case "open":
		schema.XPreserveUnknownFields = new(true)
	}
	if values, ok := tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(values, ",") {
			schema.Enum = append(schema.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))})
		}
	}
	if length, err := strconv.ParseInt(tag.Get("minLength"), 10, 64); err == nil {
		schema.MinLength = &length
	}
	if length, err := strconv.ParseInt(tag.Get("maxLength"), 10, 64); err == nil {
		schema.MaxLength = &length
	}
	schema.Pattern = tag.Get("pattern")
	return schema
}
