package config

import (
	"bytes"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

const docsFolder = "../../../../docs/"

func TestTheSchemaHasTheParsersFields(t *testing.T) {
	sameFields(t, jsonschema.NewCompiler().MustCompile(docsFolder+"config.schema.json"), reflect.TypeFor[Config]())
}

func sameFields(t *testing.T, schema *jsonschema.Schema, of reflect.Type) {
	if schema.Ref != nil {
		schema = schema.Ref
	}
	switch of.Kind() {
	case reflect.Slice:
		if schema.Items2020 != nil {
			sameFields(t, schema.Items2020, of.Elem())
		}
	case reflect.Struct:
		var names []string
		for field := range of.Fields() {
			name := field.Tag.Get("yaml")
			if names = append(names, name); schema.Properties[name] != nil {
				sameFields(t, schema.Properties[name], field.Type)
			}
		}
		if got := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
			t.Errorf("the schema gives %s the fields %v, want %v", of, got, names)
		}
	}
}

func TestTheSchemaAndTheParserAgree(t *testing.T) {
	manual, err := os.ReadFile(docsFolder + "check.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)## .gitopsim.yaml.*?```yaml\n(.*?)```").FindSubmatch(manual)[1]
	schema := jsonschema.NewCompiler().MustCompile(docsFolder + "config.schema.json")
	for text, valid := range map[string]bool{
		string(example):                       true,
		"":                                    true,
		"root: [apps]":                        false,
		"roots: [{namespace: argocd}]":        false,
		"clusters: [{server: east}]":          false,
		"assume: {crds: [Certificate]}":       false,
		"assume: {objects: [Secret token]}":   false,
		"protect: [ledgers.example.com]":      false,
		"accept: [{app: shop}]":               false,
		"accept: [{reason: it is a cache}]":   false,
		"accept: [{app: shop, reason: test}]": true,
	} {
		data, _ := yaml.YAMLToJSON([]byte(text))
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		_, parseErr := Parse([]byte(text), []string{"deletion"})
		if schemaErr := schema.Validate(value); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%s\nwant valid: %v; the schema says %v, and the parser %v", text, valid, schemaErr, parseErr)
		}
	}
}
