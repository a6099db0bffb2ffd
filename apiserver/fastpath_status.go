package apiserver

import (
	"reflect"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// ReportStatus is UpdateStatus for a controller that computes the whole status of a built-in object. The
// caller must not use the object again, and it promises that the status:
//
//   - differs from the stored status;
//   - is valid, as long as no other field manager has written to it;
//   - has nothing left to default, and only times in whole seconds.
//
// With shortcuts off, the status is defaulted and validated anyway, so the tests check those promises.
func (c Client) ReportStatus(object Object) error {
	req, err := c.requestWithBody("update", "status", object)
	if err != nil || c.server.reportStatusFast(req, object) {
		return err
	}
	_, err = c.server.updateFrom(req, object, "status")
	return err
}

// reportStatusFast stores the object itself, which shares everything but its status with the version before. It
// returns false, and stores nothing, if the write needs the whole pipeline.
//
// It is safe because the rest of the object has been through the pipeline, the caller vouches for the status, and
// Kubernetes' own admission plugins ignore that subresource.
func (s *Server) reportStatusFast(req *request, object Object) (done bool) {
	if !shortcuts.Enabled() || req.resource.CRD != nil || req.dryRun {
		return false
	}
	live := s.Get(req.ref())
	if !differsOnlyInStatus(live, object) || !catalog.FitsInStorage(object) || s.admission().MayObserve(admissionTarget(req.resource, "status")) {
		return false
	}
	dropEmptyLists(reflect.ValueOf(object).Elem().Field(statusField))
	write := managedfields.Write{Manager: req.manager, Now: s.managedFieldsTime(req), Live: live, LiveEntries: live.GetManagedFields(), Object: object}
	entries, ok := req.resource.Tracker("status").UpdateOwnStatusFast(write)
	if !ok {
		return false
	}
	managedfields.Attach(object, entries)
	req.subresource = "status"
	s.commit(req, live, object)
	return true
}

// statusField is the index of the status in a built-in object, after its type, its metadata and its spec.
const statusField = 3

// dropEmptyLists sets the empty lists of a struct to nil, as storing it would.
func dropEmptyLists(status reflect.Value) {
	for i := range status.NumField() {
		if field := status.Field(i); field.Kind() == reflect.Slice && field.Len() == 0 {
			field.SetZero()
		}
	}
}

// differsOnlyInStatus reports whether object is a shallow copy of live in which only the status was set.
func differsOnlyInStatus(live, object Object) bool {
	if live == object || reflect.TypeOf(live) != reflect.TypeOf(object) {
		return false
	}
	before, after := reflect.ValueOf(live).Elem(), reflect.ValueOf(object).Elem()
	if before.NumField() != statusField+1 {
		return false
	}
	for i := range statusField {
		if !shortcuts.Identical(before.Field(i), after.Field(i)) {
			return false
		}
	}
	return true
}
