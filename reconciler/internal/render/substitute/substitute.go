// Package substitute replaces ${variables} in built objects, as the postBuild of a Flux Kustomization does.
package substitute

import (
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/internal/yamltext"
)

// Options are the arguments of [All].
type Options struct {
	// Objects are in JSON.
	Objects   [][]byte
	Variables map[string]string
	// Strict makes it an error to use a variable that has neither a value nor a default. Otherwise it is empty.
	Strict bool
}

// Result is the outcome for one object.
type Result struct {
	// Object is in JSON. It is nil if there is an Error.
	Object []byte
	Error  string
	// Unset has the variables that have neither a value nor a default, in the order of their first use.
	Unset []string
}

// All substitutes in each object. The object is printed as YAML first, which drops the quotes that a string does not
// need, so a value such as 1 or yes changes its type.
func All(options Options) []Result {
	results := make([]Result, len(options.Objects))
	for i, object := range options.Objects {
		var err error
		if results[i], err = options.one(object); err != nil {
			results[i].Object, results[i].Error = nil, err.Error()
		}
	}
	return results
}

func (o Options) one(object []byte) (result Result, err error) {
	text, err := yaml.JSONToYAML(object)
	if err != nil {
		return result, err
	}
	if tree, err := parse.Parse(string(text)); err == nil {
		result.Unset = o.appendUnset(nil, tree.Root)
	}
	expanded, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		value, set := o.Variables[name]
		return value, set || !o.Strict
	})
	if err != nil {
		return result, fmt.Errorf("envsubst error: variable substitution failed: %w", err)
	}
	if err = yamltext.Check([]byte(expanded)); err == nil {
		result.Object, err = yaml.YAMLToJSON([]byte(expanded))
	}
	if err != nil {
		return result, fmt.Errorf("envsubst error: YAMLToJSON: %w", err)
	}
	if err := json.Unmarshal(result.Object, &map[string]any{}); err != nil {
		return result, fmt.Errorf("UnmarshalJSON: %w", err)
	}
	return result, nil
}

var operatorsWithDefault = []string{"-", ":-", "=", ":=", "+", ":+", "?", ":?"}

func (o Options) appendUnset(names []string, node parse.Node) []string {
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			names = o.appendUnset(names, child)
		}
	case *parse.FuncNode:
		for _, argument := range node.Args {
			names = o.appendUnset(names, argument)
		}
		if _, set := o.Variables[node.Param]; !set && !slices.Contains(operatorsWithDefault, node.Name) && !slices.Contains(names, node.Param) {
			names = append(names, node.Param)
		}
	}
	return names
}
