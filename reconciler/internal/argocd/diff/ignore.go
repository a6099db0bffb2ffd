package diff

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// selector identifies one object or, in a rule, a set of objects. In a rule, the group and kind are globs,
// and an empty name or namespace matches any.
type selector struct {
	kind            schema.GroupKind
	namespace, name string
}

func objectSelector(o object) selector {
	return selector{kindOf(o).GroupKind(), asUnstructured(o).GetNamespace(), asUnstructured(o).GetName()}
}

func entrySelector(entry api.ResourceIgnoreDifferences) selector {
	return selector{schema.GroupKind{Group: entry.Group, Kind: entry.Kind}, entry.Namespace, entry.Name}
}

func (s selector) matches(id selector) bool {
	return settings.Glob(s.kind.Kind, id.kind.Kind) && settings.Glob(s.kind.Group, id.kind.Group) &&
		(s.name == "" || s.name == id.name) && (s.namespace == "" || s.namespace == id.namespace)
}

// ignoreRule removes fields from the objects that its selector matches.
type ignoreRule struct {
	selector
	pointers []string
	queries  []deleteQuery
}

func newIgnoreRule(s selector, pointers, expressions []string) (ignoreRule, error) {
	r := ignoreRule{selector: s, pointers: pointers}
	for _, expression := range expressions {
		query, err := compileDeleteQuery(expression)
		if err != nil {
			return ignoreRule{}, err
		}
		r.queries = append(r.queries, query)
	}
	return r, nil
}

func compileRules(entries []api.ResourceIgnoreDifferences, s *settings.Settings) ([]ignoreRule, error) {
	var rules []ignoreRule
	var problems []error
	add := func(s selector, pointers, expressions []string) {
		if len(pointers)+len(expressions) > 0 {
			r, err := newIgnoreRule(s, pointers, expressions)
			rules, problems = append(rules, r), append(problems, err)
		}
	}
	for _, entry := range entries {
		add(entrySelector(entry), entry.JSONPointers, entry.JQPathExpressions)
	}
	for _, c := range s.Customizations {
		add(selector{kind: c.GroupKind()}, c.IgnoreDifferences.JSONPointers, c.IgnoreDifferences.JQPathExpressions)
	}
	switch s.Compare.IgnoreStatus {
	case settings.IgnoreStatusAll:
		add(selector{kind: schema.GroupKind{Group: "*", Kind: "*"}}, []string{"/status"}, nil)
	case settings.IgnoreStatusCRDs:
		add(selector{kind: crdKind}, []string{"/status"}, nil)
	}
	return rules, errors.Join(problems...)
}

// dropIgnored applies ignoreDifferences, then knownTypeFields.
func (d *Differ) dropIgnored(o object) object {
	return normalizeKnownTypes(applyRules(d.rules, o), d.options.Settings)
}

// applyRules removes the fields that the rules name. Like Argo CD, it skips a path that is absent and a jq
// query that fails.
func applyRules(rules []ignoreRule, o object) object {
	id := objectSelector(o)
	for _, r := range rules {
		if !r.matches(id) {
			continue
		}
		for _, pointer := range r.pointers {
			o = without(o, pointerPath(pointer)...)
		}
		for _, query := range r.queries {
			if shorter, err := query.run(o); err == nil {
				o = shorter
			}
		}
	}
	return o
}

// pointerPath splits a JSON pointer. As in Argo CD, the text before the first slash is dropped, so
// "spec/replicas" means "/replicas".
func pointerPath(pointer string) []string {
	path := strings.Split(pointer, "/")[1:]
	for i, step := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return path
}
