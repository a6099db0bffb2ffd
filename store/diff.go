package store

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// difference is a key whose item differs between two snapshots. before is nil if the key was added, and after
// is nil if it was removed.
type difference struct {
	Key
	before, after *item
}

// maxDirtyKeys is the most writes that [dirtyKeys] lists individually.
const maxDirtyKeys = 4096

// dirtyKeys lists the keys written since the last save. Past maxDirtyKeys it drops the list, because
// comparing whole tables is then faster than sorting the keys and looking each one up.
type dirtyKeys struct {
	keys       []Key // may contain duplicates
	overflowed bool  // the list was dropped, so any key may have changed
}

func (t *dirtyKeys) add(keys ...Key) {
	if t.overflowed || len(t.keys)+len(keys) > maxDirtyKeys {
		*t = dirtyKeys{overflowed: true}
	} else {
		t.keys = append(t.keys, keys...)
	}
}

func (t *dirtyKeys) merge(next dirtyKeys) {
	t.overflowed = t.overflowed || next.overflowed
	t.add(next.keys...)
}

// differences yields the differences between two snapshots, in key order. As a fast path it compares only the
// listed keys.
func (t dirtyKeys) differences(before, after *View) iter.Seq[difference] {
	if t.overflowed || !shortcuts.Enabled() {
		return allDifferences(before, after)
	}
	slices.SortFunc(t.keys, func(a, b Key) int {
		if a.Table != b.Table {
			return strings.Compare(a.Table, b.Table)
		}
		return a.compareInTable(b)
	})
	return func(yield func(difference) bool) {
		for i, key := range t.keys {
			if i > 0 && key == t.keys[i-1] {
				continue
			}
			if d := (difference{key, before.find(key), after.find(key)}); d.before != d.after && !yield(d) {
				return
			}
		}
	}
}

// allDifferences compares every key of two snapshots, and yields the differences in key order.
func allDifferences(before, after *View) iter.Seq[difference] {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.tables)), maps.Keys(after.tables))
	slices.Sort(names)
	names = slices.Compact(names)
	return func(yield func(difference) bool) {
		for _, name := range names {
			if a, b := before.tables[name], after.tables[name]; a != b && !compareTables(newCursor(a), newCursor(b), yield) {
				return
			}
		}
	}
}

func compareTables(a, b *cursor, yield func(difference) bool) bool {
	for a.current != nil || b.current != nil {
		var d difference
		switch {
		case a.current == b.current:
			a.advance()
			b.advance()
			continue
		case b.current == nil || a.current != nil && a.current.compareInTable(b.current.Key) < 0:
			d.Key = a.current.Key
			d.before = a.advance()
		case a.current == nil || a.current.Key != b.current.Key:
			d.Key = b.current.Key
			d.after = b.advance()
		default:
			d.Key = a.current.Key
			d.before, d.after = a.advance(), b.advance()
		}
		if !yield(d) {
			return false
		}
	}
	return true
}

// cursor is a position in a table. Past the last item, current is nil.
type cursor struct {
	items   btree.IterG[*item]
	current *item
}

// newCursor returns a cursor at a table's first item. A nil table counts as empty.
func newCursor(t *table) *cursor {
	c := &cursor{}
	if t != nil {
		if c.items = t.tree.(*btree.BTreeG[*item]).Iter(); c.items.First() {
			c.current = c.items.Item()
		}
	}
	return c
}

// advance moves to the next item, and returns the item that was current.
func (c *cursor) advance() *item {
	taken := c.current
	if c.current = nil; c.items.Next() {
		c.current = c.items.Item()
	}
	return taken
}
