package scenario

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// containsKey is the only key of the list matcher {contains: [ITEM, ...]}.
	containsKey = "contains"
	// anyText matches any text at its position in a string.
	anyText = "..."
)

// omittedIsNotZero lists the fields whose absence does not mean 0 or false. For example, a container without
// allowPrivilegeEscalation may escalate its privileges, so it must not match "allowPrivilegeEscalation: false".
var omittedIsNotZero = []string{
	"activeDeadlineSeconds", "allowPrivilegeEscalation", "automountServiceAccountToken", "enabled", "fsGroup", "hostUsers",
	"revisionHistoryLimit", "runAsGroup", "runAsUser", "startingDeadlineSeconds", "tolerationSeconds", "ttlSecondsAfterFinished",
}

// matcher compares partial values with actual ones. The zero value has the rules of an expect step.
type matcher struct {
	// forbidding selects the rules for a value that must not occur. They are wider, because a missed match would
	// be a silent pass.
	forbidding bool
}

// matches reports whether got matches the partial value want, by the rules of an expect step.
func matches(want, got any) bool { return matcher{}.matches(want, got) }

// matches reports whether got matches the partial value want:
//
//   - A map matches if the keys in want match. Other keys are ignored.
//   - null and [] match a value that is missing or empty.
//   - A list matches if it has as many items, and they match in any order. A forbidden list may have more items.
//   - {contains: [...]} matches a list that has those items.
//   - 0 and false also match a missing value, because Kubernetes omits them.
//   - "..." in a string matches any text, and a string such as ">=2" is a [comparison].
func (m matcher) matches(want, got any) bool {
	if wanted, ok := containedItems(want, got); ok {
		items, _ := got.([]any)
		return m.hasItems(wanted, items)
	}
	switch want := want.(type) {
	case nil:
		return empty(got)
	case object:
		fields, ok := got.(object)
		ok = ok || got == nil && m.forbidding && hasScalar(want)
		for key, value := range want {
			ok = ok && m.matchesField(key, value, fields[key])
		}
		return ok
	case []any:
		items, ok := got.([]any)
		if len(want) == 0 {
			return got == nil || ok && len(items) == 0
		}
		return (m.forbidding || len(items) == len(want)) && m.hasItems(want, items)
	case string:
		return m.matchesString(want, got)
	case bool:
		text, _ := got.(string)
		return want == got || got == nil && !want || strings.EqualFold(text, strconv.FormatBool(want))
	}
	return equalAmounts(want, got)
}

func (m matcher) matchesField(key string, want, got any) bool {
	if got == nil && slices.Contains(omittedIsNotZero, key) {
		text, _ := want.(string)
		c, _ := parseComparison(text)
		return want == nil || c.operator == "!="
	}
	return m.matches(want, got)
}

func (m matcher) matchesString(want string, got any) bool {
	text, isText := got.(string)
	if isText && matchText(want, text) {
		return true
	}
	if c, ok := parseComparison(want); ok {
		return c.holds(m, got)
	}
	switch got := got.(type) {
	case nil:
		return m.forbidding && want == ""
	case string:
		// Kubernetes stores 0.5 as 500m, and 1024Mi as 1Gi. Without a unit, 1.10 and 1.1 may be versions.
		return m.forbidding && (hasUnit(want) || hasUnit(got)) && equalAmounts(want, got)
	case bool:
		return want == anyText || strings.EqualFold(want, strconv.FormatBool(got))
	}
	return want == anyText || equalAmounts(want, got)
}

func (m matcher) hasItems(want, got []any) bool {
	return len(want) <= len(got) && !slices.Contains(m.pairItems(want, got), unpaired)
}

// containedItems returns the items of want if it is the list matcher {contains: ...}. A single item needs no
// list around it. If got is a map, "contains" is an ordinary key.
func containedItems(want, got any) ([]any, bool) {
	fields, _ := want.(object)
	value, given := fields[containsKey]
	if _, isMap := got.(object); isMap || !given || len(fields) > 1 {
		return nil, false
	}
	if items, isList := value.([]any); isList {
		return items, true
	}
	return []any{value}, true
}

// hasScalar reports whether a partial value has a string, a number or a boolean in it, outside any list.
func hasScalar(want any) bool {
	switch want := want.(type) {
	case nil, []any:
		return false
	case object:
		for _, value := range want {
			if hasScalar(value) {
				return true
			}
		}
		return false
	}
	return true
}

func empty(value any) bool {
	switch value := value.(type) {
	case object:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}

func number(value any) (float64, bool) {
	switch n := value.(type) {
	case int:
		return float64(n), true
	case int64:
		return float64(n), true
	case uint64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

func matchText(pattern, text string) bool {
	parts := strings.Split(pattern, anyText)
	if len(parts) == 1 {
		return pattern == text
	}
	rest, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

const unpaired = -1

// pairItems pairs as many items of want as possible with distinct items of got that they match. For each item
// of want, it returns the index in got, or unpaired. A greedy choice would not be enough: with want [{}, {a:
// 1}] and got [{a: 1}, {a: 2}], {} must leave {a: 1} for the second item.
func (m matcher) pairItems(want, got []any) []int {
	fits := make([][]int, len(want))
	for i := range want {
		for j := range got {
			if m.matches(want[i], got[j]) {
				fits[i] = append(fits[i], j)
			}
		}
	}
	partner, owner := slices.Repeat([]int{unpaired}, len(want)), slices.Repeat([]int{unpaired}, len(got))
	var place func(i int, tried []bool) bool
	place = func(i int, tried []bool) bool {
		for _, j := range fits[i] {
			if !tried[j] {
				tried[j] = true
				if owner[j] == unpaired || place(owner[j], tried) {
					partner[i], owner[j] = j, i
					return true
				}
			}
		}
		return false
	}
	for i := range want {
		place(i, make([]bool, len(got)))
	}
	return partner
}

// closest returns the index of the candidate that is most like want: the one with the fewest mismatches,
// among those with the same name or type if there are any.
func closest(want any, candidates []any) int {
	key, id := itemID(want)
	best, fewest, bestHasID := 0, 0, false
	for i, candidate := range candidates {
		fields, _ := candidate.(object)
		hasID, n := key != "" && matches(id, fields[key]), len(mismatches("", want, candidate))
		if i == 0 || hasID && !bestHasID || hasID == bestHasID && n < fewest {
			best, fewest, bestHasID = i, n, hasID
		}
	}
	return best
}

// itemID returns the field that tells a list's item from the others, such as a container's name or a
// condition's type. The key is empty if the item has no such field.
func itemID(item any) (key, value string) {
	fields, _ := item.(object)
	for _, key := range []string{"name", "type"} {
		if value, ok := fields[key].(string); ok {
			return key, value
		}
	}
	return "", ""
}
