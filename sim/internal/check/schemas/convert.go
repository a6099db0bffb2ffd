package schemas

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

type fields = map[string]any

const (
	preserveUnknown = "x-kubernetes-preserve-unknown-fields"
	intOrString     = "x-kubernetes-int-or-string"
	// maxNodes bounds a schema whose references expand to far more than its text.
	maxNodes = 200_000
)

// valueKeywords mean the same in a JSON schema and in a CRD, and may also stand inside allOf, anyOf, oneOf and not.
var valueKeywords = []string{
	"enum", "format", "pattern", "required", "minimum", "maximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
}

// kubernetesKeywords are left in a catalogue by the CRD that it was made from.
var kubernetesKeywords = []string{
	"default", "nullable", preserveUnknown, "x-kubernetes-embedded-resource", "x-kubernetes-validations",
	"x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type",
}

// fromJSONSchema converts a JSON schema to the structural schema of a CRD. What a CRD cannot express accepts any value.
func fromJSONSchema(text []byte) (fields, error) {
	root, err := decode(text)
	if err != nil {
		return nil, err
	}
	// A schema that was not made from a CRD may use Kubernetes' keywords in ways that an API server refuses.
	for _, plain := range []bool{false, true} {
		c := converter{root: root, plain: plain}
		converted := c.convertRoot()
		if c.nodes > maxNodes {
			return nil, fmt.Errorf("it expands to more than %d schemas", maxNodes)
		}
		if converted["properties"] == nil && converted["type"] != "object" {
			return nil, errors.New("it is not the JSON schema of an object")
		}
		if err = checkSchema(converted); err == nil {
			return converted, nil
		}
	}
	return nil, fmt.Errorf("an API server would refuse it as the schema of a CRD: %w", err)
}

func decode(text []byte) (root fields, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	var raw json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &raw)); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
	}
	if utiljson.Unmarshal(text, &root) != nil {
		return nil, errors.New("it is not the JSON schema of an object")
	}
	return root, nil
}

type converter struct {
	root fields
	// plain leaves out Kubernetes' own keywords, and the combinations of schemas.
	plain bool

	// strict is true once an object has forbidden additional properties.
	strict bool
	// following has the references that are being expanded.
	following []string
	nodes     int
}

func (c *converter) convertRoot() fields {
	root := c.convert(c.root)
	properties, _ := root["properties"].(fields)
	if properties == nil {
		return root
	}
	// The API server validates these itself.
	properties["apiVersion"], properties["kind"], properties["metadata"] = fields{"type": "string"}, fields{"type": "string"}, fields{"type": "object"}
	if properties["status"] == nil {
		properties["status"] = fields{preserveUnknown: true}
	}
	// The tools that make catalogues forbid additional properties everywhere but at the root.
	if c.strict && c.root[preserveUnknown] != true {
		delete(root, preserveUnknown)
	}
	delete(root, "nullable")
	return root
}

func (c *converter) convert(schema any) fields {
	in, _ := schema.(fields)
	if c.nodes++; c.nodes > maxNodes {
		return fields{preserveUnknown: true}
	}
	if reference, ok := in["$ref"].(string); ok {
		return c.follow(reference)
	}
	if only, _ := in["allOf"].([]any); len(only) == 1 && in["type"] == nil && in["properties"] == nil {
		return c.convert(only[0]) // this is how a reference is given a description
	}
	out := valueValidations(in)
	for _, keyword := range kubernetesKeywords {
		if value, given := in[keyword]; given && (!c.plain || keyword == "nullable" || keyword == preserveUnknown) {
			out[keyword] = runtime.DeepCopyJSONValue(value)
		}
	}
	types := typesOf(in)
	if i := slices.Index(types, "null"); i >= 0 {
		types, out["nullable"] = slices.Delete(types, i, i+1), true
	}
	switch {
	case in[intOrString] == true, in["format"] == "int-or-string", slices.Equal(types, []string{"integer", "string"}):
		out[intOrString] = true
		delete(out, "format")
	case len(types) == 1:
		out["type"] = types[0]
		c.convertChildren(in, out)
		if !c.plain {
			addCombinations(in, out)
		}
	default:
		out[preserveUnknown] = true
	}
	return out
}

