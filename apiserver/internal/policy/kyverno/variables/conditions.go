package variables

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver/v4"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/jmespath"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/pattern"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/scalar"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// Holds evaluates conditions. If they hold, it also returns the messages of those that decided it.
func (s Scope) Holds(conditions api.Conditions) (holds bool, messages []string, err error) {
	anyHolds := conditions.Any == nil
	for _, condition := range conditions.Any {
		if anyHolds, err = s.holds(condition); err != nil {
			return false, nil, err
		} else if anyHolds {
			messages = append(messages, condition.Message)
			break
		}
	}
	for _, condition := range conditions.All {
		if holds, err := s.holds(condition); !holds {
			return false, nil, err
		}
		messages = append(messages, condition.Message)
	}
	return anyHolds, messages, nil
}

func (s Scope) holds(condition api.Condition) (bool, error) {
	key, err := s.Substitute(condition.Key)
	if err != nil {
		return false, fmt.Errorf("failed to substitute variables in condition key: %w", err)
	}
	value, err := s.Substitute(condition.Value)
	if err != nil {
		return false, fmt.Errorf("failed to substitute variables in condition value: %w", err)
	}
	holds, known := operands{jmespath.WithFloats(key), jmespath.WithFloats(value), s.Budget}.compare(condition.Operator)
	if !known {
		return false, fmt.Errorf("failed to create handler for condition operator: %s", condition.Operator)
	}
	return holds, nil
}

// Operators lists the operators of conditions.
func Operators() []string {
	return strings.Fields(`Equal Equals NotEqual NotEquals In AnyIn AllIn NotIn AnyNotIn AllNotIn
		GreaterThanOrEquals GreaterThan LessThanOrEquals LessThan
		DurationGreaterThanOrEquals DurationGreaterThan DurationLessThanOrEquals DurationLessThan`)
}

// operands are the two sides of a condition.
type operands struct {
	key, value any
	budget     *budget.Budget
}

// compare applies an operator. No operator holds for a key that is null, not even NotEquals.
func (o operands) compare(operator string) (holds, known bool) {
	switch operator := strings.TrimPrefix(strings.ToLower(operator), "duration"); operator {
	case "equal", "equals":
		return o.key != nil && o.equal(), true
	case "notequal", "notequals":
		return o.key != nil && !o.equal(), true
	case "greaterthan":
		return o.ordered(">"), true
	case "greaterthanorequals":
		return o.ordered(">="), true
	case "lessthan":
		return o.ordered("<"), true
	case "lessthanorequals":
		return o.ordered("<="), true
	case "anyin", "allin", "in", "anynotin", "allnotin", "notin":
		in, out, ok := o.membership(operator == "in" || operator == "notin")
		switch operator {
		case "anyin":
			holds = in > 0
		case "allin", "in":
			holds = out == 0
		case "anynotin", "notin":
			holds = out > 0
		case "allnotin":
			holds = in == 0
		}
		return ok && holds, true
	}
	return false, false
}

func (o operands) equal() bool {
	switch key := o.key.(type) {
	case float64:
		number, ok := scalar.ParseNumber(o.value)
		return ok && number == key
	case string:
		if order, ok := o.compareDurations(); ok {
			return order == 0
		}
		text, isText := o.value.(string)
		if _, isQuantity := scalar.Quantity(key); isQuantity {
			order, ok := scalar.CompareQuantities(key, text)
			return ok && order == 0
		}
		return isText && o.matches(text, key)
	}
	return reflect.DeepEqual(o.key, o.value)
}

// ordered compares the operands as the first of these that both are: durations, quantities, numbers, versions.
func (o operands) ordered(operator string) bool {
	keyText, _ := o.key.(string)
	valueText, _ := o.value.(string)
	if order, ok := o.compareDurations(); ok {
		return scalar.Satisfies(order, operator)
	}
	if order, ok := scalar.CompareQuantities(keyText, valueText); ok {
		return scalar.Satisfies(order, operator)
	}
	if key, ok := scalar.ParseNumber(o.key); ok {
		value, ok := scalar.ParseNumber(o.value)
		return ok && scalar.Satisfies(cmp.Compare(key, value), operator)
	}
	key, keyErr := semver.Parse(keyText)
	value, valueErr := semver.Parse(valueText)
	return keyErr == nil && valueErr == nil && scalar.Satisfies(key.Compare(value), operator)
}

// compareDurations compares a duration with another, or with a number of seconds.
func (o operands) compareDurations() (order int, ok bool) {
	key, keyIsText, keyOK := seconds(o.key)
	value, valueIsText, valueOK := seconds(o.value)
	return cmp.Compare(key, value), keyOK && valueOK && (keyIsText || valueIsText)
}

func seconds(value any) (count float64, isText, ok bool) {
	if text, isText := value.(string); isText && text != "0" && scalar.MayBeAmount(text) {
		duration, err := time.ParseDuration(text)
		return duration.Seconds(), true, err == nil
	}
	count, ok = scalar.Number(value)
	return count, false, ok
}

func (o operands) matches(wildcards, text string) bool {
	o.budget.SpendBytes(wildcard.Cost(wildcards, text))
	return wildcard.Match(wildcards, text)
}

// membership counts the items of the key that are in the value, and those that are not. A key that is not a list is
// one item. The operators In and NotIn are legacy: for a list, they know no wildcards.
func (o operands) membership(isLegacy bool) (in, out int, ok bool) {
	items, isList := o.key.([]any)
	if !isList {
		if _, ok := scalar.Text(o.key); !ok {
			return 0, 0, false
		}
		items = []any{o.key}
	}
	members, ok := o.members(isList)
	if !ok {
		return 0, 0, false
	}
	valueText, _ := o.value.(string)
	for _, item := range items {
		text := memberText(item)
		found, isRange := pattern.InRange(valueText, text, o.budget)
		if !isRange || isLegacy {
			found = slices.ContainsFunc(members, func(member string) bool {
				o.budget.Spend(1)
				return member == text || !(isLegacy && isList) && (o.matches(member, text) || o.matches(text, member))
			})
		}
		if found {
			in++
		} else {
			out++
		}
	}
	return in, out, true
}

// members returns the value as a list. A string may hold the list as JSON, as a ConfigMap's values do.
func (o operands) members(keyIsList bool) (members []string, ok bool) {
	switch value := o.value.(type) {
	case []any:
		for _, item := range value {
			members = append(members, memberText(item))
		}
		return members, true
	case string:
		if strings.HasPrefix(strings.TrimSpace(value), "[") && json.Valid([]byte(value)) {
			err := json.Unmarshal([]byte(value), &members)
			return members, err == nil
		}
		return []string{value}, true
	}
	text, isScalar := scalar.Text(o.value)
	return []string{text}, isScalar && keyIsList
}

func memberText(item any) string {
	if text, ok := scalar.Text(item); ok {
		return text
	}
	return fmt.Sprint(item)
}
