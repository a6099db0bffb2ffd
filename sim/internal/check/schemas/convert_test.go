package schemas

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAPropertyIsConverted(t *testing.T) {
	const open = `{"x-kubernetes-preserve-unknown-fields":true}`
	for property, want := range map[string]string{
		`{"type": "string", "description": "d", "enum": ["a"], "default": "a"}`: `{"default":"a","enum":["a"],"type":"string"}`,
		`{"type": ["string", "null"]}`:                                          `{"nullable":true,"type":"string"}`,
		`{"oneOf": [{"type": "string"}, {"type": "integer"}]}`:                  `{"x-kubernetes-int-or-string":true}`,
		`{"anyOf": [{"type": "string"}, {"type": "array"}]}`:                    open,
		`{"type": "integer", "exclusiveMinimum": 0}`:                            `{"exclusiveMinimum":true,"minimum":0,"type":"integer"}`,
		`{"type": "array"}`: `{"items":` + open + `,"type":"array"}`,
		`{"type": "object", "additionalProperties": {"type": "string"}}`:                                             `{"additionalProperties":{"type":"string"},"type":"object"}`,
		`{"properties": {"a": true}, "additionalProperties": false}`:                                                 `{"properties":{"a":` + open + `},"type":"object"}`,
		`{"properties": {"a": {"type": "string"}}}`:                                                                  `{"properties":{"a":{"type":"string"}},"type":"object","x-kubernetes-preserve-unknown-fields":true}`,
		`{"$ref": "#/$defs/loop"}`:                                                                                   `{"items":` + open + `,"type":"array"}`,
		`{"$ref": "https://example.com/other.json"}`:                                                                 open,
		`{"type": "string", "x-kubernetes-validations": [{"rule": "self != 'a'"}]}`:                                  `{"type":"string","x-kubernetes-validations":[{"rule":"self != 'a'"}]}`,
		`{"type": "string", "default": 1}`:                                                                           `{"type":"string"}`,
		`{"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}], "not": {"description": "not a CRD"}}`: `{"anyOf":[{"format":"ipv4"},{"format":"ipv6"}],"type":"string"}`,
	} {
		root, err := fromJSONSchema([]byte(`{"$defs": {"loop": {"type": "array", "items": {"$ref": "#/$defs/loop"}}}, "properties": {"spec": ` + property + `}}`))
		if err != nil {
			t.Errorf("%s: %v", property, err)
			continue
		}
		if got, _ := json.Marshal(root["properties"].(fields)["spec"]); string(got) != want {
			t.Errorf("%s gives %s, want %s", property, got, want)
		}
	}
}

func TestAFileThatIsNoSchemaIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"": "not valid JSON", "{\n\n<html>": "line 3 is not valid JSON", "[]": "not the JSON schema", `{"message": "Not Found"}`: "not the JSON schema",
		`{"properties": {"spec": {"type": "text"}}}`: "would refuse it",
	} {
		if _, err := fromJSONSchema([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	if _, err := fromJSONSchema([]byte("\ufeff{\r\n\"type\": \"object\"}")); err != nil {
		t.Errorf("a byte order mark gives %v", err)
	}
}

func TestALocationStaysInTheCheckout(t *testing.T) {
	for location, valid := range map[Location]bool{
		"schemas": true, "./schemas/": true, "https://example.com/{{ .Group }}/{{.ResourceKind}}.json": true,
		"../schemas": false, "/schemas": false, "": false, "file:///schemas": false, "https://{{.Group}}/a.json": false, "schemas/{{.Kind}}.json": false,
	} {
		if err := location.Check(); (err == nil) != valid {
			t.Errorf("%q gives %v", location, err)
		}
	}
}
