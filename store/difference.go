package store

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/btree"
)

// difference is a key whose item is not the same in two snapshots. One side may be nil.
type difference struct {
	Key
	before, after *item
}

// listedKeys is how many writes a [trail] remembers one by one.
const listedKeys = 4096

// trail is where to look for what has been written. After many writes it is
// quicker to compare whole tables than to sort their keys and look each up.
type trail struct {
	keys []Key // with repeats
	lost bool  // there were too many
}

func (t *trail) add(keys ...Key) {
	if t.lost || len(t.keys)+len(keys) > listedKeys {
		*t = trail{lost: true}
	} else {
		t.keys = append(t.keys, keys...)
	}
}

func (t *trail) join(next trail) {
	t.lost = t.lost || next.lost
	t.add(next.keys...)
}

// differences yields, in key order, what the trail's writes made of one snapshot.
func (t trail) differences(before, after *View) iter.Seq[difference] {
	if t.lost {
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

// allDifferences walks two snapshots side by side, in key order.
func allDifferences(before, after *View) iter.Seq[difference] {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.tables)), maps.Keys(after.tables))
	slices.Sort(names)
	names = slices.Compact(names)
	return func(yield func(difference) bool) {
		for _, name := range names {
			if a, b := before.tables[name], after.tables[name]; a != b && !compareTables(a.start(), b.start(), yield) {
				return
			}
		}
	}
}

func compareTables(a, b *cursor, yield func(difference) bool) bool {
	for a.at != nil || b.at != nil {
		var d difference
		switch {
		case a.at == b.at:
			a.take()
			b.take()
			continue
		case b.at == nil || a.at != nil && a.at.compareInTable(b.at.Key) < 0:
			d.Key = a.at.Key
			d.before = a.take()
		case a.at == nil || a.at.Key != b.at.Key:
			d.Key = b.at.Key
			d.after = b.take()
		default:
			d.Key = a.at.Key
			d.before, d.after = a.take(), b.take()
		}
		if !yield(d) {
			return false
		}
	}
	return true
}

// cursor is a place in a table. Past the end, at is nil.
type cursor struct {
	items btree.IterG[*item]
	at    *item
}

// start returns a cursor at the first item. A table that does not exist has none.
func (t *table) start() *cursor {
	c := &cursor{}
	if t != nil {
		if c.items = t.Iter(); c.items.First() {
			c.at = c.items.Item()
		}
	}
	return c
}

func (c *cursor) take() *item {
	taken := c.at
	if c.at = nil; c.items.Next() {
		c.at = c.items.Item()
	}
	return taken
}
