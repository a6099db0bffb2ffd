package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// matches reports whether got matches the partial value want:
//
//   - A map matches if the keys in want match. Other keys are ignored.
//   - null matches a value that is missing, an empty map or an empty list.
//   - A list matches if it has as many items, and they match in any order.
//   - "..." in a string matches any text.
//   - ">=N" matches a number of at least N, and "<N" matches a smaller number.
func matches(want, got any) bool {
	switch want := want.(type) {
	case nil:
		return empty(got)
	case object:
		fields, ok := got.(object)
		for key, value := range want {
			ok = ok && matches(value, fields[key])
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && len(items) == len(want) && !slices.Contains(pairItems(want, items), unpaired)
	case string:
		if text, ok := got.(string); ok {
			return matchText(want, text)
		}
		return matchBound(want, got)
	case bool:
		return want == got
	}
	a, _ := number(want)
	b, isNumber := number(got)
	return isNumber && a == b
}

func matchBound(want string, got any) bool {
	digits := strings.TrimLeft(want, "<>=")
	bound, err := strconv.ParseUint(digits, 10, 63)
	n, isNumber := number(got)
	switch operator := strings.TrimSuffix(want, digits); {
	case err != nil:
		return false
	case operator == "<":
		// A missing field counts as 0, because Kubernetes omits counts that are zero.
		return (isNumber || got == nil) && n < float64(bound)
	default:
		return operator == ">=" && isNumber && n >= float64(bound)
	}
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
	parts := strings.Split(pattern, "...")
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
func pairItems(want, got []any) []int {
	fits := make([][]int, len(want))
	for i := range want {
		for j := range got {
			if matches(want[i], got[j]) {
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

// project reduces got to the fields that want mentions, and replaces each part that matches with the part
// from want. A diff of want and the result then shows only the mismatches.
func project(want, got any) any {
	if matches(want, got) {
		return want
	}
	switch want := want.(type) {
	case object:
		if fields, ok := got.(object); ok {
			view := object{}
			for key, value := range want {
				if _, present := fields[key]; present || value == nil {
					view[key] = project(value, fields[key])
				}
			}
			return view
		}
	case []any:
		if items, ok := got.([]any); ok {
			return projectList(want, items)
		}
	}
	return got
}

// projectList is project for lists. Each unpaired item of want is compared with the most similar unpaired
// item of got.
func projectList(want, got []any) []any {
	partner := pairItems(want, got)
	var left []any
	for j, item := range got {
		if !slices.Contains(partner, j) {
			left = append(left, item)
		}
	}
	view := []any{}
	for i, item := range want {
		switch {
		case partner[i] != unpaired:
			view = append(view, item)
		case len(left) > 0:
			best := closest(item, left)
			view = append(view, project(item, left[best]))
			left = slices.Delete(left, best, best+1)
		}
	}
	return append(view, left...)
}

// closest returns the index of the candidate that matches most of want's keys.
func closest(want any, candidates []any) int {
	fields, _ := want.(object)
	best, bestScore := 0, 0
	for i, candidate := range candidates {
		actual, _ := candidate.(object)
		score := 0
		for key := range maps.Keys(fields) {
			if matches(fields[key], actual[key]) {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}
