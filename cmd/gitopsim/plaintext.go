package main

import (
	"strings"
	"unicode"
)

// plain makes one line of text from a repository, which can then neither move a
// cursor, reorder what is around it, nor be read as a command by a CI runner.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", ": :", 1)
	}
	return strings.NewReplacer("##[", "# #[", "##vso[", "# #vso[").Replace(text)
}

func plainLines(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := range lines {
		lines[i] = plain(lines[i])
	}
	return strings.Join(lines, "\n")
}
