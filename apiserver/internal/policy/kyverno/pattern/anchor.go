package pattern

import "strings"

// Anchor is the mark around a key of a pattern or a patch, such as the =( ) of "=(hostPath)".
type Anchor string

// The anchors, each by the text that opens it.
const (
	// None is the anchor of a plain key.
	None Anchor = ""
	// Conditional applies the key's siblings only if the key matches.
	Conditional Anchor = "("
	// Global applies the whole pattern only if the key matches.
	Global Anchor = "<("
	// Equality requires a match only if the key is present.
	Equality Anchor = "=("
	// Existence requires a match of at least one item of a list.
	Existence Anchor = "^("
	// Negation forbids the key.
	Negation Anchor = "X("
	// AddIfAbsent, in a patch, sets the key only if the object lacks it.
	AddIfAbsent Anchor = "+("
)

// ParseKey splits a key into its anchor and the name of the field.
func ParseKey(key string) (Anchor, string) {
	inner, closed := strings.CutSuffix(strings.TrimSpace(key), ")")
	if closed {
		for _, anchor := range [...]Anchor{Conditional, Global, Equality, Existence, Negation, AddIfAbsent} {
			if name, ok := strings.CutPrefix(inner, string(anchor)); ok && name != "" {
				return anchor, name
			}
		}
	}
	return None, key
}

// HasAnchor reports whether any key in a value, at any depth, has an anchor that is wanted.
func HasAnchor(value any, wanted func(Anchor) bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if anchor, _ := ParseKey(key); anchor != None && wanted(anchor) || HasAnchor(item, wanted) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if HasAnchor(item, wanted) {
				return true
			}
		}
	}
	return false
}
