// Package jsonencode writes the same bytes as encoding/json, but is several times faster for the maps and lists
// that hold a custom resource.
package jsonencode

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// Append appends the result of json.Marshal(value) to out.
//
// As a shortcut, it writes the types that decoding JSON produces without reflection. That is safe because each
// has only one encoding, and because every other value, and every string that needs an escape, goes to
// encoding/json.
func Append(out []byte, value any) ([]byte, error) {
	if shortcuts.Enabled() {
		switch v := value.(type) {
		case string:
			return appendString(out, v), nil
		case bool:
			return strconv.AppendBool(out, v), nil
		case int64:
			return strconv.AppendInt(out, v, 10), nil
		case map[string]any:
			if len(v) > 0 {
				return appendMap(out, v)
			} else if v != nil {
				return append(out, "{}"...), nil
			}
		case []any:
			if len(v) > 0 {
				return appendList(out, v)
			}
		}
	}
	data, err := json.Marshal(value)
	return append(out, data...), err
}

// appendMap appends a map that is not empty.
func appendMap(out []byte, fields map[string]any) (_ []byte, err error) {
	keys := make([]string, 0, 16) // a constant capacity keeps a small map's keys off the heap
	for key := range fields {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	separator := byte('{')
	for _, key := range keys {
		out = append(appendString(append(out, separator), key), ':')
		if out, err = Append(out, fields[key]); err != nil {
			return out, err
		}
		separator = ','
	}
	return append(out, '}'), nil
}

// appendList appends a list that is not empty.
func appendList(out []byte, items []any) (_ []byte, err error) {
	separator := byte('[')
	for _, item := range items {
		if out, err = Append(append(out, separator), item); err != nil {
			return out, err
		}
		separator = ','
	}
	return append(out, ']'), nil
}

func appendString(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			data, _ := json.Marshal(text) // a string can always be encoded
			return append(out, data...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
