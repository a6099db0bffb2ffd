package helm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

const schemaURL = "file:///values.schema.json"

// validateValues describes how values violate the schemas of a chart and its subcharts. It returns "" if they do not.
func (t *Templater) validateValues(loaded *chart.Chart, values map[string]any) string {
	violations := ""
	if loaded.Schema != nil {
		references := &referenceLoader{fetcher: t.fetcher}
		err := validateSchema(values, loaded.Schema, references)
		if references.missing != nil {
			t.notices = append(t.notices, fmt.Sprintf("the values of chart %s were not checked against its schema: %v", loaded.Name(), references.missing))
		} else if err != nil {
			violations = fmt.Sprintf("%s:\n%v\n", loaded.Name(), err)
		}
	}
	for _, subchart := range loaded.Dependencies() {
		if subchartValues, ok := values[subchart.Name()].(map[string]any); ok {
			violations += t.validateValues(subchart, subchartValues)
		}
	}
	return violations
}

func validateSchema(values map[string]any, schemaText []byte, references jsonschema.URLLoader) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaText))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(references)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if err != nil {
		return err
	}
	err = schema.Validate(values)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		sortCauses(invalid)
		_, causes, _ := strings.Cut(invalid.Error(), "\n")
		return errors.New(causes)
	}
	return err
}

// sortCauses makes the message deterministic: the validator finds violations in map order.
func sortCauses(invalid *jsonschema.ValidationError) {
	if extra, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	for _, cause := range invalid.Causes {
		sortCauses(cause)
	}
	slices.SortFunc(invalid.Causes, func(a, b *jsonschema.ValidationError) int { return strings.Compare(a.Error(), b.Error()) })
}

// referenceLoader downloads the schemas that a schema refers to. It never reads local files.
type referenceLoader struct {
	fetcher render.Fetcher
	missing error
}

func (l *referenceLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // Helm resolves a URN to a schema that accepts anything
	}
	if !fetch.IsHTTP(url) {
		return nil, filetree.ErrOutside
	}
	text, err := l.fetcher.Get(url)
	if fetch.AsMissing(err) != nil {
		l.missing = err
	}
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}
