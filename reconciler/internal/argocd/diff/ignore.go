package diff

import (
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/budget"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// selector identifies one object or, in a rule, a set of objects. In a rule, the group and kind are globs,
// and an empty name or namespace matches any.
type scope struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(o object) scope {
	return scope{kindOf(o).GroupKind(), wrap(o).GetNamespace(), wrap(o).GetName()}
}

func scopeOf(entry api.ResourceIgnoreDifferences) scope {
	return scope{schema.GroupKind{Group: entry.Group, Kind: entry.Kind}, entry.Namespace, entry.Name}
}

func (s scope) covers(id scope) bool {
	return settings.Glob(s.kind.Kind, id.kind.Kind) && settings.Glob(s.kind.Group, id.kind.Group) &&
		(s.name == "" || s.name == id.name) && (s.namespace == "" || s.namespace == id.namespace)
}

// ignoreRule removes fields from the objects that its selector matches.
type rule struct {
	scope
	pointers []string
	queries  []*gojq.Code
}

func newRule(s scope, pointers, expressions []string) (rule, error) {
	r := rule{scope: s, pointers: pointers}
	for _, expression := range expressions {
		code, err := compileDeletion(expression)
		if err != nil {
			return rule{}, err
		}
		r.queries = append(r.queries, code)
	}
	return r, nil
}

func compileRules(entries []api.ResourceIgnoreDifferences, s *settings.Settings) ([]rule, error) {
	var rules []rule
	var problems []error
	add := func(s scope, pointers, expressions []string) {
		if len(pointers)+len(expressions) > 0 {
			r, err := newRule(s, pointers, expressions)
			rules, problems = append(rules, r), append(problems, err)
		}
	}
	for _, entry := range entries {
		add(scopeOf(entry), entry.JSONPointers, entry.JQPathExpressions)
	}
	for _, c := range s.Customizations {
		add(scope{kind: c.GroupKind()}, c.IgnoreDifferences.JSONPointers, c.IgnoreDifferences.JQPathExpressions)
	}
	switch s.Compare.IgnoreStatus {
	case settings.StatusOfAll:
		add(scope{kind: schema.GroupKind{Group: "*", Kind: "*"}}, []string{"/status"}, nil)
	case settings.StatusOfCRDs:
		add(scope{kind: crdKind}, []string{"/status"}, nil)
	}
	return rules, errors.Join(problems...)
}

// dropIgnored applies ignoreDifferences, then knownTypeFields.
func (d *Differ) dropIgnored(o object) object {
	return respellKnownTypes(applyRules(d.rules, o), d.options.Settings)
}

// applyRules removes the fields that the rules name. Like Argo CD, it skips a path that is absent and a jq
// query that fails.
func applyRules(rules []rule, o object) object {
	id := identify(o)
	for _, r := range rules {
		if !r.covers(id) {
			continue
		}
		for _, pointer := range r.pointers {
			o = without(o, pointerPath(pointer)...)
		}
		for _, query := range r.queries {
			if shorter, err := runQuery(query, o); err == nil {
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

// compiledQueries caches compiled jq queries by their expression.
var deletions sync.Map

func compileDeletion(expression string) (*gojq.Code, error) {
	if code, found := deletions.Load(expression); found {
		return code.(*gojq.Code), nil
	}
	query, err := gojq.Parse("del(" + expression + ")")
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query)
	if err != nil {
		return nil, err
	}
	deletions.Store(expression, code)
	return code, nil
}

func runQuery(query *gojq.Code, o object) (object, error) {
	// gojq accepts only the types that encoding/json produces.
	data, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	var input any
	if err := json.Unmarshal(data, &input); err != nil {
		return nil, err
	}
	return budget.Run(func(meter *budget.Meter) (result object, err error) {
		output, _ := query.RunWithContext(meter, input).Next()
		if _, ok := output.(object); !ok {
			return nil, errors.New("the query failed or left no object")
		}
		err = recode(output, &result)
		return result, err
	})
}
