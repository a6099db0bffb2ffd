package expand

import (
	"maps"
	"slices"
	"time"
)

// typedValue carries a parameter to a worker with its Go type, which templates can tell: a missing key gives "" in a
// map[string]string, and nil in a map[string]any. Kind says which field holds the value.
type typedValue struct {
	_       struct{} `cbor:",toarray"`
	Kind    valueKind
	Other   any
	Map     map[string]typedValue
	List    []typedValue
	TextMap map[string]string
	Texts   []string
	Int     int
	Time    time.Time
}

type valueKind int

const (
	otherKind valueKind = iota // it arrives as the nearest JSON type
	mapKind
	listKind
	mapListKind
	textMapKind
	textsKind
	intKind
	timeKind
)

// withTypes copies a value.
func withTypes(value any) typedValue {
	switch value := value.(type) {
	case Params:
		return typedValue{Kind: mapKind, Map: convertMap(value, withTypes)}
	case []any:
		return typedValue{Kind: listKind, List: convertList(value, withTypes)}
	case []Params:
		return typedValue{Kind: mapListKind, List: convertList(value, func(p Params) typedValue { return withTypes(p) })}
	case map[string]string:
		return typedValue{Kind: textMapKind, TextMap: maps.Clone(value)}
	case []string:
		return typedValue{Kind: textsKind, Texts: slices.Clone(value)}
	case int:
		return typedValue{Kind: intKind, Int: value}
	case time.Time:
		return typedValue{Kind: timeKind, Time: value}
	}
	return typedValue{Other: value}
}

// value returns a new copy of the value that was passed to withTypes.
func (t typedValue) value() any {
	switch t.Kind {
	case mapKind:
		return convertMap(t.Map, typedValue.value)
	case listKind:
		return convertList(t.List, typedValue.value)
	case mapListKind:
		return convertList(t.List, func(item typedValue) Params { return item.value().(Params) })
	case textMapKind:
		return maps.Clone(t.TextMap)
	case textsKind:
		return slices.Clone(t.Texts)
	case intKind:
		return t.Int
	case timeKind:
		return t.Time
	}
	return t.Other
}

func convertList[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func convertMap[From, To any](fields map[string]From, convert func(From) To) map[string]To {
	if fields == nil {
		return nil
	}
	converted := make(map[string]To, len(fields))
	for key, field := range fields {
		converted[key] = convert(field)
	}
	return converted
}
