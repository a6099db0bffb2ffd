package scenario

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	comparisonSyntax = regexp.MustCompile(`^\s*(>=|<=|==|!=|>|<|=)\s*(\S.*?)\s*$`)
	// amountSyntax limits the exponent, because parsing a quantity with a huge one takes minutes.
	amountSyntax = regexp.MustCompile(`^[+-]?(\d{1,30}(\.\d{1,30})?|\.\d{1,30})([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d{1,2})?$`)
)

// comparison is a string such as ">=2", "< 1Gi" or "!=Healthy". Only == and != can compare with text.
type comparison struct {
	operator string
	operand  string
}

func parseComparison(text string) (comparison, bool) {
	parts := comparisonSyntax.FindStringSubmatch(text)
	if parts == nil {
		return comparison{}, false
	}
	c := comparison{operator: parts[1], operand: parts[2]}
	return c, c.isNumeric() || c.operator == "==" || c.operator == "!="
}

func (c comparison) isNumeric() bool { return amountSyntax.MatchString(c.operand) }

func (c comparison) holds(m matcher, got any) bool {
	order, ordered := compareAmounts(got, c.operand)
	if !ordered {
		var operand any = c.operand
		if c.operand == "false" {
			operand = false
		}
		equal := m.matches(operand, got)
		return c.operator == "!=" && !equal || c.operator == "==" && equal
	}
	switch c.operator {
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case "!=":
		return order != 0
	}
	return order == 0
}

// compareAmounts orders two values if both are amounts: numbers, or strings such as "3" and "500m".
func compareAmounts(a, b any) (order int, ok bool) {
	x, isX := amount(a)
	y, isY := amount(b)
	return cmp.Compare(x, y), isX && isY
}

func equalAmounts(a, b any) bool {
	order, ok := compareAmounts(a, b)
	return ok && order == 0
}

// amount returns a value as a number. A missing value is 0, because Kubernetes omits counts that are zero.
func amount(value any) (float64, bool) {
	text, isText := value.(string)
	switch {
	case value == nil:
		return 0, true
	case !isText:
		return number(value)
	case !amountSyntax.MatchString(text):
		return 0, false
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return 0, false
	}
	// Going through the decimal text gives "100m" exactly the same float as 0.1.
	n, err := strconv.ParseFloat(quantity.AsDec().String(), 64)
	return n, err == nil
}

func hasUnit(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
