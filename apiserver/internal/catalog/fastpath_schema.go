package catalog

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// simpleSchema is the fast path for pruning and validating custom resources. It recognises values in which
// the real schema would prune, default and refuse nothing. Kubernetes' own code takes a hundred times as long
// to find that out.
//
// It is safe because its only answers are "certainly valid" and "not sure". Anything that it is not sure of,
// such as a null, a keyed list or a CEL rule, goes to Kubernetes' code, which also produces every error message.
//
// A nil simpleSchema accepts nothing.
type simpleSchema struct {
	kind     string // a JSON type, intOrString, or empty for any type
	dateTime bool
	enum     []any
	pattern  *regexp.Regexp
	// bounds limit an integer, the characters of a string or the items of a list.
	bounds *bounds
	// required has the fields that must be present, and those that would be defaulted if they were not.
	required []string
	fields   map[string]*simpleSchema
	// rest is the schema of a list's items, or of an object's additional properties.
	rest *simpleSchema
}

type bounds struct{ least, most float64 }

func (b *bounds) contain(n int64) bool {
	return b == nil || float64(n) >= b.least && float64(n) <= b.most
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
			s.required = append(slices.Clip(s.required), name)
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
	switch s.kind {
	case "string":
		if pattern, err := regexp.Compile(rules.Pattern); err == nil && rules.Pattern != "" {
			s.pattern, rules.Pattern = pattern, ""
		}
		s.bounds, rules.Enum = takeBounds(&rules.MinLength, &rules.MaxLength), nil
	case "array":
		s.bounds = takeBounds(&rules.MinItems, &rules.MaxItems)
	case "integer":
		s.bounds = takeBounds(&rules.Minimum, &rules.Maximum)
	}
	rules.Required = nil
	return reflect.ValueOf(rules).IsZero()
}

// takeBounds removes a pair of limits from a schema's rules, and returns them unless there are none. It leaves limits
// that are fractions or are too large to compare exactly.
func takeBounds[T int64 | float64](least, most **T) *bounds {
	if *least == nil && *most == nil {
		return nil
	}
	const largest = 1 << 52
	b := &bounds{float64(ptr.Deref(*least, -largest)), float64(ptr.Deref(*most, largest))}
	if exact := func(n float64) bool { return n == math.Trunc(n) && math.Abs(n) <= largest }; exact(b.least) && exact(b.most) {
		*least, *most = nil, nil
	}
	return b
}

// accepts reports whether a value is certainly valid. If known is not nil, it is a value that was accepted
// before, and the parts that both values share are not checked again.
func (s *simpleSchema) accepts(value, known any) bool {
	if identical := known != nil && jsonvalue.Identical(value, known); identical || s == nil {
		return identical
	}
	switch v := value.(type) {
	case bool:
		return s.is("boolean")
	case int64:
		return (s.is("integer") || s.kind == intOrString) && s.bounds.contain(v)
	case string:
		return (s.is("string") || s.kind == intOrString) && (s.enum == nil || slices.Contains(s.enum, value)) && s.acceptsText(v)
	case []any:
		accepted, _ := known.([]any)
		return v != nil && s.is("array") && s.bounds.contain(int64(len(v))) && s.acceptsItems(v, accepted)
	case map[string]any:
		accepted, _ := known.(map[string]any)
		return v != nil && s.is("object") && s.acceptsFields(v, accepted)
	}
	return false
}

func (s *simpleSchema) acceptsText(text string) bool {
	return (!s.dateTime || isDateTime(text)) && (s.pattern == nil || s.pattern.MatchString(text)) &&
		(s.bounds == nil || s.bounds.contain(int64(utf8.RuneCountInString(text))))
}

func (s *simpleSchema) acceptsItems(list, known []any) bool {
	for i, item := range list {
		if !s.rest.accepts(item, itemAt(known, i)) {
			return false
		}
	}
	return true
}

// itemAt returns an item of a list, or nil if the list is too short.
func itemAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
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
