package mutation

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// step is one element of a location. In spec.containers[name: web].image, the steps are the fields spec and
// containers, the list item whose name is web, and the field image.
type step struct {
	// field is the name of a field or, for a list item, of the item's key.
	field  string
	isItem bool
	// key is the value of the item's key: a string, an int64, or nil for every item.
	key any
}

const namePattern = `([\w-]+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`

// segment matches a field, an optional list item, and the dot or end after them.
var segment = regexp.MustCompile(`^\s*` + namePattern + `\s*(?:\[\s*` + namePattern + `\s*:\s*(?:\*|` + namePattern + `)\s*\]\s*)?(\.|$)`)

var escape = regexp.MustCompile(`\\(.)`)

// parsePath parses a mutator's location or the subPath of a test.
func parsePath(text string) ([]step, error) {
	var path []step
	for rest := text; ; {
		parts := segment.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("expected a field, or a list item such as containers[name: *], at position %d", len(text)-len(rest))
		}
		field, keyField, key, dot := parts[1], parts[2], parts[3], parts[4]
		path = append(path, step{field: unquote(field)})
		if keyField != "" {
			path = append(path, step{field: unquote(keyField), isItem: true, key: parseKey(key)})
		}
		if dot == "" {
			return path, nil
		}
		rest = rest[len(parts[0]):]
	}
}

func parseKey(text string) any {
	if text == "" {
		return nil
	}
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number
	}
	return unquote(text)
}

func unquote(name string) string {
	if !strings.ContainsAny(name[:1], `"'`) {
		return name
	}
	return escape.ReplaceAllString(name[1:len(name)-1], "$1")
}
