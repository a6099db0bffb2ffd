package rules

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// element is an item of the list of a foreach.
type element struct {
	value  any
	index  int
	source reuse.Source
}

// elements evaluates the list of a foreach. A value that is not a list is one element.
func (e evaluation) elements(expression string) ([]element, error) {
	value, source, err := e.Select(expression)
	list, isList := value.([]any)
	switch {
	case err != nil:
		return nil, err
	case isList:
		source = source.Items()
	default:
		list = []any{value}
	}
	elements := make([]element, len(list))
	for i, item := range list {
		elements[i] = element{item, i, source}
	}
	return elements, nil
}

// withElement returns the evaluation inside a foreach.
func (e evaluation) withElement(item element) evaluation {
	e.Budget.Spend(8)
	for _, suffix := range [...]string{"", strconv.Itoa(e.depth)} {
		e.Scope = e.With("element"+suffix, item.value).From(item.source).With("elementIndex"+suffix, float64(item.index))
	}
	e.depth++
	return e
}

var plainList = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^request\.object\.([\w.]+)(\[\*?\])?$`) })

// elementField returns the path of an element in the object, or "" if its list is computed.
func elementField(expression string, index int) string {
	if parts := plainList().FindStringSubmatch(expression); parts != nil {
		return fmt.Sprintf("%s[%d]", parts[1], index)
	}
	return ""
}
