// Package scalar reads the strings, numbers and booleans of JSON values, whose numbers may be int64 or float64.
package scalar

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Number returns the value of a JSON number.
func Number(value any) (float64, bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	}
	return 0, false
}

// ParseNumber returns the value of a JSON number, or of a string that holds one.
func ParseNumber(value any) (float64, bool) {
	if text, ok := value.(string); ok {
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil
	}
	return Number(value)
}

// Text returns a string, a number or a boolean as text.
func Text(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool:
		return strconv.FormatBool(value), true
	case int64:
		return strconv.FormatInt(value, 10), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	}
	return "", false
}

// MayBeAmount reports whether a text starts as a number, a duration or a quantity does.
func MayBeAmount(text string) bool {
	return text != "" && strings.IndexByte("0123456789+-.", text[0]) >= 0
}

// Quantity parses a quantity such as 500m or 1Gi. It refuses a very long one, and an exponent of four digits or more,
// because comparing those takes unbounded time.
func Quantity(text string) (resource.Quantity, bool) {
	if !MayBeAmount(text) || len(text) > 64 {
		return resource.Quantity{}, false
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 && len(strings.TrimLeft(text[at+1:], "+-")) > 3 {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

// CompareQuantities compares two texts, if both are quantities.
func CompareQuantities(a, b string) (order int, ok bool) {
	first, okA := Quantity(a)
	second, okB := Quantity(b)
	return first.Cmp(second), okA && okB
}

// Satisfies reports whether the order of two values, as cmp.Compare gives it, satisfies an operator: "" for equal, "!"
// for unequal, or one of <, <=, > and >=.
func Satisfies(order int, operator string) bool {
	switch {
	case order < 0:
		return operator == "!" || strings.HasPrefix(operator, "<")
	case order > 0:
		return operator == "!" || strings.HasPrefix(operator, ">")
	}
	return operator == "" || strings.HasSuffix(operator, "=")
}
