package journal

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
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
// values. It modifies the fields that it is given.
func fieldsToStore(fields []Field, ref apiserver.Ref) []Field {
	if len(fields) > maxFields {
		fields = slices.Clone(fields[:maxFields])
	}
	secret := ref.Group == "" && ref.Kind == "Secret"
	for i, field := range fields {
		fields[i].Path = shared(field.Path)
		// A Secret's annotations are hidden too, because last-applied-configuration contains its data.
		hide := secret && (strings.HasPrefix(field.Path, "data") || strings.HasPrefix(field.Path, "metadata.annotations"))
		for _, value := range []*string{&fields[i].From, &fields[i].To} {
			if hide && *value != "" {
				*value = hiddenValue
			}
			*value = shared(truncate(*value, maxValueLength))
		}
	}
	return fields
}

// shared returns a string with the same text, in memory that recent callers got too. Most paths and values recur in
// the entries of every pod.
func shared(text string) string {
	if text == "" {
		return ""
	}
	return unique.Make(text).Value()
}

// Masked returns the entry as it may be printed. A Secret's value can be in any object, or in a note.
func (e Entry) Masked(masker *secrets.Masker) Entry {
	e.Note, e.Fields = masker.Message(e.Note), slices.Clone(e.Fields)
	for i, field := range e.Fields {
		e.Fields[i] = Field{
			Path: masker.Text(field.Path),
			From: masker.Field(e.Ref.Group, field.Path, field.From), To: masker.Field(e.Ref.Group, field.Path, field.To),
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
