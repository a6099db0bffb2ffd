// Package pattern compares an object with a Kyverno pattern: an outline of the object, with anchors on its keys and
// wildcards and operators in its values.
package pattern

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Outcome says how an object relates to a pattern.
type Outcome int

// The outcomes.
const (
	Matched Outcome = iota
	// Skipped means that a conditional or global anchor does not hold, so the pattern does not apply.
	Skipped
	Mismatched
)

// Result is the result of a comparison.
type Result struct {
	Outcome Outcome
	// Path has the keys and indexes that lead to the mismatch. Indexes are ints.
	Path []any
	// Detail describes the mismatch.
	Detail string
	// AnchorMissing is true for a mismatch if the key of some conditional or existence anchor was never found. Kyverno
	// reports that as an error, and not as a violation.
	AnchorMissing bool

	forbidden bool // the mismatch is a key with a negation anchor
}

// SlashPath returns the path as Kyverno prints it: /spec/containers/0/image/.
func (r Result) SlashPath() string { return slashPath(r.Path) }

// Field returns the path as Kubernetes prints it: spec.containers[0].image.
func (r Result) Field() string {
	var field strings.Builder
	for _, step := range r.Path {
		if key, ok := step.(string); ok && !strings.ContainsAny(key, "./") {
			field.WriteString("." + key)
		} else {
			fmt.Fprintf(&field, "[%v]", step)
		}
	}
	return strings.TrimPrefix(field.String(), ".")
}

func slashPath(path []any) string {
	text := "/"
	for _, step := range path {
		text += fmt.Sprint(step) + "/"
	}
	return text
}

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	source any
	fields []field   // of a map, in the order in which they are compared
	items  []Pattern // of a list
	text   textPattern
}

// field is a key of a map in a pattern.
type field struct {
	anchor Anchor
	name   string
	// isWildcard is true for a label or annotation whose key has a wildcard.
	isWildcard bool
	value      Pattern
}

// Compile compiles a pattern, which has no variables left.
func Compile(source any) Pattern { return compile(source, "", "") }

func compile(source any, parent, key string) Pattern {
	p := Pattern{source: source}
	switch source := source.(type) {
	case string:
		p.text = compileText(source)
	case []any:
		for _, item := range source {
			p.items = append(p.items, compile(item, "", ""))
		}
	case map[string]any:
		keysMayBeWildcards := parent == "metadata" && (key == "labels" || key == "annotations")
		for _, child := range comparisonOrder(source) {
			anchor, name := ParseKey(child)
			if anchor == AddIfAbsent {
				anchor, name = None, child
			}
			p.fields = append(p.fields, field{anchor, name, keysMayBeWildcards && wildcard.Has(name), compile(source[child], key, name)})
		}
	}
	return p
}

// comparisonOrder returns a map's keys in the order that decides which of several mismatches is reported. Keys that
// could make the pattern not apply come before those that could only fail.
func comparisonOrder(source map[string]any) []string {
	var anchored, nested, plain []string
	for _, key := range slices.Sorted(maps.Keys(source)) {
		anchor, _ := ParseKey(key)
		switch {
		case anchor != None && anchor != Global && anchor != AddIfAbsent:
			anchored = append(anchored, key)
		case anchor == Global || HasAnchor(source[key], func(a Anchor) bool { return a != AddIfAbsent }):
			nested = append(nested, key)
		default:
			plain = append(plain, key)
		}
	}
	slices.Reverse(nested)
	return slices.Concat(anchored, nested, plain)
}

// Match compares a value with the pattern.
func (p Pattern) Match(value any, b *budget.Budget) Result {
	c := comparison{budget: b}
	result := c.compare(&p, value)
	if result.Outcome == Mismatched && !result.forbidden {
		result.AnchorMissing = slices.Contains(slices.Collect(maps.Values(c.found)), false)
	}
	return result
}

// ListReads lists all that Match can read of a value.
func (p Pattern) ListReads(value reuse.Source) {
	if value == nil {
		return
	}
	switch p.source.(type) {
	case map[string]any:
		for _, f := range p.fields {
			if f.isWildcard {
				value.ReadAll()
			} else if field := value.Field(f.name); f.anchor != Negation {
				f.value.ListReads(field)
			}
		}
	case []any:
		for _, item := range p.items {
			item.ListReads(value.Items())
		}
	default:
		value.ReadAll()
	}
}

// comparison is the state of one call of Match.
type comparison struct {
	budget *budget.Budget
	path   []any
	found  map[string]bool // whether the key of each conditional or existence anchor was ever present
}

func (c *comparison) mismatch(detail string) Result {
	return Result{Outcome: Mismatched, Path: slices.Clone(c.path), Detail: detail}
}

// descend runs a comparison one step further down the path.
func (c *comparison) descend(step any, compare func() Result) Result {
	c.path = append(c.path, step)
	result := compare()
	c.path = c.path[:len(c.path)-1]
	return result
}

