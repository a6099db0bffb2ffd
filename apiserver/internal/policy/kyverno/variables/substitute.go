package variables

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Has reports whether a JSON value has a variable or a reference, or an escaped one, so that Substitute could change it.
func Has(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "{{") || strings.Contains(value, "$(")
	case []any:
		return slices.ContainsFunc(value, Has)
	case map[string]any:
		for key, item := range value {
			if Has(key) || Has(item) {
				return true
			}
		}
	}
	return false
}

// Substitute returns a JSON value with its references and variables filled in, in keys too. A string that is one
// variable and nothing else becomes that variable's value, of whatever type.
func (s Scope) Substitute(document any) (any, error) { return s.SubstituteAt(document, nil) }

// SubstituteAt is like Substitute, for a value that is found at a path in its rule. Errors name the path.
func (s Scope) SubstituteAt(document any, path []string) (any, error) {
	if !Has(document) {
		return document, nil
	}
	return substitution{Scope: s, document: document, depth: len(path)}.value(document, slices.Clip(path))
}

// SubstituteText is like Substitute, for a text that must stay a text.
func (s Scope) SubstituteText(text string) (string, error) {
	value, err := s.Substitute(text)
	return asText(value), err
}

type substitution struct {
	Scope
	document any
	depth    int // how many steps of a path lead to the document
}

func (s substitution) value(value any, path []string) (_ any, err error) {
	s.Budget.Spend(1)
	switch value := value.(type) {
	case string:
		return s.text(value, path)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			if list[i], err = s.value(item, append(path, strconv.Itoa(i))); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		return s.object(value, path)
	}
	return value, nil
}

func (s substitution) object(source map[string]any, path []string) (any, error) {
	object := make(map[string]any, len(source))
	for _, key := range slices.Sorted(maps.Keys(source)) {
		substituted, err := s.text(key, path)
		if err != nil {
			return nil, err
		}
		name, ok := substituted.(string)
		if substituted == nil {
			name = key
		} else if !ok {
			return nil, fmt.Errorf("expected string after substituting variables in key %q", key)
		}
		if object[name], err = s.value(source[key], append(path, key)); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// text fills in the innermost variables, and repeats that while the result has more. A variable written {{- x }} is
// shallow: variables in its value are left as they are.
func (s substitution) text(text string, path []string) (any, error) {
	text, err := s.resolveReferences(text, path)
	if err != nil {
		return nil, err
	}
	for spans := find(text); len(spans) > 0; spans = find(text) {
		var result strings.Builder
		copied := 0
		for _, span := range spans {
			expression, isShallow := span.expression(text)
			value, err := s.resolve(expression, path)
			if err != nil || span.end-span.start == len(text) {
				return value, err
			}
			replacement := asText(value)
			if isShallow {
				replacement = strings.ReplaceAll(replacement, "{{", `\{{`)
			}
			result.WriteString(text[copied:span.start] + replacement)
			copied = span.end
		}
		text = result.String() + text[copied:]
		s.Budget.SpendBytes(len(text))
	}
	return strings.ReplaceAll(text, `\{{`, "{{"), nil
}

func (s substitution) resolve(expression string, path []string) (any, error) {
	if expression == "@" {
		expression = s.currentField(path[s.depth:])
	}
	if s.IsDelete {
		expression = strings.ReplaceAll(expression, "request.object", "request.oldObject")
	}
	value, err := s.Query(expression)
	if err != nil {
		return nil, fmt.Errorf("failed to resolve %s at path %s: %w", expression, strings.Join(append([]string{""}, path...), "/"), err)
	}
	s.Budget.SpendValue(value)
	return value, nil
}

// currentField returns the expression that {{ @ }} stands for: the field of the object that is at the same path.
func (s substitution) currentField(path []string) string {
	expression := "request.object"
	if s.find("target") != nil {
		expression = "target"
	}
	for _, step := range path {
		if _, err := strconv.Atoi(step); err == nil {
			expression += "[" + step + "]"
		} else {
			expression += "." + strconv.Quote(step)
		}
	}
	return expression
}

// asText returns a string as it is, and any other value as JSON.
func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value) // only an infinite number fails, and gives no text
	return string(text)
}

// span is the place of a variable in a text, with its braces.
type span struct{ start, end int }

func (v span) expression(text string) (expression string, isShallow bool) {
	expression, isShallow = strings.CutPrefix(strings.TrimSpace(text[v.start+2:v.end-2]), "-")
	return strings.TrimSpace(expression), isShallow
}

// find returns the variables of a text that have no other variable inside, and no backslash before them.
func find(text string) (spans []span) {
	for at := 0; at+1 < len(text); at++ {
		if text[at] != '{' || text[at+1] != '{' || at > 0 && text[at-1] == '\\' {
			continue
		}
		if length := variableLength(text[at:]); length > 0 {
			spans = append(spans, span{at, at + length})
			at += length - 1
		}
	}
	return spans
}

// variableLength returns the length of the variable with which a text starts, or 0. A variable may have single braces
// inside, one level deep, as JMESPath's objects do.
func variableLength(text string) int {
	inObject := false
	for at := 2; at < len(text); at++ {
		switch {
		case text[at] == '{' && inObject:
			return 0
		case text[at] == '{':
			inObject = true
		case text[at] == '}' && inObject:
			inObject = false
		case strings.HasPrefix(text[at:], "}}"):
			return at + 2
		case text[at] == '}':
			return 0
		}
	}
	return 0
}

// Expressions returns the expressions of the innermost variables in a JSON value, in a fixed order.
func Expressions(value any) (expressions []string) {
	switch value := value.(type) {
	case string:
		for _, span := range find(value) {
			expression, _ := span.expression(value)
			expressions = append(expressions, expression)
		}
	case []any:
		for _, item := range value {
			expressions = append(expressions, Expressions(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			expressions = append(append(expressions, Expressions(key)...), Expressions(value[key])...)
		}
	}
	return expressions
}
