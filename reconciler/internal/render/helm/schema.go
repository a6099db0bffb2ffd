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

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/remote"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

const schemaURL = "file:///values.schema.json"

// validate returns how values break the schemas of a chart and its subcharts, or "".
func validate(loaded *chart.Chart, values map[string]any, outside Outside) string {
	faults := ""
	if loaded.Schema != nil {
		references := &referenceLoader{outside: outside}
		err := conform(values, loaded.Schema, references)
		if references.missing != nil {
			outside.Notice(fmt.Sprintf("the values of chart %s were not checked against its schema: %v", loaded.Name(), references.missing))
		} else if err != nil {
			faults = fmt.Sprintf("%s:\n%v\n", loaded.Name(), err)
		}
	}
	for _, subchart := range loaded.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			faults += validate(subchart, own, outside)
		}
	}
	return faults
}

func conform(values map[string]any, schemaText []byte, references jsonschema.URLLoader) error {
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

// sortCauses undoes the map order that faults are found in.
func sortCauses(invalid *jsonschema.ValidationError) {
	if extra, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	for _, cause := range invalid.Causes {
		sortCauses(cause)
	}
	slices.SortFunc(invalid.Causes, func(a, b *jsonschema.ValidationError) int { return strings.Compare(a.Error(), b.Error()) })
}

// referenceLoader fetches the schemas that a schema refers to, never from this machine's files.
type referenceLoader struct {
	outside Outside
	missing error
}

func (l *referenceLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil // Helm lets anything pass for a URN
	}
	if !remote.IsHTTP(url) {
		return nil, tree.ErrOutside
	}
	text, err := l.outside.Get(url)
	if remote.AsMissing(err) != nil {
		l.missing = err
	}
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}
