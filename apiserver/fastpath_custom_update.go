package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// updateCustomFast is the fast path of [Server.replace] for a simple update of a custom resource or of its status
// subresource. Its cost depends on the size of the change, not on the size of the object.
//
// It takes the same steps as replace, but does not copy the unchanged parts of the object. That is safe only
// if no step writes to the object: there must be nothing to prune or default, and no mutating admission. If
// it cannot be sure of that, it stores nothing and returns done == false, and the caller takes the ordinary
// path.
func (s *Server) updateCustomFast(req *request, object Object) (stored Object, done bool, err error) {
	given, isCustom := object.(*unstructured.Unstructured)
	if !shortcuts.Enabled() || !isCustom || req.resource.CRD == nil || req.subresource != "" && req.resource.Subresources[req.subresource] == nil {
		return nil, false, nil
	}
	ref := req.ref()
	live, ok := s.checkStoredSchema(req)
	if !ok || s.admission().MayMutateUpdate(admissionTarget(req.resource, req.subresource), live.Object) {
		return nil, false, nil
	}
	updated, ok := live.UpdateFast(given, req.subresource)
	if !ok {
		return nil, false, nil
	}
	old, revision := catalog.WithoutManagedFields(live.Object), s.view.Revision()
	r := admissionRequest{operation: admission.Update, kind: req.resource.Kind, object: updated.Object, old: old, options: &metav1.UpdateOptions{DryRun: req.dryRunOption()}}
	switch err := s.runAdmission(req, r); {
	case err != nil:
		return nil, true, withStatus(err)
	case s.view.Revision() != revision && (s.Get(ref) != live.Object || s.dependenciesChanged(req, updated.Object)):
		return nil, false, nil
	case updated.ChangedFields == "":
		return live.Object, true, nil
	}
	write := managedfields.Write{Manager: req.manager, Now: s.managedFieldsTime(req), Live: old, LiveEntries: managedfields.Of(live.Object), Object: updated.Object}
	managedfields.Attach(updated.Object, req.resource.Tracker(req.subresource).UpdateCustomFast(write, req.resource, updated.ChangedFields))
	s.commit(req, live.Object, updated.Object)
	s.schemaChecked[ref] = updated.SchemaChecked
	return updated.Object, true, nil
}

// checkStoredSchema checks a stored custom resource against its schema. It skips the check if
// updateCustomFast stored this version of the object, because that version has passed already.
func (s *Server) checkStoredSchema(req *request) (catalog.SchemaChecked, bool) {
	stored, ok := s.Get(req.ref()).(*unstructured.Unstructured)
	if !ok {
		return catalog.SchemaChecked{}, false
	}
	if last := s.schemaChecked[req.ref()]; last.Object == stored && last.Resource == req.resource && (!last.StatusOnly || req.subresource == "status") {
		return last, true
	}
	return req.resource.CheckSchema(stored, req.subresource)
}
