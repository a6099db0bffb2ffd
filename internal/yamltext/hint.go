package yamltext

import (
	"fmt"
	"strings"
)

// Hint returns a clause to add to a syntax error, if a text has one of the marks
// that editors and web pages leave and that a parser does not name. Otherwise it is empty.
func Hint(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(line, "\t"):
			return fmt.Sprintf("; line %d is indented with a tab: use spaces", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; line %d is a Markdown fence: remove it", i+1)
		case strings.Contains(line, ":\u00a0"), strings.HasPrefix(strings.TrimLeft(line, " -"), "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space: use a plain one", i+1)
		}
	}
	return ""
}
