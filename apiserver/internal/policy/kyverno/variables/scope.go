// Package variables evaluates what Kyverno's rules say in terms of variables: {{ }} in values, and conditions.
package variables

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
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
}

// With returns the scope with one more variable. The value's numbers must be float64.
func (s Scope) With(name string, value any) Scope {
	s.last = &variable{previous: s.last, name: name, value: value}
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
	if text = strings.TrimSpace(text); text == "" {
		return nil, errors.New("invalid query (nil)")
	}
	s.Budget.SpendBytes(len(text))
	expression, err := jmespath.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("incorrect query %s: %w", text, err)
	}
	data := make(map[string]any, len(expression.Roots))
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
			return nil, v.err
		}
		data[name] = v.value
	}
	result, err := expression.Search(data, s.Runtime)
	if err != nil {
		return nil, fmt.Errorf("JMESPath query failed: %w", err)
	}
	return result, nil
}

// Search evaluates a JMESPath expression over a value, and not over the variables.
func (s Scope) Search(text string, data any) (any, error) {
	expression, err := jmespath.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("failed to compile JMESPath: %s, error: %w", text, err)
	}
	return expression.Search(data, s.Runtime)
}
