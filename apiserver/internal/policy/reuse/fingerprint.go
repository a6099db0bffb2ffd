package reuse

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strconv"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy/content"
)

// fingerprint encodes the values that a request has in the listed parts. It is no hash: two requests get the same
// bytes only if those values are equal.
type fingerprint struct {
	bytes   []byte
	ordered []content.Value // the values whose order was read
}

// absent is encoded in place of the kind of a field that an object lacks.
const absent = 0xff

// of returns a request's fingerprint, which is valid until the next call.
func (f *fingerprint) of(request Request, listed *part) []byte {
	f.bytes = f.bytes[:0]
	for _, field := range listed.fields {
		value, present := request.Field(field.name)
		f.addField(field, value, present)
	}
	f.addOrder()
	return f.bytes
}

func (f *fingerprint) addField(p *part, v content.Value, present bool) {
	if present {
		f.addPart(p, v)
	} else {
		f.bytes = append(f.bytes, absent)
	}
}

func (f *fingerprint) addPart(p *part, v content.Value) {
	if p.extent&order != 0 {
		f.ordered = append(f.ordered, v)
	}
	kind := v.Kind()
	if kind < content.List {
		f.addValue(v, true)
		return
	}
	f.bytes = append(f.bytes, byte(kind))
	switch {
	case p.extent&(all|size) != 0:
		f.addValue(v, p.extent&all != 0)
	case p.extent&length != 0 || p.items != nil:
		f.addNumber(v.Len())
	}
	if kind == content.List {
		for i := 0; p.items != nil && i < v.Len(); i++ {
			f.addPart(p.items, v.Item(i))
		}
		return
	}
	for _, field := range p.fields {
		value, present := v.Field(field.name)
		f.addField(field, value, present)
	}
	if p.items != nil {
		f.addEachField(v, func(field content.Value) { f.addPart(p.items, field) })
	}
}

// addValue adds a whole value, with or without the text of its strings.
func (f *fingerprint) addValue(v content.Value, withText bool) {
	kind := v.Kind()
	switch f.bytes = append(f.bytes, byte(kind)); kind {
	case content.Null:
	case content.String:
		if withText {
			f.addText(v.Text())
		} else {
			f.addNumber(len(v.Text()))
		}
	case content.List:
		f.addNumber(v.Len())
		for i := range v.Len() {
			f.addValue(v.Item(i), withText)
		}
	case content.Object:
		f.addNumber(v.Len())
		f.addEachField(v, func(field content.Value) { f.addValue(field, withText) })
	default:
		f.addScalar(v.JSON())
	}
}

func (f *fingerprint) addEachField(object content.Value, add func(content.Value)) {
	for name, field := range object.Fields() {
		f.addText(name)
		add(field)
	}
}

func (f *fingerprint) addScalar(scalar any) {
	switch scalar := scalar.(type) {
	case bool:
		f.bytes = strconv.AppendBool(f.bytes, scalar)
	case int64:
		f.bytes = binary.AppendVarint(append(f.bytes, 'i'), scalar)
	default:
		f.bytes = append(f.bytes, '?')
		f.addText(fmt.Sprintf("%T %#[1]v", scalar))
	}
}

func (f *fingerprint) addNumber(n int) { f.bytes = binary.AppendUvarint(f.bytes, uint64(n)) }

func (f *fingerprint) addText(text string) {
	f.addNumber(len(text))
	f.bytes = append(f.bytes, text...)
}

// addOrder adds the positions of the ordered values when they are sorted, and whether each equals the one before.
func (f *fingerprint) addOrder() {
	if values := f.ordered; len(values) > 1 {
		positions := make([]int, len(values))
		for i := range positions {
			positions[i] = i
		}
		slices.SortStableFunc(positions, func(a, b int) int { return Compare(values[a], values[b]) })
		for i, position := range positions {
			f.addNumber(position)
			f.bytes = strconv.AppendBool(f.bytes, i > 0 && Compare(values[positions[i-1]], values[position]) == 0)
		}
	}
	clear(f.ordered)
	f.ordered = f.ordered[:0]
}

// Compare compares two values in Rego's order.
func Compare(a, b content.Value) int {
	if a.Kind() != b.Kind() {
		return cmp.Compare(a.Kind(), b.Kind())
	}
	switch a.Kind() {
	case content.String:
		return cmp.Compare(a.Text(), b.Text())
	case content.Number:
		return numberOf(a).Cmp(numberOf(b))
	case content.List:
		for i := range min(a.Len(), b.Len()) {
			if order := Compare(a.Item(i), b.Item(i)); order != 0 {
				return order
			}
		}
	case content.Object:
		if order := compareFields(a, b.Fields()); order != 0 {
			return order
		}
	case content.Bool:
		return cmp.Compare(fmt.Sprint(a.JSON()), fmt.Sprint(b.JSON()))
	}
	return cmp.Compare(a.Len(), b.Len())
}

// compareFields compares the fields that two objects have at the same positions.
func compareFields(a content.Value, others iter.Seq2[string, content.Value]) int {
	var names []string
	for name := range a.Fields() {
		names = append(names, name)
	}
	for name, other := range others {
		if len(names) == 0 {
			break
		}
		if names[0] != name {
			return cmp.Compare(names[0], name)
		}
		field, _ := a.Field(name)
		if order := Compare(field, other); order != 0 {
			return order
		}
		names = names[1:]
	}
	return 0
}

func numberOf(v content.Value) *big.Rat {
	number := new(big.Rat)
	number.SetString(fmt.Sprint(v.JSON()))
	return number
}

// describe appends a text that is the same for two lists of parts only if they are the same.
func (p *part) describe(text []byte) []byte {
	text = append(strconv.AppendQuote(text, p.name), byte(p.extent), '(')
	for _, field := range p.fields {
		text = field.describe(text)
	}
	if p.items != nil {
		text = p.items.describe(append(text, '*'))
	}
	return append(text, ')')
}
