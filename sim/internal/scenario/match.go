package scenario

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// matches reports whether got fits the partial value want. A map needs only the
// keys given; null means missing or empty; a list needs as many items, in any
// order; "..." in a string is any text; ">=N" is a number of at least N, and
// "<N" a smaller one.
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
		return ok && len(items) == len(want) && !slices.Contains(pair(want, items), unpaired)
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
		// Kubernetes leaves a count of zero out.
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

// pair gives as many wanted items as possible an actual item of their own, and
// returns each one's index in got. A greedy choice would not do: with want
// [{}, {a: 1}] and got [{a: 1}, {a: 2}], the first must give way to the second.
func pair(want, got []any) []int {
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

// project returns got cut down to what want speaks of, with every part that
// matches replaced by want's own, so that a diff of the two shows only faults.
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

// projectList sets each wanted item that found no partner against the most alike of those left over.
func projectList(want, got []any) []any {
	partner := pair(want, got)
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
