package store

import (
	"cmp"
	"iter"
	"strings"
	"sync"

	"github.com/tidwall/btree"
)

// Key names a value. A table holds either objects or records.
type Key struct {
	Table     string
	Namespace string
	Name      string
}

func (k Key) compareInTable(other Key) int {
	if c := strings.Compare(k.Namespace, other.Namespace); c != 0 {
		return c
	}
	return strings.Compare(k.Name, other.Name)
}

type item struct {
	Key
	value  any
	tags   []string
	object bool
}

// posting is one line of the index: this tag leads to this key.
type posting struct {
	tag string
	key Key
}

type index = btree.BTreeG[posting]

type table struct {
	*btree.BTreeG[*item]
	// hint is where the writer last looked, which is mostly where it looks next.
	// A snapshot, which many may read at once, has none.
	hint *btree.PathHint
	// probe spares the writer an allocation for each key that it looks up.
	probe item
}

func (t *table) frozen() *table { return &table{BTreeG: t.Copy()} }
func (t *table) thawed() *table { return &table{BTreeG: t.Copy(), hint: new(btree.PathHint)} }

// probeFor returns an item that sorts as key does, and is good until the next call.
func (t *table) probeFor(key Key) *item {
	if t.hint == nil {
		return &item{Key: key}
	}
	t.probe.Key = key
	return &t.probe
}

// treeOptions keeps nodes small, because the first write after a snapshot
// copies every node on its path.
func treeOptions() btree.Options { return btree.Options{Degree: 16, NoLocks: true} }

func newTable() *table {
	less := func(a, b *item) bool { return a.compareInTable(b.Key) < 0 }
	return &table{BTreeG: btree.NewBTreeGOptions(less, treeOptions()), hint: new(btree.PathHint)}
}

func newIndex() *index {
	return btree.NewBTreeGOptions(func(a, b posting) bool {
		if c := strings.Compare(a.tag, b.tag); c != 0 {
			return c < 0
		}
		return cmp.Or(strings.Compare(a.key.Table, b.key.Table), a.key.compareInTable(b.key)) < 0
	}, treeOptions())
}

// View reads a store. Everything it yields comes in key order. While ranging
// over a Store's own View, do not write to the table being read.
type View struct {
	tables   map[string]*table
	index    *index
	revision int64
}

// copying guards the trees of snapshots while they are copied, since a copy
// marks its source and snapshots share trees with one another.
var copying sync.Mutex

// thaw returns a copy of a snapshot that may be written to.
func (v *View) thaw() View {
	copying.Lock()
	defer copying.Unlock()
	tables := make(map[string]*table, len(v.tables))
	for name, table := range v.tables {
		tables[name] = table.thawed()
	}
	return View{tables: tables, index: v.index.Copy(), revision: v.revision}
}

// Revision is that of the last object written or deleted.
func (v *View) Revision() int64 { return v.revision }

// Get returns the object under key, or nil.
func (v *View) Get(key Key) any {
	if it := v.find(key); it != nil {
		return it.value
	}
	return nil
}

func (v *View) find(key Key) *item {
	table := v.tables[key.Table]
	if table == nil || table.Len() == 0 {
		return nil
	}
	it, _ := table.GetHint(table.probeFor(key), table.hint)
	return it
}

// Len is the number of values in a table.
func (v *View) Len(table string) int {
	if t := v.tables[table]; t != nil {
		return t.Len()
	}
	return 0
}

// LenPrefixed is the number of values in the tables whose names begin with prefix.
func (v *View) LenPrefixed(prefix string) (n int) {
	for name, table := range v.tables {
		if strings.HasPrefix(name, prefix) {
			n += table.Len()
		}
	}
	return n
}

// Scan yields a table's objects in one namespace, or in all if it is empty.
func (v *View) Scan(table, namespace string) iter.Seq2[Key, any] {
	return func(yield func(Key, any) bool) {
		for key, value := range v.scanFrom(Key{Table: table, Namespace: namespace}) {
			if (namespace != "" && key.Namespace != namespace) || !yield(key, value) {
				return
			}
		}
	}
}

// scanFrom yields the objects from first, if it exists, to the end of its table.
func (v *View) scanFrom(first Key) iter.Seq2[Key, any] {
	return func(yield func(Key, any) bool) {
		if table := v.tables[first.Table]; table != nil && table.Len() > 0 {
			table.AscendHint(&item{Key: first}, func(it *item) bool { return yield(it.Key, it.value) }, table.hint)
		}
	}
}

// Tagged yields the objects that were stored with tag.
func (v *View) Tagged(tag string) iter.Seq2[Key, any] {
	return func(yield func(Key, any) bool) {
		v.index.Ascend(posting{tag: tag}, func(p posting) bool {
			return p.tag == tag && yield(p.key, v.Get(p.key))
		})
	}
}
