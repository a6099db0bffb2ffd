package journal

import (
	"encoding/json"
	"reflect"
	"strconv"

	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/lru"
)

// compareListsFast is the fast path of compareSlices for a list in a custom resource. It skips the items that both
// versions share in memory.
func (d *differ) compareListsFast(a, b []any) {
	if len(a) != len(b) {
		from := encodeList(a, encodedList{})
		d.fields = append(d.fields, Field{Path: string(d.path), From: from.text, To: encodeList(b, from).text})
		return
	}
	parent := len(d.path)
	for i := range a {
		if !jsonvalue.Identical(a[i], b[i]) {
			d.path = append(strconv.AppendInt(append(d.path[:parent], '['), int64(i), 10), ']')
			d.compare(reflect.ValueOf(a[i]), reflect.ValueOf(b[i]))
		}
	}
	d.path = d.path[:parent]
}

// encodedList is a list with its JSON, in which item i ends at ends[i].
type encodedList struct {
	items []any
	text  string
	ends  []int
}

// encodedLists keeps long lists that have changed their length, by the address of their first item. A sync adds to its
// list of results in every wave. Stored lists never change, and an entry keeps its address from being reused.
var encodedLists = lru.New[*any, encodedList](4 << 20)

const longList = 16

// encodeList gives the text of encode. It copies the JSON of the items that the list shares with another.
func encodeList(items []any, other encodedList) encodedList {
	if len(items) < longList {
		return encodedList{text: encode(reflect.ValueOf(items))}
	}
	if cached, ok := encodedLists.Get(&items[0]); ok && len(cached.items) == len(items) {
		return cached
	}
	text, ends := make([]byte, 0, len(other.text)+1024), make([]int, len(items))
	for i, item := range items {
		if text = append(text, ','); i < len(other.items) && jsonvalue.Identical(item, other.items[i]) {
			text = append(text, other.item(i)...)
		} else {
			data, _ := json.Marshal(item) // every stored object can be encoded
			text = append(text, data...)
		}
		ends[i] = len(text)
	}
	text[0] = '['
	list := encodedList{items, string(append(text, ']')), ends}
	encodedLists.Put(&items[0], list, len(list.text))
	return list
}

func (l encodedList) item(i int) string {
	if i == 0 {
		return l.text[1:l.ends[0]]
	}
	return l.text[l.ends[i-1]+1 : l.ends[i]]
}
