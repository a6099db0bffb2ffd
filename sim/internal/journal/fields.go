package journal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
)

const (
	maxValueLength = 200
	hiddenValue    = `"(hidden)"`
)

// Field is one field that an update changed. From and To are JSON, truncated if they are long. They are empty
// if the field was absent.
type Field struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// String returns text such as "spec.replicas 5 → 2". For a map or a list it omits the values: "operation
// set".
func (f Field) String() string {
	const shown = 60
	switch composite := strings.IndexAny(cmp.Or(f.To, f.From), "{[") == 0; {
	case composite && f.From == "":
		return f.Path + " set"
	case composite && f.To == "":
		return f.Path + " removed"
	case composite:
		return f.Path + " changed"
	}
	return f.Path + " " + truncate(cmp.Or(f.From, "(none)"), shown) + " → " + truncate(cmp.Or(f.To, "(none)"), shown)
}

// isBookkeeping reports whether the field is one of those that rarely explain why an object was written.
func (f Field) isBookkeeping() bool {
	return strings.HasPrefix(f.Path, "metadata.annotations") || strings.HasPrefix(f.Path, "status.resources") ||
		strings.HasPrefix(f.Path, "status.") && strings.HasSuffix(f.Path, "bservedGeneration")
}

// fieldsToStore limits the number and the length of the fields that an entry stores, and hides a Secret's
// values.
func fieldsToStore(fields []Field, ref apiserver.Ref) []Field {
	fields = slices.Clone(fields[:min(len(fields), maxFields)])
	secret := ref.Group == "" && ref.Kind == "Secret"
	for i, field := range fields {
		// A Secret's annotations are hidden too, because last-applied-configuration contains its data.
		hide := secret && (strings.HasPrefix(field.Path, "data") || strings.HasPrefix(field.Path, "metadata.annotations"))
		for _, value := range []*string{&fields[i].From, &fields[i].To} {
			if hide && *value != "" {
				*value = hiddenValue
			}
			*value = truncate(*value, maxValueLength)
		}
	}
	return fields
}

// Redacted returns the entry with hide applied to its note and its field values. Truncated values are
// dropped, because hide would not recognize part of a secret.
func (e Entry) Redacted(hide func(string) string) Entry {
	e.Note, e.Fields = hide(e.Note), slices.Clone(e.Fields)
	for i := range e.Fields {
		for _, value := range []*string{&e.Fields[i].From, &e.Fields[i].To} {
			if *value = hide(*value); strings.HasSuffix(*value, "…") {
				*value = (*value)[:1] + "…"
			}
		}
	}
	return e
}

func truncate(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length], "") + "…"
}
