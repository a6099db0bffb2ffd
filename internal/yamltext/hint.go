package yamltext

import (
	"fmt"
	"strings"
)

// Hint returns a clause to append to a syntax error, or "". It points out mistakes that come from editors and
// web pages and that parsers do not explain: a tab indent, a Markdown fence or a no-break space.
func Hint(text []byte) string {
	for i, line := range strings.Split(string(text), "\n") {
		switch {
		case strings.HasPrefix(line, "\t"):
			return fmt.Sprintf("; line %d is indented with a tab: use spaces", i+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; line %d is a Markdown fence: remove it", i+1)
		case strings.Contains(line, ":\u00a0"), strings.HasPrefix(strings.TrimLeft(line, " -"), "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space: use an ordinary space", i+1)
		}
	}
	return ""
}
