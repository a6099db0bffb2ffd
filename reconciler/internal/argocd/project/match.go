package project

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// rule is a glob. A rule with a leading "!" accepts whatever the glob does not match.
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

// matchGlob matches a glob in which * stops at the separators. A malformed pattern matches nothing.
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

// normalizeURL converts the equivalent forms of a repository URL to one form.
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
