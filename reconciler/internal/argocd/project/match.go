package project

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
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
	if len(separators) == 0 || !strings.ContainsAny(pattern, "*?") {
		return settings.Glob(pattern, text)
	}
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

func matchAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return settings.Glob(pattern, text) })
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
