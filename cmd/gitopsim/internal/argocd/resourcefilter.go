package argocd

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
)

// resourceFilter is the value of --resource. An empty filter matches every resource.
type resourceFilter []resourcePattern

// resourcePattern matches resources by globs. A pattern without a namespace matches every namespace.
type resourcePattern struct {
	apiserver.Ref
	exclude bool
}

func (s *resourceFilter) String() string { return "" }

func (s *resourceFilter) Type() string { return "GROUP:KIND:NAME" }

func (s *resourceFilter) Set(text string) error {
	text, exclude := strings.CutPrefix(text, "!")
	parts := strings.SplitN(text, ":", 3)
	if len(parts) != 3 {
		return fmt.Errorf("resource should have GROUP:KIND:NAME, but instead got: %s", text)
	}
	p := resourcePattern{apiserver.Ref{Group: parts[0], Kind: parts[1], Namespace: "*", Name: parts[2]}, exclude}
	if namespace, name, ok := strings.Cut(p.Name, "/"); ok {
		p.Namespace, p.Name = namespace, name
	}
	*s = append(*s, p)
	return nil
}

func (p resourcePattern) matches(ref apiserver.Ref) bool {
	glob := func(pattern, text string) bool {
		matched, _ := path.Match(pattern, text) // a malformed pattern matches nothing
		return matched
	}
	return glob(p.Group, ref.Group) && glob(p.Kind, ref.Kind) && glob(p.Namespace, ref.Namespace) && glob(p.Name, ref.Name)
}

func (s resourceFilter) includes(ref apiserver.Ref) bool {
	included := !slices.ContainsFunc(s, func(p resourcePattern) bool { return !p.exclude })
	for _, p := range s {
		if p.matches(ref) {
			if p.exclude {
				return false
			}
			included = true
		}
	}
	return included
}

func (s resourceFilter) filter(rows []row) []row {
	return slices.DeleteFunc(rows, func(r row) bool { return !s.includes(r.Ref) })
}
