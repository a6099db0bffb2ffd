package secrets

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// A value that was cut short is recognized if at least shortestCut bytes of it are left. No cut leaves more
	// than longestCut.
	shortestCut = 3
	longestCut  = 400
	ellipsis    = "…"
)

// escape is an escape sequence of JSON, YAML or Go that has been quoted any number of times, or cut short.
var escape = regexp.MustCompile(`^\\+(?:(u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2})|[uUx][[:xdigit:]]*(…)|[abfnrtv]|)`)

// normalized is a text without what quoting, folding and indenting can change: white space, control characters,
// quotes and backslashes. Thus a&"b and its JSON form a\u0026\"b are both a&b.
type normalized struct {
	text string
	// sources has the range of the original text from which each byte comes.
	sources []span
}

type span struct{ start, end int }

func normalize(text string) normalized {
	out, sources := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == '\\' {
			match := escape.FindStringSubmatch(text[i:])
			r, size = ' ', len(match[0])-len(match[2])
			if match[1] != "" {
				code, _ := strconv.ParseInt(match[1][1:], 16, 32) // a code that is out of range is dropped below
				r = rune(code)
			}
		}
		if !unicode.IsSpace(r) && !unicode.IsControl(r) && r != '"' && r != '\'' && r != '\\' && r != utf8.RuneError && utf8.ValidRune(r) {
			for out = utf8.AppendRune(out, r); len(sources) < len(out); {
				sources = append(sources, span{i, i + size})
			}
		}
		i += size
	}
	return normalized{string(out), sources}
}

// matcher finds values in a text, however they are quoted, folded, encoded or cut short.
type matcher struct {
	// forms is sorted, and byPrefix has the same forms by their first MinDistinctive bytes.
	forms    []string
	byPrefix map[string][]string
}

func newMatcher(values []string) matcher {
	m := matcher{byPrefix: map[string][]string{}}
	for _, value := range values {
		for _, form := range encodings(value) {
			if form = normalize(form).text; len(form) >= MinDistinctive {
				m.forms = append(m.forms, form)
			}
		}
	}
	slices.Sort(m.forms)
	m.forms = slices.Compact(m.forms)
	for _, form := range m.forms {
		m.byPrefix[form[:MinDistinctive]] = append(m.byPrefix[form[:MinDistinctive]], form)
	}
	return m
}

var (
	escapedByHelm = regexp.MustCompile(`(?s)\\(.)`)
	variable      = regexp.MustCompile(`\$(?:(\$)|\{[^}]*\}|\w+)`)
)

// encodings returns the forms that a value can take on its way into a Secret or a message.
func encodings(value string) []string {
	forms := []string{value, base64.StdEncoding.EncodeToString([]byte(value)), base64.StdEncoding.EncodeToString([]byte(value + "\n"))}
	if strings.ContainsAny(value, `$\`) { // in a parameter, Argo CD expands variables and Helm then drops backslashes
		forms = append(forms, escapedByHelm.ReplaceAllString(variable.ReplaceAllString(value, "$1"), "$1"))
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		forms = append(forms, fmt.Sprint(number)) // a template prints 12345678 as 1.2345678e+07
	}
	if len(value) < MinDistinctive {
		return forms
	}
	forms = append(forms, url.QueryEscape(value), url.PathEscape(value), fmt.Sprint([]byte(value)))
	// Inside a longer text, a value has one of three base64 forms, by its offset.
	for offset := range 3 {
		part := value[offset:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3])))
	}
	return forms
}

// find returns the ranges of the original text that hold one of the values, or its start before an ellipsis.
func (m matcher) find(n normalized) (found []span) {
	add := func(from, to int) { found = append(found, span{n.sources[from].start, n.sources[to-1].end}) }
	for i := range len(n.text) {
		rest := n.text[i:]
		for _, form := range m.byPrefix[rest[:min(len(rest), MinDistinctive)]] {
			if strings.HasPrefix(rest, form) {
				add(i, i+len(form))
			}
		}
		if strings.HasPrefix(rest, ellipsis) {
			for from := max(i-longestCut, 0); from <= i-shortestCut; from++ {
				if at, _ := slices.BinarySearch(m.forms, n.text[from:i]); at < len(m.forms) && strings.HasPrefix(m.forms[at], n.text[from:i]) {
					found = append(found, span{n.sources[from].start, n.sources[i].start})
					break
				}
			}
		}
	}
	return found
}

// replace rewrites each stretch of a text that belongs to a value of one of the matchers.
func replace(text string, with func(found string) string, matchers ...matcher) string {
	n := normalize(text)
	var found []span
	for _, m := range matchers {
		found = append(found, m.find(n)...)
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i := 0; i < len(found); {
		merged := found[i]
		for ; i < len(found) && found[i].start <= merged.end; i++ {
			merged.end = max(merged.end, found[i].end)
		}
		out.WriteString(text[done:merged.start] + with(text[merged.start:merged.end]))
		done = merged.end
	}
	return out.String() + text[done:]
}
