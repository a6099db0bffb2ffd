package catalog

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// shape recognises the values about which a schema has nothing to say: nothing
// in them to prune, default or refuse. Kubernetes' own code takes a hundred
// times as long to find that out.
//
// It is safe because it only ever says "plainly fine" or "not sure". Whatever
// it is not sure of, such as a null, a pattern or a CEL rule, goes to
// Kubernetes' code, which also words every error.
//
// A nil shape is sure of nothing.
type shape struct {
	kind     string // a JSON type, intOrString, or empty for any
	dateTime bool
	enum     []any
	required []string
	fields   map[string]*shape
	// rest is the shape of a list's items, and of the fields that are not named.
	rest *shape
}

const intOrString = "int-or-string"

// anything is the shape of what a schema leaves open.
var anything = func() *shape {
	s := &shape{}
	s.rest = s
	return s
}()

// resourceShape is shapeOf for a whole object, which may have type and object metadata whatever its schema lists.
func resourceShape(structure *schema.Structural) *shape {
	s := shapeOf(structure)
	if s == nil {
		return nil
	}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		if _, listed := s.fields[name]; !listed {
			s.fields[name] = anything
		}
	}
	if metadata := s.fields["metadata"]; metadata != nil && metadata != anything {
		metadata.rest = anything
	}
	return s
}

func shapeOf(structure *schema.Structural) *shape {
	if structure == nil || structure.XEmbeddedResource || len(structure.XValidations) > 0 ||
		structure.XListType != nil && *structure.XListType != "atomic" {
		return nil
	}
	s := &shape{kind: structure.Type, fields: make(map[string]*shape, len(structure.Properties))}
	if structure.XIntOrString {
		s.kind = intOrString
	}
	if rules := structure.ValueValidation; rules != nil && !s.learn(*rules) {
		return nil
	}
	for name, field := range structure.Properties {
		if field.Default.Object != nil {
			return nil
		}
		s.fields[name] = shapeOf(&field)
	}
	switch more := structure.AdditionalProperties; {
	case structure.Items != nil:
		s.rest = shapeOf(structure.Items)
	case more != nil:
		s.rest = shapeOf(more.Structural)
	case structure.XPreserveUnknownFields:
		s.rest = anything
	}
	return s
}

// learn takes up the rules that a shape can check, and reports whether those are all.
func (s *shape) learn(rules schema.ValueValidation) bool {
	s.required, s.dateTime = rules.Required, s.kind == "string" && rules.Format == "date-time"
	for _, value := range rules.Enum {
		s.enum = append(s.enum, value.Object)
	}
	if s.dateTime || s.kind == "integer" && rules.Format == "int64" {
		rules.Format = ""
	}
	if s.kind == "string" {
		rules.Enum = nil
	}
	rules.Required = nil
	return reflect.ValueOf(rules).IsZero()
}

// fits reports whether a value is plainly fine. Known, if not nil, is a value
// that does fit, so the parts that the two share need not be looked at.
func (s *shape) fits(value, known any) bool {
	if s == nil {
		return false
	}
	switch v := value.(type) {
	case bool:
		return s.is("boolean")
	case int64:
		return s.is("integer") || s.kind == intOrString
	case string:
		return value == known || (s.is("string") || s.kind == intOrString) && (s.enum == nil || slices.Contains(s.enum, value)) && (!s.dateTime || isDateTime(v))
	case []any:
		fitting, _ := known.([]any)
		misfit := func(item any) bool { return !s.rest.fits(item, nil) }
		return v != nil && s.is("array") && (identicalLists(v, fitting) || !slices.ContainsFunc(v, misfit))
	case map[string]any:
		fitting, _ := known.(map[string]any)
		return v != nil && s.is("object") && (identical(v, fitting) || s.fieldsFit(v, fitting))
	}
	return false
}

func (s *shape) is(kind string) bool { return s.kind == kind || s.kind == "" }

func (s *shape) fieldsFit(content, known map[string]any) bool {
	for _, name := range s.required {
		if _, given := content[name]; !given {
			return false
		}
	}
	for name, value := range content {
		field, named := s.fields[name]
		if !named {
			field = s.rest
		}
		if !field.fits(value, known[name]) {
			return false
		}
	}
	return true
}

// isDateTime accepts only the spelling that Kubernetes itself writes.
func isDateTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil && len(text) == len("2006-01-02T15:04:05Z")
}

// identical reports whether two maps are one.
func identical(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func identicalLists(a, b []any) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// screened is a schema validator that is asked only about what does not plainly fit.
type screened struct {
	shape     func() *shape
	validator func() validation.SchemaValidator
}

// screen makes the validator only when it is first needed.
func screen(shape func() *shape, props *apiextensions.JSONSchemaProps) screened {
	return screened{shape, sync.OnceValue(func() validation.SchemaValidator {
		validator, _, err := validation.NewSchemaValidator(props)
		if err != nil {
			panic(err) // validating the definition has made the same validator
		}
		return validator
	})}
}

func (s screened) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	if s.shape().fits(value, nil) {
		return &validate.Result{}
	}
	return s.validator().Validate(value, options...)
}

func (s screened) ValidateUpdate(value, old any, options ...validation.ValidationOption) *validate.Result {
	if s.shape().fits(value, nil) {
		return &validate.Result{}
	}
	return s.validator().ValidateUpdate(value, old, options...)
}
