package api

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Wildcard is a name that may begin or end with *.
type Wildcard string

// Matches reports whether the wildcard matches a name.
func (w Wildcard) Matches(name string) bool {
	text, anyStart := strings.CutPrefix(string(w), "*")
	text, anyEnd := strings.CutSuffix(text, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(name, text)
	case anyStart:
		return strings.HasSuffix(name, text)
	case anyEnd:
		return strings.HasPrefix(name, text)
	}
	return name == text
}

func anyMatches(wildcards []Wildcard, name string) bool {
	return slices.ContainsFunc(wildcards, func(w Wildcard) bool { return w.Matches(name) })
}

func listsOrStar(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, "*")
}

// Allows reports whether a list is empty, has the item, or has *.
func Allows(list []string, item string) bool { return len(list) == 0 || listsOrStar(list, item) }

// Subject is an object to be matched.
type Subject struct {
	Kind schema.GroupKind
	metav1.Object
	// Namespace is the namespace that the object is in, or nil.
	Namespace *corev1.Namespace
	// Generated is true for an object that an ExpansionTemplate made.
	Generated bool
}

// Matcher is a Match whose selectors are compiled.
type Matcher struct {
	Match
	labels, namespaceLabels labels.Selector
}

// NewMatcher compiles a Match.
func NewMatcher(match Match) (Matcher, error) {
	own, ownErr := selectorOf(match.LabelSelector)
	namespace, namespaceErr := selectorOf(match.NamespaceSelector)
	return Matcher{Match: match, labels: own, namespaceLabels: namespace}, errors.Join(ownErr, namespaceErr)
}

// selectorOf returns a selector that matches everything if it is absent or invalid.
func selectorOf(source *metav1.LabelSelector) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(source)
	if source == nil || err != nil {
		return labels.Everything(), err
	}
	return selector, nil
}

// MatchesKind reports whether any object of a kind could match.
func (m *Match) MatchesKind(kind schema.GroupKind) bool {
	return len(m.Kinds) == 0 || slices.ContainsFunc(m.Kinds, func(k MatchKinds) bool {
		return Allows(k.Kinds, kind.Kind) && Allows(k.APIGroups, kind.Group)
	})
}

// Matches reports whether an object passes every test.
func (m *Matcher) Matches(s Subject) bool {
	return m.MatchesKind(s.Kind) && m.matchesScope(s) && m.matchesSource(s) && m.matchesName(s) && m.matchesNamespace(s) &&
		m.labels.Matches(labels.Set(s.GetLabels()))
}

func (m *Matcher) matchesScope(s Subject) bool {
	if s.Namespace == nil {
		return m.Scope != "Namespaced"
	}
	return m.Scope != "Cluster"
}

func (m *Matcher) matchesSource(s Subject) bool {
	if s.Generated {
		return m.Source != "Original"
	}
	return m.Source != "Generated"
}

// matchesName also tries generateName, if the wildcard leaves room for the generated suffix.
func (m *Matcher) matchesName(s Subject) bool {
	return m.Name == "" || m.Name.Matches(s.GetName()) || strings.HasSuffix(string(m.Name), "*") && m.Name.Matches(s.GetGenerateName())
}

// matchesNamespace tests a Namespace by its own name and labels. Any other cluster-scoped object passes.
func (m *Matcher) matchesNamespace(s Subject) bool {
	var namespace metav1.Object
	switch {
	case s.Kind == schema.GroupKind{Kind: "Namespace"}:
		namespace = s.Object
	case s.Namespace != nil:
		namespace = s.Namespace
	default:
		return true
	}
	return (len(m.Namespaces) == 0 || anyMatches(m.Namespaces, namespace.GetName())) &&
		!anyMatches(m.ExcludedNamespaces, namespace.GetName()) &&
		m.namespaceLabels.Matches(labels.Set(namespace.GetLabels()))
}
