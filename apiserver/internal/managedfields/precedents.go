package managedfields

import (
	"bytes"
	"net"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// keptPrecedents is how many a tracker gathers before it starts afresh.
const keptPrecedents = 256

// Precedents remembers how one tracker's recent writes of typed objects were
// settled, since a controller writes the same fields of one object after another.
//
// That is safe because a settlement follows from just the tracker, the fields
// written and removed, the sets that were owned and which of them was the
// writer's. All but the first are the key, letter for letter, apart from a pod's address.
type Precedents struct {
	once   sync.Once
	layout *layout

	mu      sync.Mutex
	settled map[string]precedent
}

type precedent struct {
	settlement
	address string
}

// drafts keeps sketches for the sake of their buffers.
var drafts = sync.Pool{New: func() any { return new(sketch) }}

// settleByPrecedent is settle by way of a sketch. It reports false if that cannot be done.
func (t Tracker) settleByPrecedent(w Write, kind typed.ParseableType, writer int) (settlement, bool) {
	p := t.Precedents
	if _, custom := w.Object.(*unstructured.Unstructured); custom || p == nil {
		return settlement{}, false
	}
	p.once.Do(func() { p.layout = t.withoutIgnored(layOut(reflect.TypeOf(w.Object), kind.Schema, kind.TypeRef)()) })
	s := drafts.Get().(*sketch)
	defer drafts.Put(s)
	*s = sketch{written: s.written[:0], removed: s.removed[:0], key: s.key[:0]}
	if s.compare(p.layout, reflect.ValueOf(w.Live), reflect.ValueOf(w.Object)); s.gaveUp {
		return settlement{}, false
	}
	key, address := withoutAddress(s.keyWith(w.Owners, writer))
	if found, ok := p.find(key); ok {
		return found.at(address), true
	}
	written, removed := &fieldpath.Set{}, &fieldpath.Set{}
	if written.FromJSON(strings.NewReader(s.written.String())) != nil || removed.FromJSON(strings.NewReader(s.removed.String())) != nil {
		return settlement{}, false
	}
	result, err := t.settle(w.Owners, writer, written, removed)
	if err == nil {
		p.add(key, precedent{result, address})
	}
	return result, err == nil
}

// withoutIgnored leaves out the top-level fields that the tracker ignores
// altogether, as one for a status does the spec.
func (t Tracker) withoutIgnored(l *layout) *layout {
	filter := t.Ignored[fieldpath.APIVersion(t.Kind.GroupVersion().String())]
	if filter == nil {
		return l
	}
	return &layout{form: l.form, fields: slices.DeleteFunc(slices.Clone(l.fields), func(f field) bool {
		parts := fieldpath.NewSet(fieldpath.MakePathOrDie(f.JsonName))
		for _, part := range f.layout().fields {
			parts.Insert(fieldpath.MakePathOrDie(f.JsonName, part.JsonName))
		}
		return f.layout().form == record && filter.Filter(parts).Empty()
	})}
}

func (p *Precedents) find(key []byte) (precedent, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found, ok := p.settled[string(key)]
	return found, ok
}

func (p *Precedents) add(key []byte, settled precedent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.settled == nil || len(p.settled) == keptPrecedents {
		p.settled = map[string]precedent{}
	}
	p.settled[string(key)] = settled
}

// keyWith joins the sketch and the owners with a byte that JSON never has.
func (s *sketch) keyWith(owners Entries, writer int) []byte {
	s.key = append(strconv.AppendInt(s.key, int64(writer), 10), 0)
	s.key = append(append(append(s.key, s.written...), 0), s.removed...)
	for _, entry := range owners {
		s.key = append(append(s.key, 0), entry.FieldsV1.GetRawBytes()...)
	}
	return s.key
}

// addressMember begins the name of an item of status.podIPs, which is all that tells the field sets of sibling pods apart.
const addressMember = `"k:{\"ip\":\"`

// withoutAddress takes such a name out of a key. If there are several they stay, since their order would matter.
func withoutAddress(key []byte) (rest []byte, address string) {
	start := bytes.Index(key, []byte(addressMember))
	if start < 0 {
		return key, ""
	}
	name, _, _ := bytes.Cut(key[start:], []byte(`}":`))
	ip := bytes.TrimSuffix(name[len(addressMember):], []byte(`\"`))
	if net.ParseIP(string(ip)) == nil || bytes.Count(key, name) != bytes.Count(key, []byte(addressMember)) {
		return key, ""
	}
	return bytes.ReplaceAll(key, name, []byte{1}), string(name)
}

// at returns the settlement for a pod with another address.
func (p precedent) at(address string) settlement {
	if address == p.address {
		return p.settlement
	}
	move := func(set *metav1.FieldsV1) *metav1.FieldsV1 {
		if !bytes.Contains(set.GetRawBytes(), []byte(p.address)) {
			return set
		}
		return metav1.NewFieldsV1(strings.ReplaceAll(set.GetRawString(), p.address, address))
	}
	moved := settlement{unchanged: p.unchanged, gained: move(p.gained)}
	for _, set := range p.kept {
		moved.kept = append(moved.kept, move(set))
	}
	return moved
}
