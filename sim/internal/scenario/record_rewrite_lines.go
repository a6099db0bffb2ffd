package scenario

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

var (
	documentStart = regexp.MustCompile(`(?m)^---`)
	secretKind    = regexp.MustCompile(`(?m)^\s*kind: *["']?Secret["']?\s*(#.*)?$`)
	dataSection   = regexp.MustCompile(`^\s*(data|stringData):\s*(#.*)?$`)
	// assignment splits "KEY=value" or "key: value" into the text before the value, the key, the separator, the
	// value, and the comment or line break that follows.
	assignment = regexp.MustCompile(`^(\s*(?:export |- |--)?["']?([\w.-]+)["']?(\s*=\s*|:\s+))("(?:[^"\\]|\\.)*"|'[^']*'|\S.*?)((?:\s+#.*)?\s*)$`)
	pemLine    = regexp.MustCompile(`^\s*[A-Za-z0-9+/=]{16,}\s*$`)
)

// rewriteLines rewrites text that is not YAML, such as a Helm template, an env file or a manifest with a syntax
// error.
func rewriteLines(r rewriter, text string) string {
	documents := documentStart.Split(text, -1)
	for i, document := range documents {
		w := lineRewrite{rewriter: r, isSecret: secretKind.MatchString(document), ofArgoCD: strings.Contains(document, api.LabelSecretType)}
		documents[i] = w.document(document)
	}
	return strings.Join(documents, "---")
}

// lineRewrite walks the lines of one document.
type lineRewrite struct {
	rewriter
	isSecret, ofArgoCD bool
	// section is "data" or "stringData" while the lines are inside that field of a Secret, and sectionIndent is the
	// indentation of that field. blockIndent is the indentation of the key of a block scalar inside it, or 0.
	section                    string
	sectionIndent, blockIndent int
}

func (w *lineRewrite) document(document string) string {
	// Unchanged lines are passed to text together, because a value can span several lines.
	var out, unchanged strings.Builder
	for line := range strings.Lines(document) {
		if next := w.line(line); next != line {
			out.WriteString(w.text(unchanged.String()) + next)
			unchanged.Reset()
		} else {
			unchanged.WriteString(line)
		}
	}
	return out.String() + w.text(unchanged.String())
}

func (w *lineRewrite) line(line string) string {
	trimmed := strings.TrimSpace(line)
	if trimmed == "" || strings.Contains(line, "{{") && !assignment.MatchString(line) {
		return line
	}
	indent := strings.Index(line, trimmed)
	if indent <= w.blockIndent {
		w.blockIndent = 0
	}
	if indent <= w.sectionIndent && trimmed[0] != '#' {
		w.section = ""
	}
	if header := dataSection.FindStringSubmatch(line); header != nil && w.isSecret && w.section == "" {
		w.section, w.sectionIndent = header[1], indent
		return line
	}
	if w.section != "" && pemLine.MatchString(line) {
		return strings.Replace(line, trimmed, rewriteSecret(w, "", trimmed, w.section == "data", false), 1)
	}
	parts := assignment.FindStringSubmatch(line)
	if parts == nil || strings.Contains(parts[4], "{{") {
		return line
	}
	if next := w.value(parts[2], parts[3], parts[4], indent); next != parts[4] {
		return parts[1] + next + w.text(parts[5])
	}
	return line
}

func (w *lineRewrite) value(key, separator, value string, indent int) string {
	switch {
	case strings.Contains(separator, "="):
		return insideQuotes(value, func(value string) string { return w.variable(key, value) })
	case w.section == "" || w.blockIndent > 0:
		return insideQuotes(value, func(value string) string { return w.field(key, value) })
	case value[0] == '|' || value[0] == '>':
		w.blockIndent = indent
		return value
	}
	return insideQuotes(value, func(value string) string { return rewriteSecret(w, key, value, w.section == "data", w.ofArgoCD) })
}

// insideQuotes rewrites a value that may be in single or double quotes, and keeps the quotes.
func insideQuotes(value string, rewrite func(string) string) string {
	if len(value) >= 2 && value[0] == '\'' && value[len(value)-1] == '\'' {
		return "'" + rewrite(unquoted(value)) + "'"
	}
	text, err := strconv.Unquote(value)
	if err != nil || value[0] != '"' {
		return rewrite(value)
	}
	if next := rewrite(text); next != text {
		return strconv.Quote(next)
	}
	return value
}
