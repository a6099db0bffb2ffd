package expand

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Copy returns a copy of an API value with every string expanded, including map keys and embedded JSON. If
// params is empty, nothing is expanded.
func Copy[T any](e *Expander, original *T, params Params) (*T, error) {
	data, err := json.Marshal(original)
	if err != nil {
		return nil, err
	}
	copied := new(T)
	if err := json.Unmarshal(data, copied); err != nil || len(params) == 0 {
		return copied, err
	}
	return copied, walker{e, params}.value(reflect.ValueOf(copied).Elem())
}

// walker expands a value in place. It visits fields in declaration order, which determines the error that is
// reported when there are several.
type walker struct {
	expander *Expander
	params   Params
}

func (w walker) value(v reflect.Value) error {
	switch v.Kind() {
	case reflect.String:
		text, err := w.expander.Expand(v.String(), w.params)
		v.SetString(text)
		return err
	case reflect.Pointer:
		return w.value(v.Elem())
	case reflect.Interface:
		if v.IsNil() {
			return nil
		}
		inner, err := w.expandedCopy(v.Elem())
		v.Set(inner)
		return err
	case reflect.Slice:
		for i := range v.Len() {
			if err := w.value(v.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Map:
		return w.entries(v)
	case reflect.Struct:
		return w.fields(v)
	}
	return nil
}

// expandedCopy copies and expands a value that cannot be set in place, such as a map entry.
func (w walker) expandedCopy(v reflect.Value) (reflect.Value, error) {
	settable := reflect.New(v.Type()).Elem()
	settable.Set(v)
	return settable, w.value(settable)
}

func (w walker) entries(v reflect.Value) error {
	if v.Len() == 0 {
		return nil
	}
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	expanded := reflect.MakeMapWithSize(v.Type(), len(keys))
	for _, key := range keys {
		entry := v.MapIndex(key)
		if entry.Kind() == reflect.Interface && entry.IsNil() {
			continue // Argo CD drops nulls, so a template cannot unset a Helm value
		}
		entry, err := w.expandedCopy(entry)
		if err != nil {
			return err
		}
		if key, err = w.expandedCopy(key); err != nil {
			return err
		}
		expanded.SetMapIndex(key, entry)
	}
	v.Set(expanded)
	return nil
}

func (w walker) fields(v reflect.Value) error {
	switch embedded := v.Addr().Interface().(type) {
	case *runtime.RawExtension:
		return w.json(&embedded.Raw)
	case *apiextensionsv1.JSON:
		return w.json(&embedded.Raw)
	}
	for i := range v.NumField() {
		field := v.Field(i)
		var err error
		switch {
		case field.IsZero():
		case field.Kind() == reflect.Map && v.Type().Field(i).Name == "Values":
			err = w.generatorValues(field.Interface().(map[string]string))
		default:
			err = w.value(field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w walker) json(raw *[]byte) error {
	if len(*raw) == 0 {
		return nil
	}
	var content any
	err := json.Unmarshal(*raw, &content)
	if err == nil {
		err = w.value(reflect.ValueOf(&content).Elem())
	}
	if err != nil {
		return fmt.Errorf("failed to deeply replace JSON field contents: %w", err)
	}
	*raw, err = json.Marshal(content)
	return err
}

// generatorValues expands the values field of a nested generator. A value that refers to a missing key is
// left unexpanded, because that generator adds its own parameters later.
func (w walker) generatorValues(values map[string]string) error {
	for _, key := range sortedKeys(values) {
		text, err := w.expander.expand(values[key], w.params, true)
		switch {
		case err == nil:
			values[key] = text
		case !strings.Contains(err.Error(), "map has no entry for key") && !strings.Contains(err.Error(), "can't evaluate field"):
			return fmt.Errorf("failed to pre-resolve Values key %q: %w", key, err)
		}
	}
	return nil
}
