// Package wildcard matches Kyverno's wildcards: * is any text, including none, and ? is one character.
package wildcard

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Has reports whether a text has a wildcard.
func Has(text string) bool { return strings.ContainsAny(text, "*?") }

// MatchAny reports whether any of the patterns matches the text.
func MatchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}

// Cost returns the most bytes that Match compares.
func Cost(pattern, text string) int {
	if !strings.Contains(pattern, "*") {
		return len(pattern)
	}
	return len(pattern) * (1 + len(text))
}

// Match reports whether the pattern matches the whole text.
func Match(pattern, text string) bool {
	// After a mismatch, the last star takes one more character and the match resumes from there.
	var afterStar, retry string
	hasStar := false
	for text != "" {
		_, width := utf8.DecodeRuneInString(text)
		switch {
		case pattern == "*":
			return true
		case strings.HasPrefix(pattern, "*"):
			pattern = pattern[1:]
			hasStar, afterStar, retry = true, pattern, text
		case strings.HasPrefix(pattern, "?"):
			pattern, text = pattern[1:], text[width:]
		case strings.HasPrefix(pattern, text[:width]):
			pattern, text = pattern[width:], text[width:]
		case hasStar:
			_, width = utf8.DecodeRuneInString(retry)
			retry = retry[width:]
			pattern, text = afterStar, retry
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}
