package project

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// rule is a glob which, if written with a leading "!", accepts what it does not match.
type rule struct {
	glob    string
	negated bool
}

func parseRule(text string) rule {
	pattern, negated := strings.CutPrefix(text, "!")
	return rule{pattern, negated}
}

func (r rule) accepts(text string, separators ...rune) bool {
	if r == (rule{glob: "*"}) {
		return true
	}
	return matchGlob(r.glob, text, separators...) != r.negated
}

// matchGlob lets a malformed pattern match nothing.
func matchGlob(pattern, text string, separators ...rune) bool {
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == text
	}
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

func matchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matchGlob(pattern, text) })
}

// MatchNamespace reports whether a list of globs and /regular expressions/ takes a namespace in.
func MatchNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if len(pattern) < 2 || pattern[0] != '/' || pattern[len(pattern)-1] != '/' {
			return matchGlob(pattern, namespace)
		}
		matched, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
		return matched && err == nil
	})
}

// scpLike matches git@host:path.
var scpLike = regexp.MustCompile(`^[^/:]*@[^@]+$`)

// normalizeURL gives the spellings of one repository's address the same form.
func normalizeURL(address string) string {
	address = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(address)), ".git")
	if scpLike.MatchString(address) {
		address = "ssh://" + strings.Replace(address, ":", "/", 1)
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}
