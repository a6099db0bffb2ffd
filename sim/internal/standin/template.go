package standin

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	placeholder = "placeholder"
	// maxCopies limits the total number of list items that $each generates, since nested uses multiply.
	maxCopies = 1000
)

var (
	fieldReference = regexp.MustCompile(`\$\(([^()]+)\)`)
	// pathElement matches one key of a path. A key that has dots is written in brackets.
	pathElement = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)
)

// expander expands a template with the fields of an object. Templates are data and not programs, because they
// may come from an untrusted pull request.
type expander struct {
	fields map[string]any // the object's fields, plus "now" and "item"
	copies int
}

func newExpander(object *unstructured.Unstructured, now time.Time) *expander {
	fields := maps.Clone(object.Object)
	fields["now"] = now.UTC().Format(time.RFC3339)
	return &expander{fields: fields}
}

// expand returns the template's value, which shares no memory with the template or the object. It returns nil
// if the value is to be omitted.
func (e *expander) expand(template any) any {
	switch t := template.(type) {
	case string:
		return e.expandString(t)
	case []any:
		return e.expandList(t)
	case map[string]any:
		return e.expandMap(t)
	case float64:
		if whole := int64(t); float64(whole) == t {
			return whole
		}
	}
	return template
}

func (e *expander) expandString(template string) any {
	if match := fieldReference.FindStringSubmatch(template); match != nil && match[0] == template {
		return runtime.DeepCopyJSONValue(e.lookup(match[1]))
	}
	return fieldReference.ReplaceAllStringFunc(template, func(match string) string {
		if value := e.lookup(match[2 : len(match)-1]); value != nil {
			return fmt.Sprint(value)
		}
		return ""
	})
}

func (e *expander) expandList(templates []any) []any {
	outer := e.fields["item"]
	expanded := []any{}
	for _, template := range templates {
		items := []any{outer}
		if fields, ok := template.(map[string]any); ok && fields["$each"] != nil {
			e.fields["item"] = outer
			items, _ = e.lookup(fmt.Sprint(fields["$each"])).([]any)
			items = items[:min(len(items), maxCopies-e.copies)]
			e.copies += len(items)
		}
		for _, item := range items {
			e.fields["item"] = item
			if value := e.expand(template); value != nil {
				expanded = append(expanded, value)
			}
		}
	}
	e.fields["item"] = outer
	return expanded
}

func (e *expander) expandMap(template map[string]any) any {
	if condition, ok := template["$if"].(string); ok && e.lookup(condition) == nil {
		return nil
	}
	if condition, ok := template["$unless"].(string); ok && e.lookup(condition) != nil {
		return nil
	}
	if value, ok := template["$value"]; ok {
		return e.expand(value)
	}
	expanded := map[string]any{}
	paths, _ := template["$keys"].([]any)
	for _, path := range paths {
		for _, key := range keysIn(e.lookup(fmt.Sprint(path))) {
			expanded[key] = placeholder
		}
	}
	for _, key := range slices.Sorted(maps.Keys(template)) {
		if strings.HasPrefix(key, "$") {
			continue
		}
		if value := e.expand(template[key]); value != nil {
			expanded[key] = value
		}
	}
	return expanded
}

// lookup returns the first alternative that has a value, given a list such as "spec.name|metadata.name|1". An
// integer, or text in single quotes, is a literal. PATH=TEXT has the field's value only if that reads TEXT, and
// PATH!=TEXT only if it does not.
func (e *expander) lookup(choices string) any {
	for choice := range strings.SplitSeq(choices, "|") {
		if number, err := strconv.ParseInt(choice, 10, 64); err == nil {
			return number
		}
		if strings.HasPrefix(choice, "'") {
			return strings.Trim(choice, "'")
		}
		path, text, compared := strings.Cut(choice, "=")
		path, negated := strings.CutSuffix(path, "!")
		value := valueAt(e.fields, keysOf(path))
		if value != nil && value != "" && (!compared || (fmt.Sprint(value) == text) != negated) {
			return value
		}
	}
	return nil
}

// keysOf splits a path such as "metadata.annotations[example.com/paused]".
func keysOf(path string) []string {
	keys := pathElement.FindAllString(path, -1)
	for i, key := range keys {
		keys[i] = strings.Trim(key, "[]")
	}
	return keys
}

// valueAt follows a field path. A * in the path selects every item of a list.
func valueAt(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	if items, ok := value.([]any); ok && path[0] == "*" {
		found := make([]any, len(items))
		for i, item := range items {
			found[i] = valueAt(item, path[1:])
		}
		return found
	}
	fields, _ := value.(map[string]any)
	return valueAt(fields[path[0]], path[1:])
}

func keysIn(value any) (keys []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case map[string]any:
		return slices.Collect(maps.Keys(v))
	case []any:
		for _, item := range v {
			keys = append(keys, keysIn(item)...)
		}
	}
	return keys
}
