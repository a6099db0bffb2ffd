package helm

import (
	"reflect"
	"slices"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

var sprigDeepCopy = sync.OnceValue(func() func(any) (any, error) {
	return sprig.TxtFuncMap()["mustDeepCopy"].(func(any) (any, error))
})

// copyFunctions replace Sprig's, for two reasons. Charts often copy their whole context, and Sprig copies each byte of
// .Files by reflection. And a copy of .Capabilities would no longer be watched.
func copyFunctions() template.FuncMap {
	mustDeepCopy := func(value any) (any, error) {
		if value == nil {
			return sprigDeepCopy()(value) // it fails, as in Helm
		}
		return deepCopy(value)
	}
	return template.FuncMap{
		"mustDeepCopy": mustDeepCopy,
		"deepCopy": func(value any) any {
			copied, err := mustDeepCopy(value)
			if err != nil {
				panic("deepCopy error: " + err.Error())
			}
			return copied
		},
	}
}

func deepCopy(value any) (copied any, err error) {
	switch value := value.(type) {
	case nil, string, bool, int, int64, float64, watchedVersions: // a template cannot change these
		return value, nil
	case *watchedCapabilities:
		return new(*value), nil
	case []byte:
		return slices.Clone(value), nil
	case []any:
		items := slices.Clone(value)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = deepCopy(items[i])
		}
		return items, err
	}
	if original := reflect.ValueOf(value); original.Kind() == reflect.Map && !original.IsNil() {
		return copyMap(original)
	}
	return sprigDeepCopy()(value)
}

// copyMap keeps the map's type, since .Values and .Files have methods.
func copyMap(original reflect.Value) (any, error) {
	copied := reflect.MakeMapWithSize(original.Type(), original.Len())
	for key, item := range original.Seq2() {
		value, err := deepCopy(item.Interface())
		if err != nil {
			return nil, err
		}
		if value != nil {
			item = reflect.ValueOf(value)
		}
		copied.SetMapIndex(key, item)
	}
	return copied.Interface(), nil
}
