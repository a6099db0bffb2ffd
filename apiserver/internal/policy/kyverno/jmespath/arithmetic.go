package jmespath

import (
	"errors"
	"math"
	"strconv"
	"time"

	library "github.com/kyverno/go-jmespath"
	"gopkg.in/inf.v0"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
)

var (
	errOperands     = errors.New("invalid operands")
	errTypeMismatch = errors.New("Types mismatch")
	errZeroDivisor  = errors.New("Zero divisor passed")
	errNotInteger   = errors.New("Non-integer argument(s) passed for modulo")
)

// unit says what an amount measures.
type unit int

const (
	plainNumber unit = iota
	quantity
	duration
)

// amount is an operand: a number, a quantity such as 1Gi, or a duration such as 1h, which is held in seconds.
type amount struct {
	unit   unit
	value  *inf.Dec
	format resource.Format // of a quantity
}

func arithmeticFunctions() []library.FunctionEntry {
	const two = "any any"
	return []library.FunctionEntry{
		define("add", two, onAmounts(add)),
		define("subtract", two, onAmounts(subtract)),
		define("multiply", two, onAmounts(multiply)),
		define("divide", two, onAmounts(divide)),
		define("modulo", two, onAmounts(modulo)),
		define("sum", "array", sum),
		define("round", "number number", round),
	}
}

func parseAmount(value any) (amount, bool) {
	switch value := value.(type) {
	case float64:
		exact, ok := new(inf.Dec).SetString(strconv.FormatFloat(value, 'f', -1, 64))
		return amount{unit: plainNumber, value: exact}, ok
	case string:
		if parsed, ok := scalar.Quantity(value); ok {
			return amount{unit: quantity, value: parsed.AsDec(), format: parsed.Format}, true
		}
		parsed, err := time.ParseDuration(value)
		return amount{unit: duration, value: inf.NewDec(int64(parsed), 9)}, err == nil
	}
	return amount{}, false
}

func (a amount) float() float64 {
	number, _ := strconv.ParseFloat(a.value.String(), 64)
	return number
}

// with returns a value as JSON, in the amount's unit.
func (a amount) with(value *inf.Dec) any {
	switch a.value = value; a.unit {
	case quantity:
		return resource.NewDecimalQuantity(*value, a.format).String()
	case duration:
		return time.Duration(math.Round(a.float() * float64(time.Second))).String()
	}
	return a.float()
}

func onAmounts(body func(a, b amount) (any, error)) func(arguments) (any, error) {
	return func(values arguments) (any, error) {
		a, okA := parseAmount(values[0])
		b, okB := parseAmount(values[1])
		if !okA || !okB {
			return nil, errOperands
		}
		return body(a, b)
	}
}

func add(a, b amount) (any, error) {
	if a.unit != b.unit {
		return nil, errTypeMismatch
	}
	if a.value.Sign() == 0 {
		a.format = b.format
	}
	return a.with(new(inf.Dec).Add(a.value, b.value)), nil
}

func subtract(a, b amount) (any, error) {
	b.value = new(inf.Dec).Neg(b.value)
	return add(a, b)
}

func multiply(a, b amount) (any, error) {
	if a.unit == plainNumber {
		a, b = b, a
	}
	if b.unit != plainNumber {
		return nil, errTypeMismatch
	}
	return a.with(new(inf.Dec).Mul(a.value, b.value)), nil
}

func divide(a, b amount) (any, error) {
	switch {
	case a.unit != b.unit && b.unit != plainNumber:
		return nil, errTypeMismatch
	case b.value.Sign() == 0:
		return nil, errZeroDivisor
	case a.unit == b.unit:
		return a.float() / b.float(), nil
	}
	// The quotient has as many decimals as the more precise operand.
	return a.with(new(inf.Dec).QuoRound(a.value, b.value, max(a.value.Scale(), b.value.Scale()), inf.RoundDown)), nil
}

func modulo(a, b amount) (any, error) {
	switch {
	case a.unit != b.unit:
		return nil, errTypeMismatch
	case a.unit != duration && (a.float() != math.Trunc(a.float()) || b.float() != math.Trunc(b.float())):
		return nil, errNotInteger
	case b.value.Sign() == 0:
		return nil, errZeroDivisor
	}
	times := new(inf.Dec).QuoRound(a.value, b.value, 0, inf.RoundDown)
	return a.with(new(inf.Dec).Sub(a.value, times.Mul(times, b.value))), nil
}

func sum(a arguments) (result any, err error) {
	terms := a[0].([]any)
	if len(terms) == 0 {
		return nil, errors.New("at least one element in the array is required")
	}
	result = terms[0]
	for _, term := range terms[1:] {
		if result, err = onAmounts(add)(arguments{result, term}); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func round(a arguments) (any, error) {
	decimals := a.number(1)
	if decimals < 0 || decimals != math.Trunc(decimals) {
		return nil, errors.New("the number of decimals must be a whole number, and not negative")
	}
	shift := math.Pow(10, decimals)
	return math.Round(a.number(0)*shift) / shift, nil
}
