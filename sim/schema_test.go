package sim_test

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/scenario"
)

func TestTheSchemaDescribesTheFormat(t *testing.T) {
	schema := jsonschema.NewCompiler().MustCompile("../docs/scenario.schema.json")
	for _, file := range scenarioFiles(t) {
		text, _ := os.ReadFile(file)
		data, _ := yaml.YAMLToJSON(text)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	hasFields(t, schema, reflect.TypeFor[scenario.Scenario]())
}

// hasFields checks that the schema has every field that the parser accepts.
func hasFields(t *testing.T, schema *jsonschema.Schema, of reflect.Type) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if schema.Items2020 != nil {
		schema = schema.Items2020.Ref
	}
	if schema == nil || schema.Properties == nil {
		return
	}
	for field := range of.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case name == "-", !field.IsExported() && !field.Anonymous:
		case name == "":
			hasFields(t, schema, field.Type)
		case schema.Properties[name] == nil:
			t.Errorf("the schema lacks %q of %s", name, of)
		default:
			hasFields(t, schema.Properties[name], field.Type)
		}
	}
}
