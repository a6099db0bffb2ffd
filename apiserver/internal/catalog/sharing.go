package catalog

import "reflect"

// reloadBesideSpec is reload for the commonest update, one that leaves the spec
// alone: the versions of an object then share one spec, which saves memory and
// lets whoever compares them skip it. It returns nil for any other write.
//
// It is safe because the previous spec has been through saving already, equals
// the new one in every field, and like all that is stored will never change.
func (r *Resource) reloadBesideSpec(object, previous Object) Object {
	if previous == nil {
		return nil
	}
	spec, kept := specOf(object), specOf(previous)
	if spec.Kind() != reflect.Struct || !reflect.DeepEqual(spec.Addr().Interface(), kept.Addr().Interface()) {
		return nil
	}
	rest := Shallow(object)
	specOf(rest).SetZero()
	stored, err := r.reload(rest)
	if err != nil {
		return nil
	}
	specOf(stored).Set(kept)
	return stored
}

func specOf(object Object) reflect.Value { return reflect.ValueOf(object).Elem().FieldByName("Spec") }