// follow expands a reference such as "#/definitions/port". One that leads to another file, or back to itself,
// accepts any value.
func (c *converter) follow(reference string) fields {
	pointer, local := strings.CutPrefix(reference, "#/")
	target, found, _ := unstructured.NestedFieldNoCopy(c.root, strings.Split(pointer, "/")...)
	if !local || !found || slices.Contains(c.following, reference) {
		return fields{preserveUnknown: true}
	}
	c.following = append(c.following, reference)
	defer func() { c.following = c.following[:len(c.following)-1] }()
	return c.convert(target)
}

func (c *converter) convertChildren(in, out fields) {
	if out["type"] == "array" {
		out["items"] = c.convert(in["items"])
	}
	if out["type"] != "object" {
		return
	}
	properties, _ := in["properties"].(fields)
	converted := fields{}
	for name, property := range properties {
		converted[name] = c.convert(property)
	}
	others, describesOthers := in["additionalProperties"].(fields)
	switch {
	case describesOthers && len(properties) == 0:
		out["additionalProperties"] = c.convert(others)
	case in["additionalProperties"] == false && in["patternProperties"] == nil:
		c.strict = true // the API server drops unknown fields
	default:
		out[preserveUnknown] = true
	}
	if len(converted) > 0 {
		out["properties"] = converted
	}
}

// typesOf returns the types that a schema allows, in order. It returns none if the schema allows all.
func typesOf(in fields) (types []string) {
	switch given := in["type"].(type) {
	case string:
		return []string{given}
	case []any:
		for _, name := range given {
			types = append(types, fmt.Sprint(name))
		}
	default:
		if in["properties"] != nil {
			return []string{"object"}
		}
		for _, keyword := range []string{"oneOf", "anyOf"} {
			alternatives, _ := in[keyword].([]any)
			for _, alternative := range alternatives {
				inner, _ := alternative.(fields)
				if len(typesOf(inner)) == 0 {
					return nil
				}
				types = append(types, typesOf(inner)...)
			}
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func valueValidations(in fields) fields {
	out := fields{}
	for _, keyword := range valueKeywords {
		if value, given := in[keyword]; given {
			out[keyword] = runtime.DeepCopyJSONValue(value)
		}
	}
	if value, given := in["const"]; given {
		out["enum"] = []any{runtime.DeepCopyJSONValue(value)}
	}
	// Since draft 6 of JSON Schema, these hold the bound itself.
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		switch value := in[exclusive].(type) {
		case bool:
			out[exclusive] = value
		case int64, float64:
			out[exclusive], out[bound] = true, value
		}
	}
	return out
}

// addCombinations copies allOf, anyOf, oneOf and not, where they hold only what a CRD allows in them.
func addCombinations(in, out fields) {
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not"} {
		if value, given := in[keyword]; given && onlyValidatesValues(value) {
			out[keyword] = runtime.DeepCopyJSONValue(value)
			dropAdditionalProperties(out[keyword]) // the tools that make catalogues add that here too
		}
	}
}

func onlyValidatesValues(schema any) bool {
	if list, isList := schema.([]any); isList {
		return !slices.ContainsFunc(list, func(item any) bool { return !onlyValidatesValues(item) })
	}
	in, isSchema := schema.(fields)
	for keyword, value := range in {
		switch keyword {
		case "allOf", "anyOf", "oneOf", "not", "items":
			isSchema = isSchema && onlyValidatesValues(value)
		case "properties":
			properties, _ := value.(fields)
			isSchema = isSchema && onlyValidatesValues(slices.Collect(maps.Values(properties)))
		default:
			isSchema = isSchema && (slices.Contains(valueKeywords, keyword) || keyword == "additionalProperties" && value == false)
		}
	}
	return isSchema
}

func dropAdditionalProperties(schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			dropAdditionalProperties(item)
		}
	case fields:
		for keyword, value := range schema {
			if keyword == "additionalProperties" && value == false {
				delete(schema, keyword)
			}
			dropAdditionalProperties(value)
		}
	}
}
