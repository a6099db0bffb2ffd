package pattern

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// textPattern is a string of a pattern, such as ">=1 & <=5 | 10-20". It matches if all the terms of any alternative do.
type textPattern [][]term

// term compares a value with one operand or, for a range, with two.
type term struct {
	operator string // "", "!", "<", "<=", ">", ">=", or "-" and "!-" for a range
	operand  string
	upper    string
}

var rangeSyntax = sync.OnceValue(func() *regexp.Regexp {
	const bound = `([-+]?\d+(?:\.\d+)?[A-Za-z]*)`
	return regexp.MustCompile("^" + bound + "(!?-)" + bound + "$")
})

func compileText(source string) textPattern {
	var alternatives textPattern
	for alternative := range strings.SplitSeq(source, "|") {
		var terms []term
		for text := range strings.SplitSeq(alternative, "&") {
			terms = append(terms, parseTerm(strings.Trim(text, " ")))
		}
		alternatives = append(alternatives, terms)
	}
	return alternatives
}

func parseTerm(text string) term {
	if operator, operand := CutOperator(text); operator != "" {
		return term{operator: operator, operand: strings.TrimSpace(operand)}
	}
	if strings.Contains(text, "-") {
		if parts := rangeSyntax().FindStringSubmatch(text); parts != nil {
			return term{operand: parts[1], operator: parts[2], upper: parts[3]}
		}
	}
	return term{operand: strings.TrimSpace(text)}
}

// CutOperator splits a text such as ">=5" into its operator, which may be empty, and the rest.
func CutOperator(text string) (operator, rest string) {
	for _, operator := range [...]string{">=", "<=", ">", "<", "!"} {
		if rest, ok := strings.CutPrefix(text, operator); ok && len(text) > 1 {
			return operator, rest
		}
	}
	return "", text
}

// InRange reports whether a text is a range such as "1-10" or "100m-2" and, if so, whether the value lies in it.
func InRange(text, value string, b *budget.Budget) (inside, isRange bool) {
	t := parseTerm(text)
	return t.operator == "-" && t.matches(value, b), t.operator == "-"
}

func (p *Pattern) matchesScalar(value any, b *budget.Budget) bool {
	switch expected := p.source.(type) {
	case nil:
		number, isNumber := scalar.Number(value)
		return value == nil || value == "" || value == false || isNumber && number == 0
	case bool:
		return value == expected
	case string:
		return value == expected || slices.ContainsFunc(p.text, func(terms []term) bool {
			return !slices.ContainsFunc(terms, func(t term) bool { return !t.matches(value, b) })
		})
	}
	expected, _ := scalar.Number(p.source)
	actual, ok := scalar.ParseNumber(value)
	return ok && actual == expected
}

func (t term) matches(value any, b *budget.Budget) bool {
	switch t.operator {
	case "-":
		return term{operator: ">=", operand: t.operand}.matches(value, b) && term{operator: "<=", operand: t.upper}.matches(value, b)
	case "!-":
		return term{operator: "<", operand: t.operand}.matches(value, b) || term{operator: ">", operand: t.upper}.matches(value, b)
	}
	text, isScalar := scalar.Text(value)
	b.SpendBytes(wildcard.Cost(t.operand, text))
	if value == nil {
		text = "0" // an absent amount is zero
	}
	if order, ok := compareAmounts(text, t.operand); ok {
		return scalar.Satisfies(order, t.operator)
	}
	return isScalar && (t.operator == "" || t.operator == "!") && wildcard.Match(t.operand, text) == (t.operator == "")
}

// compareAmounts compares two durations or, failing that, two quantities.
func compareAmounts(a, b string) (order int, ok bool) {
	if !scalar.MayBeAmount(a) || !scalar.MayBeAmount(b) {
		return 0, false
	}
	first, errA := time.ParseDuration(a)
	second, errB := time.ParseDuration(b)
	if errA == nil && errB == nil {
		return cmp.Compare(first, second), true
	}
	return scalar.CompareQuantities(a, b)
}
