// Package variables evaluates what Kyverno's rules say in terms of variables: {{ }} in values, and conditions.
package variables

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Scope is an immutable list of variables. A later variable hides an earlier one of the same name. Each is computed
// on first use, so a variable that no expression reads can neither fail nor need the outside.
type Scope struct {
	jmespath.Runtime
	// IsDelete is true for a deletion, where {{ request.object }} reads the old object.
	IsDelete bool

	last *variable
}

type variable struct {
	previous *variable
	name     string
	load     func() (any, error) // nil once it has run
	value    any
	err      error
	// source is nil unless the value holds parts of the request that have not been read in full.
	source reuse.Source
}

// With returns the scope with one more variable. The value's numbers must be float64.
func (s Scope) With(name string, value any) Scope {
	s.last = &variable{previous: s.last, name: name, value: value}
	return s
}

// From says where in the request the variable that was added last comes from.
func (s Scope) From(source reuse.Source) Scope {
	last := *s.last
	last.source, s.last = source, &last
	return s
}

// WithLazy returns the scope with a variable that is computed on first use. A name such as "a.b" sets a key of "a".
func (s Scope) WithLazy(name string, load func() (any, error)) Scope {
	if at := strings.LastIndex(name, "."); at > 0 {
		return s.WithLazy(name[:at], func() (any, error) {
			earlier, _ := s.Query(name[:at])
			object := map[string]any{}
			if earlier, ok := earlier.(map[string]any); ok {
				maps.Copy(object, earlier)
			}
			value, err := load()
			object[name[at+1:]] = value
			return object, err
		})
	}
	s.last = &variable{previous: s.last, name: name, load: load}
	return s
}

func (s Scope) find(name string) *variable {
	v := s.last
	for ; v != nil && v.name != name; v = v.previous {
		s.Budget.Spend(1)
	}
	return v
}

// Query evaluates a JMESPath expression over the variables.
func (s Scope) Query(text string) (any, error) {
	value, source, err := s.Select(text)
	source.ReadAll()
	return value, err
}

// Select is like Query, but leaves it to the caller to list what it reads of the result.
func (s Scope) Select(text string) (any, reuse.Source, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil, errors.New("invalid query (nil)")
	}
	s.Budget.SpendBytes(len(text))
	expression, err := jmespath.Compile(text)
	if err != nil {
		return nil, nil, fmt.Errorf("incorrect query %s: %w", text, err)
	}
	data := make(map[string]any, len(expression.Roots))
	sources := map[string]reuse.Source{}
	for _, name := range expression.Roots {
		v := s.find(name)
		if v == nil {
			continue
		}
		if v.load != nil {
			v.value, v.err = v.load()
			v.load = nil
		}
		if v.err != nil {
			return nil, nil, v.err
		}
		data[name], sources[name] = v.value, v.source
	}
	source := expression.ListReads(s.Reads, s.Reads.ObjectOf(sources))
	result, err := expression.Search(data, s.Runtime)
	if err != nil {
		return nil, nil, fmt.Errorf("JMESPath query failed: %w", err)
	}
	return result, source, nil
}

// Search evaluates a JMESPath expression over a value, and not over the variables.
func (s Scope) Search(text string, data any) (any, error) {
	expression, err := jmespath.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("failed to compile JMESPath: %s, error: %w", text, err)
	}
	return expression.Search(data, s.Runtime)
}
