package owners

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/lru"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Precedents remembers how one tracker's recent writes of typed objects were
// settled, since a controller writes the same fields of one object after another.
//
// That is safe because a settlement follows from just the tracker, the fields
// written and removed, the sets that were owned and which of them was the
// writer's. All but the first are the key, letter for letter.
type Precedents struct {
	once    sync.Once
	layout  func() *layout
	settled *lru.Cache
}

// drafts keeps sketches for the sake of their buffers.
var drafts = sync.Pool{New: func() any { return new(sketch) }}

// settleByPrecedent is settle by way of a sketch. It reports false if that cannot be done.
func (t Tracker) settleByPrecedent(w Write, kind typed.ParseableType, writer int) (settlement, bool) {
	p := t.Precedents
	if _, custom := w.Object.(*unstructured.Unstructured); custom || p == nil {
		return settlement{}, false
	}
	p.once.Do(func() {
		p.layout, p.settled = layOut(reflect.TypeOf(w.Object), kind.Schema, kind.TypeRef), lru.New(128)
	})
	s := drafts.Get().(*sketch)
	defer drafts.Put(s)
	*s = sketch{written: s.written[:0], removed: s.removed[:0]}
	if s.compare(p.layout(), reflect.ValueOf(w.Live), reflect.ValueOf(w.Object)); s.gaveUp {
		return settlement{}, false
	}
	key := precedentKey(s, w.Owners, writer)
	if found, ok := p.settled.Get(key); ok {
		return found.(settlement), true
	}
	written, removed := &fieldpath.Set{}, &fieldpath.Set{}
	if written.FromJSON(strings.NewReader(s.written.String())) != nil || removed.FromJSON(strings.NewReader(s.removed.String())) != nil {
		return settlement{}, false
	}
	result, err := t.settle(w.Owners, writer, written, removed)
	if err == nil {
		p.settled.Add(key, result)
	}
	return result, err == nil
}

// precedentKey joins its parts with a byte that JSON never has.
func precedentKey(s *sketch, owners Entries, writer int) string {
	parts := append(make([][]byte, 0, 8), []byte(strconv.Itoa(writer)), s.written, s.removed)
	for _, entry := range owners {
		parts = append(parts, entry.FieldsV1.GetRawBytes())
	}
	return string(bytes.Join(parts, []byte{0}))
}
