package settings

import (
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Glob matches as Argo CD does: * matches any character, including separators, and a malformed pattern
// matches nothing.
func Glob(pattern, text string) bool {
	if pattern == "*" {
		return true
	}
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == text
	}
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(text)
}

// Patterns are globs, or regular expressions between slashes.
type Patterns []string

// Match reports whether any of the patterns matches.
func (p Patterns) Match(text string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		if len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
			return matchRegexp(pattern[1:len(pattern)-1], text)
		}
		return Glob(pattern, text)
	})
}

// matchRegexp uses regexp2, as Argo CD does, because users exclude namespaces with lookaheads.
func matchRegexp(expression, text string) bool {
	compiled, err := regexp2.Compile(expression, regexp2.None)
	if err != nil {
		return false
	}
	compiled.MatchTimeout = time.Second // only an expression that would hang the simulation takes this long
	matched, err := compiled.MatchString(text)
	return err == nil && matched
}

// ResourceFilter is an entry of resource.exclusions or resource.inclusions. An empty list matches everything.
type ResourceFilter struct {
	APIGroups Patterns `json:"apiGroups"`
	Kinds     []string `json:"kinds"`
	Clusters  Patterns `json:"clusters"`
}

func (f ResourceFilter) matchesCluster(server string) bool {
	return len(f.Clusters) == 0 || f.Clusters.Match(server)
}

func (f ResourceFilter) matches(kind schema.GroupKind, server string) bool {
	return (len(f.Kinds) == 0 || slices.Contains(f.Kinds, kind.Kind) || slices.Contains(f.Kinds, "*")) &&
		(len(f.APIGroups) == 0 || f.APIGroups.Match(kind.Group)) &&
		f.matchesCluster(server)
}

// Excluded reports whether Argo CD neither watches nor applies a kind on the cluster with the given address.
func (s *Settings) Excluded(kind schema.GroupKind, server string) bool {
	matches := func(f ResourceFilter) bool { return f.matches(kind, server) }
	if alwaysExcluded(kind) || slices.ContainsFunc(s.Exclusions, matches) {
		return true
	}
	restricted := slices.ContainsFunc(s.Inclusions, func(f ResourceFilter) bool { return f.matchesCluster(server) })
	return restricted && !slices.ContainsFunc(s.Inclusions, matches)
}

func alwaysExcluded(kind schema.GroupKind) bool {
	switch kind.Group {
	case "events.k8s.io", "metrics.k8s.io":
		return true
	case "":
		return kind.Kind == "Event"
	case "coordination.k8s.io":
		return kind.Kind == "Lease"
	}
	return false
}

// GlobalProject is an entry of globalProjects.
type GlobalProject struct {
	ProjectName   string               `json:"projectName"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}
