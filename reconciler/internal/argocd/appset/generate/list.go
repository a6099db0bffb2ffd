package generate

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

func (r *Run) list(g *api.ListGenerator) ([]params, error) {
	var all []params
	for _, raw := range g.Elements {
		var element params
		err := json.Unmarshal(raw.Raw, &element)
		if err != nil {
			return nil, fmt.Errorf("error unmarshling list element %w", err)
		}
		if !r.Expander.GoTemplate {
			if err := checkPlain(element); err != nil {
				return nil, err
			}
		}
		all = append(all, r.toParams(element))
	}
	// The elements of elementsYaml are never flattened or checked.
	var more []params
	if err := yamltext.Unmarshal([]byte(g.ElementsYaml), &more); err != nil {
		return nil, fmt.Errorf("error unmarshling decoded ElementsYaml %w", err)
	}
	return append(all, more...), nil
}

// errNotString has the same malformed ending as Argo CD's message, because users search for that text.
var errNotString = errors.New("error parsing value as string %!w(<nil>)")

// checkPlain checks that an element has only what plain substitution supports: strings, and a map of strings
// under "values".
func checkPlain(element params) error {
	for _, key := range sortedKeys(element) {
		entries := params{key: element[key]}
		if key == "values" {
			var ok bool
			if entries, ok = element[key].(params); !ok {
				return errors.New("error parsing values map")
			}
		}
		for _, value := range entries {
			if _, ok := value.(string); !ok {
				return errNotString
			}
		}
	}
	return nil
}
