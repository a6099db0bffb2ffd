package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxShownValue is how many characters of a map or a list a message shows.
const maxShownValue = 300

// describeMismatches returns the mismatches as indented lines, to append to a failure message.
func describeMismatches(want, got any) string {
	return "\n  " + strings.Join(mismatches("", want, got), "\n  ")
}

// mismatches returns a line such as "spec.replicas: want 7, got 2" for each field below path that does not
// match.
func mismatches(path string, want, got any) []string {
	if matches(want, got) {
		return nil
	}
	items, isList := got.([]any)
	if wanted, ok := containedItems(want, got); ok && (isList || got == nil) {
		return itemMismatches(path, wanted, items, false)
	}
	var lines []string
	switch want := want.(type) {
	case object:
		if fields, isMap := got.(object); isMap || got == nil {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				if (matcher{}).matchesField(key, want[key], fields[key]) {
					continue
				}
				below := mismatches(joinPath(path, key), want[key], fields[key])
				if below == nil {
					below = []string{wantAndGot(joinPath(path, key), want[key], fields[key])}
				}
				lines = append(lines, below...)
			}
		}
	case []any:
		if isList {
			lines = itemMismatches(path, want, items, true)
		}
	}
	if lines == nil {
		return []string{wantAndGot(path, want, got)}
	}
	return lines
}

// itemMismatches compares each item of want that matches nothing with the most similar item of got that is left
// over. If exact is true, the lists must also have the same length.
func itemMismatches(path string, want, got []any, exact bool) []string {
	var lines []string
	if exact && len(want) != len(got) {
		lines = append(lines, fmt.Sprintf("%s: want %s, got %d", path, countItems(len(want)), len(got)))
	}
	partner := matcher{}.pairItems(want, got)
	var left []any
	for j, item := range got {
		if !slices.Contains(partner, j) {
			left = append(left, item)
		}
	}
	for i, item := range want {
		if partner[i] != unpaired {
			continue
		}
		if len(left) > 0 {
			best := closest(item, left)
			key, id := itemID(item)
			if fields, _ := left[best].(object); key == "" || matches(id, fields[key]) || exact && len(want) == len(got) {
				lines = append(lines, mismatches(path+itemLabel(left[best], got), item, left[best])...)
				left = slices.Delete(left, best, best+1)
				continue
			}
		}
		lines = append(lines, fmt.Sprintf("%s: want an item %s, got none", path, showValue(item)))
	}
	if exact && len(got) > len(want) {
		for _, item := range left {
			lines = append(lines, fmt.Sprintf("%s: got the extra item %s", path, showValue(item)))
		}
	}
	return lines
}

// itemLabel returns "[name=web]" for an item with a name or a type, and its index, such as "[2]", for any other.
func itemLabel(item any, list []any) string {
	if key, id := itemID(item); key != "" {
		return fmt.Sprintf("[%s=%s]", key, strings.Trim(compactJSON(id), `"`))
	}
	return fmt.Sprintf("[%d]", slices.IndexFunc(list, func(other any) bool { return compactJSON(other) == compactJSON(item) }))
}

func countItems(n int) string {
	if n == 1 {
		return "1 item"
	}
	return fmt.Sprintf("%d items", n)
}

func wantAndGot(path string, want, got any) string {
	wanted := showValue(want)
	if text, ok := want.(string); ok {
		if c, ok := parseComparison(text); ok {
			wanted = c.operator + " " + c.operand
		}
	}
	return fmt.Sprintf("%s: want %s, got %s", path, wanted, showValue(got))
}

func showValue(value any) string {
	text := compactJSON(value)
	switch value.(type) {
	case nil:
		return "nothing"
	case object, []any:
		if runes := []rune(text); len(runes) > maxShownValue {
			return string(runes[:maxShownValue]) + "…"
		}
	}
	return text
}

func compactJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return fmt.Sprint(value) // YAML has .inf and .nan, which JSON lacks
	}
	return strings.TrimSpace(text.String())
}

func joinPath(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
