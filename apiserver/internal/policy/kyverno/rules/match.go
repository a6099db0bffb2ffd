package rules

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/lookup"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// matcher is a compiled match or exclude. Without filters, it matches nothing.
type matcher struct {
	filters  []filter
	needsAll bool
}

type filter struct {
	api.Filter
	isEmpty                     bool
	kinds                       []kindSelector
	selector, namespaceSelector labelSelector
}

// filtersOf returns the filters of a match that Kyverno uses.
func filtersOf(match api.Match) []api.Filter {
	switch {
	case len(match.Any) > 0:
		return match.Any
	case len(match.All) > 0:
		return match.All
	case reflect.ValueOf(match.Filter).IsZero():
		return nil
	}
	return []api.Filter{match.Filter}
}

func compileMatch(match api.Match) matcher {
	m := matcher{needsAll: len(match.Any) == 0 && len(match.All) > 0}
	for _, f := range filtersOf(match) {
		r := f.Resources
		count := len(r.Kinds) + len(r.Name) + len(r.Names) + len(r.Namespaces) + len(r.Annotations) + len(r.Operations) + len(f.Roles) + len(f.ClusterRoles) + len(f.Subjects)
		m.filters = append(m.filters, filter{
			Filter: f, isEmpty: count == 0 && r.Selector == nil && r.NamespaceSelector == nil,
			kinds: parseKinds(r.Kinds), selector: compileSelector(r.Selector), namespaceSelector: compileSelector(r.NamespaceSelector),
		})
	}
	return m
}

func (m matcher) matches(w *Write) bool {
	for i := range m.filters {
		if f := &m.filters[i]; (!f.isEmpty && f.matchesObject(w) && f.matchesUser(w)) != m.needsAll {
			return !m.needsAll
		}
	}
	return m.needsAll
}

func (f *filter) matchesObject(w *Write) bool {
	r, object := &f.Resources, w.metadata
	name, namespace := cmp.Or(object.GetName(), object.GetGenerateName()), object.GetNamespace()
	isNamespace := w.kind.GroupKind() == policy.NamespaceKind
	if isNamespace {
		namespace = name
	}
	switch {
	case len(r.Operations) > 0 && !w.isReplay && !slices.Contains(r.Operations, api.Operation(w.GetOperation())),
		len(f.kinds) > 0 && !selectsKind(f.kinds, w.kind, w.GetSubresource()),
		r.Name != "" && !wildcard.Match(r.Name, name),
		len(r.Names) > 0 && !wildcard.MatchAny(r.Names, name),
		len(r.Namespaces) > 0 && !wildcard.MatchAny(r.Namespaces, namespace),
		len(r.Annotations) > 0 && !hasPairs(object.GetAnnotations(), r.Annotations),
		r.Selector != nil && !f.selector.matches(object.GetLabels()),
		r.NamespaceSelector != nil && (isNamespace || !f.namespaceSelector.matches(w.namespaceLabels())):
		return false
	}
	return true
}

func (f *filter) matchesUser(w *Write) bool {
	overlap := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
	}
	return (len(f.Subjects) == 0 || lookup.IsSubject(w.GetUserInfo(), f.Subjects, "")) &&
		(len(f.Roles) == 0 || overlap(f.Roles, w.boundRoles().roles)) &&
		(len(f.ClusterRoles) == 0 || overlap(f.ClusterRoles, w.boundRoles().clusterRoles))
}

func namesUsers(f api.Filter) bool { return len(f.Subjects)+len(f.Roles)+len(f.ClusterRoles) > 0 }

// hasPairs reports whether each wanted pair, which may have wildcards, matches some actual pair.
func hasPairs(actual, wanted map[string]string) bool {
	for wantedKey, wantedValue := range wanted {
		found := false
		for key, value := range actual {
			found = found || wildcard.Match(wantedKey, key) && wildcard.Match(wantedValue, value)
		}
		if !found {
			return false
		}
	}
	return true
}

// labelSelector is a label selector whose matchLabels may have wildcards. If it is invalid, it matches nothing.
type labelSelector struct {
	pairs       map[string]string
	expressions labels.Selector
}

func compileSelector(source *metav1.LabelSelector) labelSelector {
	if source == nil {
		return labelSelector{expressions: labels.Everything()}
	}
	expressions, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: source.MatchExpressions})
	if err != nil {
		expressions = labels.Nothing()
	}
	return labelSelector{source.MatchLabels, expressions}
}

func (s labelSelector) matches(actual map[string]string) bool {
	return hasPairs(actual, s.pairs) && s.expressions.Matches(labels.Set(actual))
}

// kindSelector is an entry of kinds: [GROUP/][VERSION/]KIND[/SUBRESOURCE]. Each part may have wildcards.
type kindSelector struct{ group, version, kind, subresource string }

var versionSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(v\d+((alpha|beta)\d+)?|\*)$`) })

func parseKinds(kinds []string) []kindSelector {
	var selectors []kindSelector
	for _, kind := range kinds {
		selectors = append(selectors, parseKind(kind))
	}
	return selectors
}

func parseKind(text string) kindSelector {
	at := strings.LastIndex(text, "/") + 1
	parts := strings.Split(text[:at]+strings.ReplaceAll(text[at:], ".", "/"), "/") // Pod.status means Pod/status
	anyKindsSubresource := len(parts) == 2 && parts[0] == "*" && parts[1] == strings.ToLower(parts[1])
	switch {
	case len(parts) == 1, anyKindsSubresource, len(parts) == 2 && !versionSyntax().MatchString(parts[0]):
		parts = slices.Insert(parts, 0, "*", "*")
	case len(parts) < 4 && versionSyntax().MatchString(parts[0]):
		parts = slices.Insert(parts, 0, "*")
	}
	parts = append(parts, "")
	return kindSelector{parts[0], parts[1], parts[2], parts[3]}
}

// selects reports whether the selector selects a kind. An empty version matches any.
func (s kindSelector) selects(kind schema.GroupVersionKind, subresource string) bool {
	return wildcard.Match(s.kind, kind.Kind) && wildcard.Match(s.group, kind.Group) && wildcard.Match(s.subresource, subresource) &&
		(kind.Version == "" || wildcard.Match(s.version, kind.Version))
}

// selectsKind reports whether any selector selects a kind. One for pods also selects their ephemeral containers.
func selectsKind(selectors []kindSelector, kind schema.GroupVersionKind, subresource string) bool {
	return slices.ContainsFunc(selectors, func(s kindSelector) bool {
		return s.selects(kind, subresource) || kind.Kind == "Pod" && subresource == "ephemeralcontainers" && s.selects(kind, "")
	})
}
