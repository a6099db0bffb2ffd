package managedfields

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// maxListLength limits the lists that a typedDiff compares, because it matches their items by linear search.
const maxListLength = 64

// typedDiff is a fast path that compares two typed objects. It records, as FieldsV1 text, which fields the
// second object sets or changes, and which it removes.
//
// It is safe because it handles only simple cases. It gives up, and leaves the work to Kubernetes' code, on
// duplicate or missing keys, names that need escaping, and values without a fixed schema. In all its methods,
// the zero reflect.Value means an absent value.
type typedDiff struct {
	written, removed fieldsV1Text
	gaveUp           bool
	key              []byte
}

func (s *typedDiff) compare(l *layout, a, b reflect.Value) {
	x, y := reflect.Indirect(a), reflect.Indirect(b)
	modified := false
	switch both := a.IsValid() && b.IsValid(); {
	case l.granularity == atomicValue:
		modified = both && !sameValue(x, y)
	case l.granularity == unknownGranularity:
		s.gaveUp = s.gaveUp || !both || !reflect.DeepEqual(a.Interface(), b.Interface())
	case both && x.IsValid() != y.IsValid():
		s.gaveUp = true // an explicit null
	case l.granularity == byField:
		s.compareFields(l, x, y)
	case length(x) == 0 && length(y) == 0:
		modified = both && x.IsValid() && x.IsNil() != y.IsNil()
	case l.granularity == byMapKey:
		s.compareEntries(l.item(), x, y)
	default:
		s.compareItems(l, x, y)
	}
	if !b.IsValid() {
		s.removed.markSelf()
	} else if modified || !a.IsValid() {
		s.written.markSelf()
	}
}

func (s *typedDiff) descend(prefix, name string, l *layout, a, b reflect.Value) {
	written, removed := s.written.open(prefix, name), s.removed.open(prefix, name)
	s.compare(l, a, b)
	s.written.close(written)
	s.removed.close(removed)
}

func (s *typedDiff) compareFields(l *layout, a, b reflect.Value) {
	both := a.IsValid() && b.IsValid()
	for _, f := range l.fields {
		first, second := f.valueIn(a), f.valueIn(b)
		if both && shortcuts.Identical(first, second) {
			continue
		}
		if first, second = f.unlessOmitted(first), f.unlessOmitted(second); first.IsValid() || second.IsValid() {
			s.descend("f:", f.JsonName, f.layout(), first, second)
		}
	}
}

func (s *typedDiff) compareEntries(item *layout, a, b reflect.Value) {
	var keys []reflect.Value
	for _, entries := range []reflect.Value{a, b} {
		if entries.IsValid() {
			keys = append(keys, entries.MapKeys()...)
		}
	}
	slices.SortFunc(keys, func(x, y reflect.Value) int { return strings.Compare(x.String(), y.String()) })
	for _, key := range slices.CompactFunc(keys, reflect.Value.Equal) {
		s.descend("f:", s.requireUnescaped(key.String()), item, entryAt(a, key), entryAt(b, key))
	}
}

func (s *typedDiff) compareItems(l *layout, a, b reflect.Value) {
	if s.gaveUp = s.gaveUp || max(length(a), length(b)) > maxListLength; s.gaveUp {
		return
	}
	before, after := s.itemKeys(l, a), s.itemKeys(l, b)
	for i, name := range before {
		s.descend("", name, l.item(), a.Index(i), itemAt(b, slices.Index(after, name)))
	}
	for i, name := range after {
		if !slices.Contains(before, name) {
			s.descend("", name, l.item(), reflect.Value{}, b.Index(i))
		}
	}
}

// itemKeys returns the FieldsV1 key of each list item, such as k:{\"port\":80}.
func (s *typedDiff) itemKeys(l *layout, list reflect.Value) []string {
	names := make([]string, length(list))
	var buffer [96]byte
	for i := range names {
		name := append(buffer[:0], "k:{"...)
		for _, key := range l.keys {
			name = append(append(append(name, `\"`...), key.JsonName...), `\":`...)
			name = append(s.appendScalar(name, key.unlessOmitted(key.valueIn(list.Index(i)))), ',')
		}
		if name[len(name)-1] = '}'; len(l.keys) == 0 {
			name = s.appendScalar(append(name[:0], "v:"...), list.Index(i))
		}
		names[i] = string(name)
		s.gaveUp = s.gaveUp || slices.Contains(names[:i], names[i])
	}
	return names
}

func (s *typedDiff) appendScalar(text []byte, v reflect.Value) []byte {
	switch {
	case v.Kind() == reflect.String:
		return append(append(append(text, `\"`...), s.requireUnescaped(v.String())...), `\"`...)
	case v.CanInt():
		return strconv.AppendInt(text, v.Int(), 10)
	}
	s.gaveUp = true
	return text
}

// requireUnescaped returns text unchanged, and gives up the diff if JSON would escape any of it.
func (s *typedDiff) requireUnescaped(text string) string {
	s.gaveUp = s.gaveUp || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' })
	return text
}

// sameValue reports whether two values have the same JSON. Here the zero Value means null.
func sameValue(a, b reflect.Value) bool {
	if a.IsValid() && b.IsValid() {
		if a.Kind() == reflect.String || a.Kind() == reflect.Bool || a.CanInt() {
			return a.Equal(b)
		}
		if first, ok := reflect.TypeAssert[metav1.Time](a); ok {
			second, _ := reflect.TypeAssert[metav1.Time](b)
			return first.IsZero() == second.IsZero() && first.Unix() == second.Unix()
		}
		if a.Type() == reflect.TypeFor[corev1.ObjectReference]() { // all its fields are strings
			return a.Equal(b)
		}
		if reflect.DeepEqual(pointerTo(a), pointerTo(b)) {
			return true
		}
	}
	first, _ := value.NewValueReflect(pointerTo(a)) // it fails only for a non-pointer, or a value that has no JSON form
	second, _ := value.NewValueReflect(pointerTo(b))
	return first != nil && second != nil && value.Equals(first, second)
}

func pointerTo(v reflect.Value) any {
	switch {
	case !v.IsValid():
		return nil
	case v.CanAddr():
		return v.Addr().Interface()
	}
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer.Interface()
}

func length(v reflect.Value) int {
	if !v.IsValid() {
		return 0
	}
	return v.Len()
}

func entryAt(entries, key reflect.Value) reflect.Value {
	if !entries.IsValid() {
		return entries
	}
	return entries.MapIndex(key)
}

func itemAt(list reflect.Value, i int) reflect.Value {
	if i < 0 {
		return reflect.Value{}
	}
	return list.Index(i)
}

// fieldsV1Text is the content of a FieldsV1 object without the outer braces, and with a comma after every
// member.
type fieldsV1Text []byte

// open starts a member, and returns its offset.
func (o *fieldsV1Text) open(prefix, name string) int {
	start := len(*o)
	*o = append(append(append(append(*o, '"'), prefix...), name...), `":{`...)
	return start
}

// markSelf adds the open member itself to the set.
func (o *fieldsV1Text) markSelf() { *o = append(*o, `".":{},`...) }

// close ends a member, or removes the member if it is empty.
func (o *fieldsV1Text) close(start int) {
	if last := len(*o) - 1; (*o)[last] == ',' {
		*o = append((*o)[:last], "},"...)
	} else {
		*o = (*o)[:start]
	}
}

func (o fieldsV1Text) String() string { return "{" + strings.TrimSuffix(string(o), ",") + "}" }
