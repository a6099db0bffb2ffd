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

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// simpleSchema is the fast path for pruning and validating custom resources. It recognises values in which
// the real schema would prune, default and refuse nothing. Kubernetes' own code takes a hundred times as long
// to find that out.
//
// It is safe because its only answers are "certainly valid" and "not sure". Anything that it is not sure of,
// such as a null, a pattern or a CEL rule, goes to Kubernetes' code, which also produces every error message.
//
// A nil simpleSchema accepts nothing.
type simpleSchema struct {
	kind     string // a JSON type, intOrString, or empty for any type
	dateTime bool
	enum     []any
	required []string
	fields   map[string]*simpleSchema
	// rest is the schema of a list's items, or of an object's additional properties.
	rest *simpleSchema
}

const intOrString = "int-or-string"

// anyValue is the simpleSchema of a value that the real schema does not constrain.
var anyValue = func() *simpleSchema {
	s := &simpleSchema{}
	s.rest = s
	return s
}()

// canSkipSchema reports whether Kubernetes' pruner and validator can be skipped for a value.
func canSkipSchema(simplified func() *simpleSchema, value any) bool {
	return shortcuts.Enabled() && simplified().accepts(value, nil)
}

// simplifyRoot is like simplify, but for a whole object. An object may have apiVersion, kind and metadata
// even if its schema does not list them.
func simplifyRoot(structure *schema.Structural) *simpleSchema {
	s := simplify(structure)
	if s == nil {
		return nil
	}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		if _, listed := s.fields[name]; !listed {
			s.fields[name] = anyValue
		}
	}
	if metadata := s.fields["metadata"]; metadata != nil && metadata != anyValue {
		metadata.rest = anyValue
	}
	return s
}

func simplify(structure *schema.Structural) *simpleSchema {
	if structure == nil || structure.XEmbeddedResource || len(structure.XValidations) > 0 ||
		structure.XListType != nil && *structure.XListType != "atomic" {
		return nil
	}
	s := &simpleSchema{kind: structure.Type, fields: make(map[string]*simpleSchema, len(structure.Properties))}
	if structure.XIntOrString {
		s.kind = intOrString
	}
	if rules := structure.ValueValidation; rules != nil && !s.addRules(*rules) {
		return nil
	}
	for name, field := range structure.Properties {
		if field.Default.Object != nil {
			return nil
		}
		s.fields[name] = simplify(&field)
	}
	switch more := structure.AdditionalProperties; {
	case structure.Items != nil:
		s.rest = simplify(structure.Items)
	case more != nil:
		s.rest = simplify(more.Structural)
	case structure.XPreserveUnknownFields:
		s.rest = anyValue
	}
	return s
}

// addRules copies the value validations that a simpleSchema can check, and reports whether there were no
// others.
func (s *simpleSchema) addRules(rules schema.ValueValidation) bool {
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

// accepts reports whether a value is certainly valid. If known is not nil, it is a value that was accepted
// before, and the parts that both values share are not checked again.
func (s *simpleSchema) accepts(value, known any) bool {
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
		accepted, _ := known.([]any)
		rejected := func(item any) bool { return !s.rest.accepts(item, nil) }
		return v != nil && s.is("array") && (sameList(v, accepted) || !slices.ContainsFunc(v, rejected))
	case map[string]any:
		accepted, _ := known.(map[string]any)
		return v != nil && s.is("object") && (sameMap(v, accepted) || s.acceptsFields(v, accepted))
	}
	return false
}

func (s *simpleSchema) is(kind string) bool { return s.kind == kind || s.kind == "" }

func (s *simpleSchema) acceptsFields(content, known map[string]any) bool {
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
		if !field.accepts(value, known[name]) {
			return false
		}
	}
	return true
}

// isDateTime accepts only the timestamp format that Kubernetes itself writes.
func isDateTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil && len(text) == len("2006-01-02T15:04:05Z")
}

// sameMap reports whether a and b are the same map in memory.
func sameMap(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

func sameList(a, b []any) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// fastValidator runs Kubernetes' schema validator only on values that the simpleSchema does not accept.
type fastValidator struct {
	simpleSchema func() *simpleSchema
	validator    func() validation.SchemaValidator
}

// newFastValidator returns a fastValidator that builds Kubernetes' validator on first use.
func newFastValidator(simpleSchema func() *simpleSchema, props *apiextensions.JSONSchemaProps) fastValidator {
	return fastValidator{simpleSchema, sync.OnceValue(func() validation.SchemaValidator {
		validator, _, err := validation.NewSchemaValidator(props)
		if err != nil {
			panic(err) // validation of the CRD has already built the same validator
		}
		return validator
	})}
}

func (s fastValidator) Validate(value any, options ...validation.ValidationOption) *validate.Result {
	if canSkipSchema(s.simpleSchema, value) {
		return &validate.Result{}
	}
	return s.validator().Validate(value, options...)
}

func (s fastValidator) ValidateUpdate(value, old any, options ...validation.ValidationOption) *validate.Result {
	if canSkipSchema(s.simpleSchema, value) {
		return &validate.Result{}
	}
	return s.validator().ValidateUpdate(value, old, options...)
}
