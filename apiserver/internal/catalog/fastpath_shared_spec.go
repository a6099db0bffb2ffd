package catalog

import "reflect"

// canShareSpec reports whether a write leaves the spec unchanged. Most writes do, and a write to the status
// always does.
func canShareSpec(object, previous Object, subresource string) bool {
	if previous == nil || specOf(object).Kind() != reflect.Struct {
		return false
	}
	return subresource == "status" || reflect.DeepEqual(specOf(object).Addr().Interface(), specOf(previous).Addr().Interface())
}

// roundTripSharingSpec is the fast path of roundTrip for a write that leaves the spec unchanged. The old and
// new object then share one spec, which saves memory and lets comparisons skip it.
//
// It is safe because the previous spec has already been through a round trip, equals the new spec in every
// field, and never changes, like everything in the store.
func (r *Resource) roundTripSharingSpec(converted, previous Object) (Object, error) {
	specOf(converted).SetZero()
	stored, err := r.roundTrip(converted)
	if err == nil {
		specOf(stored).Set(specOf(previous))
	}
	return stored, err
}

func specOf(object Object) reflect.Value { return reflect.ValueOf(object).Elem().FieldByName("Spec") }
