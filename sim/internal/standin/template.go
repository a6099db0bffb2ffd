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

var reference = regexp.MustCompile(`\$\(([^()]+)\)`)

// expander expands a template with the fields of an object. Templates are data and not programs, because they
// may come from an untrusted pull request.
type filler struct {
	fields map[string]any // the object's fields, plus "now" and "item"
	copies int
}

func newFiller(object *unstructured.Unstructured, now time.Time) *filler {
	fields := maps.Clone(object.Object)
	fields["now"] = now.UTC().Format(time.RFC3339)
	return &filler{fields: fields}
}

// expand returns the template's value, which shares no memory with the template or the object. It returns nil
// if the value is to be omitted.
func (f *filler) fill(template any) any {
	switch t := template.(type) {
	case string:
		return f.text(t)
	case []any:
		return f.list(t)
	case map[string]any:
		return f.mapping(t)
	case float64:
		if whole := int64(t); float64(whole) == t {
			return whole
		}
	}
	return template
}

func (f *filler) text(template string) any {
	if match := reference.FindStringSubmatch(template); match != nil && match[0] == template {
		return runtime.DeepCopyJSONValue(f.lookup(match[1]))
	}
	return reference.ReplaceAllStringFunc(template, func(match string) string {
		if value := f.lookup(match[2 : len(match)-1]); value != nil {
			return fmt.Sprint(value)
		}
		return ""
	})
}

func (f *filler) list(templates []any) []any {
	outer := f.fields["item"]
	filled := []any{}
	for _, template := range templates {
		items := []any{outer}
		if fields, ok := template.(map[string]any); ok && fields["$each"] != nil {
			f.fields["item"] = outer
			items, _ = f.lookup(fmt.Sprint(fields["$each"])).([]any)
			items = items[:min(len(items), maxCopies-f.copies)]
			f.copies += len(items)
		}
		for _, item := range items {
			f.fields["item"] = item
			if value := f.fill(template); value != nil {
				filled = append(filled, value)
			}
		}
	}
	f.fields["item"] = outer
	return filled
}

func (f *filler) mapping(template map[string]any) any {
	if condition, ok := template["$if"].(string); ok && f.lookup(condition) == nil {
		return nil
	}
	if value, ok := template["$value"]; ok {
		return f.fill(value)
	}
	filled := map[string]any{}
	paths, _ := template["$keys"].([]any)
	for _, path := range paths {
		for _, key := range keysIn(f.lookup(fmt.Sprint(path))) {
			filled[key] = placeholder
		}
	}
	for _, key := range slices.Sorted(maps.Keys(template)) {
		if strings.HasPrefix(key, "$") {
			continue
		}
		if value := f.fill(template[key]); value != nil {
			filled[key] = value
		}
	}
	return filled
}

// lookup returns the first alternative that has a value, given a list such as "spec.name|metadata.name|1". An
// integer is a literal.
func (f *filler) lookup(choices string) any {
	for choice := range strings.SplitSeq(choices, "|") {
		if number, err := strconv.ParseInt(choice, 10, 64); err == nil {
			return number
		}
		if value := descend(f.fields, strings.Split(choice, ".")); value != nil && value != "" {
			return value
		}
	}
	return nil
}

// valueAt follows a field path. A * in the path selects every item of a list.
func descend(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	if items, ok := value.([]any); ok && path[0] == "*" {
		found := make([]any, len(items))
		for i, item := range items {
			found[i] = descend(item, path[1:])
		}
		return found
	}
	fields, _ := value.(map[string]any)
	return descend(fields[path[0]], path[1:])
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
