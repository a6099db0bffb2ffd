package secrets

import (
	"regexp"
	"strings"
)

// quotedInputs match the errors of parsers and renderers that repeat their input. The first group comes before
// the input, and the second after it. The text may be cut short anywhere.
var quotedInputs = []struct {
	// keyword is in every text that the pattern matches, and is far quicker to look for.
	keyword string
	pattern *regexp.Regexp
}{
	{"anchor '", regexp.MustCompile(`(anchor ')[^']*('|…|$)`)},
	{"!", regexp.MustCompile("(?s)(cannot (?:unmarshal|decode) !!\\w+ `).*?(` into|` as a|…|$)")},
	{"cannot unmarshal !", regexp.MustCompile(`(?s)(cannot unmarshal )![^!].*?( into|…|$)`)},
	{"invalid map key", regexp.MustCompile(`(invalid map key: ).*()`)},
	{"unsupported map key", regexp.MustCompile(`(unsupported map key of type: .*?, key: ).*()`)},
	{"json: cannot unmarshal number", regexp.MustCompile(`(cannot unmarshal number )[\d.e+-]{6,}( into|…|$)`)},
	{" in '", regexp.MustCompile(`(?s)(is missing in ')(?:.*\}(')|.*)`)},
	{"with config: `", regexp.MustCompile("(?s)(with config: `).*?(\n`|…|$)")},
	{"patch from [", regexp.MustCompile(`(?s)(patch from \[).*()`)},
	{"node contents:", regexp.MustCompile(`(?s)(node contents:\s*).*()`)},
	{"literal source", regexp.MustCompile(`(?s)(literal sources? \[).*?(\]: |…|$)`)},
	{"literal source", regexp.MustCompile(`(?s)(invalid literal source ).*?(, expected key=value|…|$)`)},
	{"invalid utf8 bytes", regexp.MustCompile(`(invalid utf8 bytes[^:]*: ).*()`)},
	{"failed parsing --set", regexp.MustCompile(`(data: key (?:map )?").*("|…|$)`)},
	{" --set", regexp.MustCompile("(?s)(`helm [^`]*? --set(?:-string)? ).*?(` failed|…|$)")},
	{"error when applying patch", regexp.MustCompile(`(?s)(error when applying patch:\s*).*?(\sto:\s|…|$)`)},
	{`Invalid value: "`, regexp.MustCompile(`(Invalid value: ")(?:\{|map\[).*?(": [a-z]|…|$)`)},
}

var (
	// passwordAssignment is a password's key with its value: password=x, "password": "x", or a line of YAML or Jsonnet.
	passwordAssignment = regexp.MustCompile(`(?im)((?:passwd|password|passphrase|token)(?:=|\\*["']?: ?\\*["'])|^[ \t]+[\w.-]*(?:passwd|password|passphrase|token): +)(?:\\[^"\n]|[^"\\\n…])+`)
	credentialsInURL   = regexp.MustCompile(`(\w+://)[^/@\s:]*:[^/\s]+@`)
)

// HideQuotedInput hides the input that an error repeats. A file that does not parse renders no Secret, so its
// values cannot be known: "password: *abc" fails with "unknown anchor 'abc'".
func HideQuotedInput(message string) string {
	for _, quoted := range quotedInputs {
		if strings.Contains(message, quoted.keyword) {
			message = quoted.pattern.ReplaceAllString(message, "${1}"+Hidden+"${2}")
		}
	}
	if lower := strings.ToLower(message); strings.Contains(lower, "pass") || strings.Contains(lower, "token") {
		message = passwordAssignment.ReplaceAllStringFunc(message, func(match string) string {
			key := passwordAssignment.FindStringSubmatch(match)[1]
			if strings.HasPrefix(match[len(key):], Hidden) {
				return match
			}
			return key + Hidden
		})
	}
	return hideCredentialsInURLs(message)
}

func hideCredentialsInURLs(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return credentialsInURL.ReplaceAllString(text, "$1")
}

// HideInError returns an error that wraps err, and whose text has been through [HideQuotedInput]. It returns nil for nil.
func HideInError(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{err}
}

type maskedError struct{ cause error }

func (e maskedError) Error() string { return HideQuotedInput(e.cause.Error()) }
func (e maskedError) Unwrap() error { return e.cause }
