package store

import (
	"cmp"
	"iter"
	"strings"
	"sync"

	"github.com/tidwall/btree"
)

// Key identifies a value. A table holds either objects or records, never both.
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
	value    any
	tags     []string
	isObject bool
}

// indexEntry says that the object at key has the tag.
type indexEntry struct {
	tag string
	key Key
}

// tree is the part of btree.BTreeG that the store uses. With the concrete type in a View, every package that
// imports this one, however indirectly, would compile all of BTreeG's methods again.
type tree[T any] interface {
	Len() int
	Set(T) (T, bool)
	Delete(T) (T, bool)
	Ascend(from T, visit func(T) bool)
	GetHint(T, *btree.PathHint) (T, bool)
	SetHint(T, *btree.PathHint) (T, bool)
	DeleteHint(T, *btree.PathHint) (T, bool)
	AscendHint(from T, visit func(T) bool, hint *btree.PathHint)
}

func copyTree[T any](t tree[T]) tree[T] { return t.(*btree.BTreeG[T]).Copy() }

type index = tree[indexEntry]

type table struct {
	tree[*item]
	// hint is the position of the writer's last lookup, which is usually close to its next one. A snapshot has no
	// hint, because many goroutines may read it at once.
	hint *btree.PathHint
	// probe is reused as the search key, which saves the writer an allocation for each lookup.
	probe item
	// last is the item that the writer found or stored last, if any. A task usually asks for it again.
	last *item
}

func (t *table) readOnlyCopy() *table { return &table{tree: copyTree(t.tree)} }
func (t *table) writableCopy() *table {
	return &table{tree: copyTree(t.tree), hint: new(btree.PathHint)}
}

// probeFor returns an item with which to search for key. The item is valid until the next call.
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
	return &table{tree: btree.NewBTreeGOptions(less, treeOptions()), hint: new(btree.PathHint)}
}

func newIndex() index {
	return btree.NewBTreeGOptions(func(a, b indexEntry) bool {
		if c := strings.Compare(a.tag, b.tag); c != 0 {
			return c < 0
		}
		return cmp.Or(strings.Compare(a.key.Table, b.key.Table), a.key.compareInTable(b.key)) < 0
	}, treeOptions())
}

// View reads a store or a snapshot, and yields values in key order. While you range over a table of a Store's
// own View, do not write to that table.
type View struct {
	tables   map[string]*table
	index    index
	revision int64
}

// copyMu is held while the trees of a snapshot are copied. Copying a tree modifies the source, and snapshots
// share trees with one another.
var copyMu sync.Mutex

// writableCopy returns a copy of a snapshot that a Store can write to.
func (v *View) writableCopy() View {
	copyMu.Lock()
	defer copyMu.Unlock()
	tables := make(map[string]*table, len(v.tables))
	for name, table := range v.tables {
		tables[name] = table.writableCopy()
	}
	return View{tables: tables, index: copyTree(v.index), revision: v.revision}
}

// Revision returns the revision of the last write or deletion of an object.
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
	if last := table.last; last != nil && last.Name == key.Name && last.Namespace == key.Namespace {
		return last
	}
	it, found := table.GetHint(table.probeFor(key), table.hint)
	if found && table.hint != nil {
		table.last = it
	}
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

// Scan yields a table's objects in one namespace. An empty namespace means all namespaces.
func (v *View) Scan(table, namespace string) iter.Seq2[Key, any] {
	return func(yield func(Key, any) bool) {
		for key, value := range v.scanFrom(Key{Table: table, Namespace: namespace}) {
			if (namespace != "" && key.Namespace != namespace) || !yield(key, value) {
				return
			}
		}
	}
}

// scanFrom yields the objects from the key first to the end of its table. The key need not exist.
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
		v.index.Ascend(indexEntry{tag: tag}, func(p indexEntry) bool {
			return p.tag == tag && yield(p.key, v.Get(p.key))
		})
	}
}
