package variables

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/pattern"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
)

var referenceSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\?\$\(.[^ ]*\)`) })

// resolveReferences fills in the references of a text. A reference such as $(<=./../limits/memory) is an optional
// operator, and the path of another value in the same document.
func (s substitution) resolveReferences(text string, at []string) (_ string, err error) {
	if !strings.Contains(text, "$(") {
		return text, nil
	}
	here := "/" + strings.Join(at, "/")
	text = referenceSyntax().ReplaceAllStringFunc(text, func(reference string) string {
		if escaped, ok := strings.CutPrefix(reference, `\`); ok {
			return escaped
		}
		operator, target := pattern.CutOperator(strings.Trim(reference, "$()"))
		if !path.IsAbs(target) {
			target = path.Join(here, target)
		}
		steps := strings.Split(target[1:], "/")
		value, ok := scalar.Text(s.valueAt(steps[min(s.depth, len(steps)):]))
		if !ok {
			err = cmp.Or(err, fmt.Errorf("got nil resolved variable %s at path %s: <nil>", reference, here))
		}
		s.Budget.SpendBytes(len(value))
		return operator + value
	})
	return text, err
}

// valueAt returns the value at a path of the document, whose keys may have anchors.
func (s substitution) valueAt(steps []string) any {
	value := s.document
	for _, step := range steps {
		parent := value
		value = nil
		switch parent := parent.(type) {
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				value = parent[i]
			}
		case map[string]any:
			s.Budget.Spend(len(parent))
			_, step = pattern.ParseKey(step)
			for _, key := range slices.Sorted(maps.Keys(parent)) {
				if _, name := pattern.ParseKey(key); name == step {
					value = parent[key]
				}
			}
		}
	}
	return value
}