func (c *comparison) compare(p *Pattern, value any) Result {
	c.budget.Spend(1)
	switch p.source.(type) {
	case map[string]any:
		if object, ok := value.(map[string]any); ok {
			return c.compareMap(p, object)
		}
		return c.mismatch(fmt.Sprintf("pattern and resource have different structures. Path: %s. Expected %T, found %T", slashPath(c.path), p.source, value))
	case []any:
		if list, ok := value.([]any); ok {
			return c.compareList(p, list)
		}
		return c.mismatch("validation rule failed at path " + slashPath(c.path) + ", resource does not satisfy the expected overlay pattern")
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if !p.matchesScalar(item, c.budget) {
			return c.mismatch(fmt.Sprintf("resource value '%v' does not match '%v' at path %s", value, p.source, slashPath(c.path)))
		}
	}
	return Result{}
}

func (c *comparison) compareMap(p *Pattern, object map[string]any) Result {
	c.noteAnchors(p, object)
	anchored := 0
	var siblings tally
	for ; anchored < len(p.fields) && p.fields[anchored].anchor != None && p.fields[anchored].anchor != Global; anchored++ {
		f := &p.fields[anchored]
		result := c.compareField(f, object)
		if result.Outcome == Mismatched || result.Outcome == Skipped && f.anchor == Conditional {
			return result
		}
		siblings.add(result)
	}
	if siblings.allSkipped() {
		return Result{Outcome: Skipped}
	}
	for i := anchored; i < len(p.fields); i++ {
		if result := c.compareField(&p.fields[i], object); result.Outcome != Matched {
			return result
		}
	}
	return Result{}
}

func (c *comparison) noteAnchors(p *Pattern, object map[string]any) {
	for i := range p.fields {
		if f := &p.fields[i]; f.anchor == Conditional || f.anchor == Existence {
			if c.found == nil {
				c.found = map[string]bool{}
			}
			_, present := object[c.keyIn(f, object)]
			c.found[f.name] = c.found[f.name] || present
		}
	}
}

// keyIn returns the object's key that a field stands for. A wildcard stands for the first key that it matches.
func (c *comparison) keyIn(f *field, object map[string]any) string {
	var first string
	if f.isWildcard {
		for key := range object {
			c.budget.SpendBytes(wildcard.Cost(f.name, key))
			if (first == "" || key < first) && wildcard.Match(f.name, key) {
				first = key
			}
		}
	}
	return cmp.Or(first, f.name)
}

func (c *comparison) compareField(f *field, object map[string]any) Result {
	key := c.keyIn(f, object)
	value, present := object[key]
	switch {
	case f.anchor == None && f.value.source == "*":
		if value == nil {
			return c.mismatch(slashPath(c.path) + "/" + key + " not found")
		}
		return Result{}
	case f.anchor == Conditional && !present:
		return Result{Outcome: Skipped}
	case f.anchor != None && !present:
		return Result{}
	}
	return c.descend(key, func() Result {
		switch f.anchor {
		case Negation:
			result := c.mismatch("negation anchor matched in resource: " + slashPath(c.path) + " is not allowed")
			result.forbidden = true
			return result
		case Existence:
			return c.findItems(&f.value, value)
		}
		result := c.compare(&f.value, value)
		if result.Outcome != Matched && (f.anchor == Conditional || f.anchor == Global) {
			return Result{Outcome: Skipped}
		}
		return result
	})
}

// findItems requires each item of a pattern to match some item of a list.
func (c *comparison) findItems(p *Pattern, value any) Result {
	list, isList := value.([]any)
	if !isList {
		return c.mismatch(fmt.Sprintf("invalid resource type %T: Existence ^ () anchor can be used only on list/array type resource", value))
	}
	for i := range p.items {
		if !slices.ContainsFunc(list, func(item any) bool { return c.compare(&p.items[i], item).Outcome == Matched }) {
			return c.mismatch("existence anchor validation failed at path " + slashPath(c.path))
		}
	}
	return Result{}
}

// compareList compares every item with the pattern's first item. Only a list of lists is compared by position.
func (c *comparison) compareList(p *Pattern, list []any) Result {
	if len(p.items) == 0 {
		return c.mismatch("pattern Array empty")
	}
	byPosition := false
	switch p.items[0].source.(type) {
	case map[string]any:
	case []any:
		if len(list) < len(p.items) {
			return c.mismatch("validate Array failed, array length mismatch, resource Array len is " + strconv.Itoa(len(list)) + " and pattern Array len is " + strconv.Itoa(len(p.items)))
		}
		list, byPosition = list[:len(p.items)], true
	default:
		return c.compare(&p.items[0], list)
	}
	var items tally
	for i, item := range list {
		expected := &p.items[0]
		if byPosition {
			expected = &p.items[i]
		}
		result := c.descend(i, func() Result { return c.compare(expected, item) })
		if result.Outcome == Mismatched {
			return result
		}
		items.add(result)
	}
	if items.allSkipped() {
		return Result{Outcome: Skipped}
	}
	return Result{}
}

// tally remembers whether any of several comparisons matched, and whether any was skipped.
type tally struct{ matched, skipped bool }

func (t *tally) add(result Result) {
	t.matched = t.matched || result.Outcome == Matched
	t.skipped = t.skipped || result.Outcome == Skipped
}

func (t tally) allSkipped() bool { return t.skipped && !t.matched }
