// Package mutation is Gatekeeper's mutators: Assign, AssignImage, AssignMetadata and ModifySet.
package mutation

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
)

// Mutator is a compiled mutator. It is safe for concurrent use.
type Mutator struct {
	Ref policy.Ref
	// Err says why the mutator is invalid. An invalid mutator changes nothing.
	Err error

	spec      api.MutatorSpec
	matcher   api.Matcher
	path      []step
	mustExist map[int]bool
	write     writer
}

// writer returns the new value at a mutator's location in an object. It is given the current value, or nil, and
// returns nil to write nothing.
type writer func(current any, object api.Subject) (any, error)

// Compile compiles a mutator of any kind.
func Compile(object *unstructured.Unstructured) *Mutator {
	m := &Mutator{Ref: policy.RefTo(object), mustExist: map[int]bool{}}
	if m.Err = policy.DecodeSpec(object, &m.spec); m.Err == nil {
		m.Err = m.compile()
	}
	return m
}

func (m *Mutator) compile() (err error) {
	if m.path, err = parsePath(m.spec.Location); err != nil {
		return fmt.Errorf("invalid location format `%s` for %s %s: %w", m.spec.Location, m.Ref.Kind, m.Ref.Name, err)
	}
	if m.matcher, err = api.NewMatcher(m.spec.Match); err != nil {
		return err
	}
	switch m.Ref.GroupKind() {
	case api.AssignMetadataKind:
		m.mustExist[len(m.path)-1] = false
		m.write, err = m.assignMetadata()
		return err
	case api.AssignKind:
		m.write, err = m.assign()
	case api.AssignImageKind:
		m.write, err = m.assignImage()
	default:
		m.write, err = m.modifySet()
	}
	return errors.Join(err, m.checkLocation(), m.checkApplyTo(), m.compilePathTests())
}

func (m *Mutator) checkLocation() error {
	last := len(m.path) - 1
	switch {
	case m.path[0].field == "metadata":
		return fmt.Errorf("%s %s can't change metadata", m.kindInMessages(), m.Ref.Name)
	case last > 0 && m.path[last-1].isItem && m.path[last-1].field == m.path[last].field:
		return errors.New("invalid path format: changing the item key is not allowed")
	case m.path[last].isItem && m.Ref.GroupKind() != api.AssignKind:
		return fmt.Errorf("%s %s cannot mutate list-type fields", m.kindInMessages(), m.Ref.Name)
	}
	return nil
}

func (m *Mutator) kindInMessages() string {
	return map[schema.GroupKind]string{api.AssignKind: "assign", api.AssignImageKind: "assignImage", api.ModifySetKind: "modifyset"}[m.Ref.GroupKind()]
}

func (m *Mutator) checkApplyTo() error {
	if len(m.spec.ApplyTo) == 0 {
		return fmt.Errorf("applyTo required for %s mutator %s", m.Ref.Kind, m.Ref.Name)
	}
	if slices.ContainsFunc(m.spec.ApplyTo, func(a api.ApplyTo) bool { return min(len(a.Groups), len(a.Versions), len(a.Kinds)) == 0 }) {
		return fmt.Errorf("invalid applyTo for %s mutator %s, all of group, version and kind must be specified", m.Ref.Kind, m.Ref.Name)
	}
	return nil
}

func (m *Mutator) compilePathTests() error {
	for _, test := range m.spec.Parameters.PathTests {
		path, err := parsePath(test.SubPath)
		if err != nil {
			return fmt.Errorf("problem parsing sub path `%s` for %s %s: %w", test.SubPath, m.Ref.Kind, m.Ref.Name, err)
		}
		if len(path) > len(m.path) || !slices.Equal(path, m.path[:len(path)]) {
			return fmt.Errorf("all subpaths must be a prefix of the `location` value of the mutation: subpath %q is not a prefix of location %q", test.SubPath, m.spec.Location)
		}
		depth, mustExist := len(path)-1, test.Condition == "MustExist"
		for other, otherMustExist := range m.mustExist {
			if mustExist && !otherMustExist && other <= depth || !mustExist && otherMustExist && depth <= other {
				return fmt.Errorf("conflicting path test conditions: the test of %q contradicts an earlier one", test.SubPath)
			}
		}
		m.mustExist[depth] = mustExist
	}
	return nil
}

// AppliesTo reports whether the mutator could change a write of a kind. An empty version or operation means any.
func (m *Mutator) AppliesTo(kind schema.GroupVersionKind, operation string) bool {
	return m.Err == nil && m.spec.Match.MatchesKind(kind.GroupKind()) &&
		(m.Ref.GroupKind() == api.AssignMetadataKind || api.Applies(m.spec.ApplyTo, kind, operation))
}

// Result is what the mutators made of an object.
type Result struct {
	// Object is nil if nothing changed. It shares the unchanged parts with the original.
	Object map[string]any
	// NotEvaluated lists the mutators that would have written a value from a Provider.
	NotEvaluated []policy.Ref
}

// Apply runs the mutators in order, again and again until the object stops changing. Of the subject, it uses the kind,
// the namespace and Generated. An error names the mutator that failed, if one did.
func Apply(mutators []*Mutator, content map[string]any, subject api.Subject) (result Result, failed policy.Ref, err error) {
	for range len(mutators) + 1 {
		before := content
		for _, m := range mutators {
			if subject.Object = (&unstructured.Unstructured{Object: content}); !m.matcher.Matches(subject) {
				continue
			}
			write := func(current any) (any, error) { return m.write(current, subject) }
			edited, _, err := edit{path: m.path, mustExist: m.mustExist, write: write}.apply(content, 0)
			switch {
			case err == nil:
				content = edited.(map[string]any)
			case !errors.Is(err, errExternalData):
				return Result{}, m.Ref, fmt.Errorf("mutation for mutator %s/%s failed for %s %s: %w", m.Ref.Kind, m.Ref.Name, subject.Kind.Kind, subject.GetName(), err)
			case !slices.Contains(result.NotEvaluated, m.Ref):
				result.NotEvaluated = append(result.NotEvaluated, m.Ref)
			}
		}
		if reflect.DeepEqual(before, content) {
			return result, policy.Ref{}, nil
		}
		result.Object = content
	}
	return Result{}, policy.Ref{}, fmt.Errorf("mutation not converging for %s %s", subject.Kind.Kind, subject.GetName())
}
