package job

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// indexSet is a set of completion indexes, stored as sorted intervals that neither overlap nor touch.
type indexSet []interval

type interval struct{ first, last int }

// parseIndexes parses a validated list such as "1,3-5", keeping only the indexes below limit.
func parseIndexes(text string, limit int) indexSet {
	var set indexSet
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		first, err := strconv.Atoi(from)
		if err != nil || first >= limit {
			continue
		}
		last := first
		if isRange {
			last, _ = strconv.Atoi(to)
		}
		set = set.extend(interval{first, min(last, limit-1)})
	}
	return set
}

// extend appends an interval, which must not start before the set's last interval.
func (set indexSet) extend(s interval) indexSet {
	if n := len(set); n > 0 && s.first <= set[n-1].last+1 {
		set[n-1].last = max(set[n-1].last, s.last)
		return set
	}
	return append(set, s)
}

func (set indexSet) with(index int) indexSet {
	intervals := append(slices.Clone(set), interval{index, index})
	slices.SortFunc(intervals, func(a, b interval) int { return a.first - b.first })
	var merged indexSet
	for _, s := range intervals {
		merged = merged.extend(s)
	}
	return merged
}

func (set indexSet) has(index int) bool {
	i, _ := slices.BinarySearchFunc(set, index, func(s interval, index int) int { return s.last - index })
	return i < len(set) && set[i].first <= index
}

func (set indexSet) count() (n int) {
	for _, s := range set {
		n += s.last - s.first + 1
	}
	return n
}

// countCommon counts the indexes that are in both sets.
func (set indexSet) countCommon(other indexSet) (n int) {
	for _, a := range set {
		for _, b := range other {
			n += max(0, min(a.last, b.last)-max(a.first, b.first)+1)
		}
	}
	return n
}

// String formats the set as a Job's status does, with a range only for three or more consecutive indexes.
func (set indexSet) String() string {
	parts := make([]string, len(set))
	for i, s := range set {
		switch s.last - s.first {
		case 0:
			parts[i] = strconv.Itoa(s.first)
		case 1:
			parts[i] = fmt.Sprintf("%d,%d", s.first, s.last)
		default:
			parts[i] = fmt.Sprintf("%d-%d", s.first, s.last)
		}
	}
	return strings.Join(parts, ",")
}
