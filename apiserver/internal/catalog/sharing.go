package catalog

import "reflect"

// keepsSpec reports whether a write leaves the spec alone, as the commonest do, and as one of a status must.
func keepsSpec(object, previous Object, subresource string) bool {
	if previous == nil || specOf(object).Kind() != reflect.Struct {
		return false
	}
	return subresource == "status" || reflect.DeepEqual(specOf(object).Addr().Interface(), specOf(previous).Addr().Interface())
}

// reloadBesideSpec is reload for such a write. The versions of an object then
// share one spec, which saves memory and lets whoever compares them skip it.
//
// It is safe because the previous spec has been through saving already, equals
// the new one in every field, and like all that is stored will never change.
func (r *Resource) reloadBesideSpec(converted, previous Object) (Object, error) {
	specOf(converted).SetZero()
	stored, err := r.reload(converted)
	if err == nil {
		specOf(stored).Set(specOf(previous))
	}
	return stored, err
}

func specOf(object Object) reflect.Value { return reflect.ValueOf(object).Elem().FieldByName("Spec") }
