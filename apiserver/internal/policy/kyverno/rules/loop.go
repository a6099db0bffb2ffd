package rules

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
)

// elements evaluates the list of a foreach. A value that is not a list is one element.
func (e evaluation) elements(expression string) ([]any, error) {
	value, err := e.Query(expression)
	if list, isList := value.([]any); isList || err != nil {
		return list, err
	}
	return []any{value}, nil
}

// withElement returns the evaluation inside a foreach.
func (e evaluation) withElement(element any, index int) evaluation {
	e.Budget.Spend(8)
	for _, suffix := range [...]string{"", strconv.Itoa(e.depth)} {
		e.Scope = e.With("element"+suffix, element).With("elementIndex"+suffix, float64(index))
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
