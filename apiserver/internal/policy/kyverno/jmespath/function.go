package jmespath

import (
	"fmt"
	"strings"

	library "github.com/kyverno/go-jmespath"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
)

// arguments are the arguments of a call, which have the types of the function's signature.
type arguments []any

// text returns a string, or a number as text.
func (a arguments) text(i int) string {
	text, _ := scalar.Text(a[i])
	return text
}

func (a arguments) number(i int) float64 { return a[i].(float64) }

// define describes a function. The signature lists the types of its arguments, as in "string string|number".
func define(name, signature string, body func(arguments) (any, error)) library.FunctionEntry {
	entry := library.FunctionEntry{Name: name}
	for argument := range strings.FieldsSeq(signature) {
		var spec library.ArgSpec
		for alternative := range strings.SplitSeq(argument, "|") {
			spec.Types = append(spec.Types, library.JpType(alternative))
		}
		entry.Arguments = append(entry.Arguments, spec)
	}
	entry.Handler = func(values []any) (any, error) {
		result, err := body(values)
		if err != nil {
			return nil, fmt.Errorf("JMESPath function '%s': %w", name, err)
		}
		return result, nil
	}
	return entry
}

// total describes a function that cannot fail.
func total(name, signature string, body func(arguments) any) library.FunctionEntry {
	return define(name, signature, func(a arguments) (any, error) { return body(a), nil })
}

// List returns a slice as a JSON list.
func List[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}
