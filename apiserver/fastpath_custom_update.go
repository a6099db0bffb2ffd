package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// updateCustomFast is the fast path of [Server.replace] for a simple update of a custom resource, such as a
// change to an Application's status. Its cost depends on the size of the change, not on the size of the
// object.
//
// It takes the same steps as replace, but does not copy the unchanged parts of the object. That is safe only
// if no step writes to the object: there must be nothing to prune or default, and no mutating admission. If
// it cannot be sure of that, it stores nothing and returns done == false, and the caller takes the ordinary
// path.
func (s *Server) amend(q *request, object Object) (stored Object, done bool, err error) {
	given, isCustom := object.(*unstructured.Unstructured)
	if !shortcuts.Enabled() || !isCustom || q.resource.Definition == nil || s.admission().MayMutate() {
		return nil, false, nil
	}
	ref := q.ref()
	live, ok := s.vet(q.resource, ref)
	if !ok {
		return nil, false, nil
	}
	amended, ok := live.Amend(given)
	if !ok {
		return nil, false, nil
	}
	old, revision := catalog.Bare(live.Object), s.view.Revision()
	r := review{operation: admission.Update, kind: q.resource.Kind, object: amended.Object, old: old, options: &metav1.UpdateOptions{DryRun: q.dryRunOption()}}
	switch err := s.admit(q, r); {
	case err != nil:
		return nil, true, withStatus(err)
	case s.view.Revision() != revision && (s.Get(ref) != live.Object || s.overtaken(q, amended.Object)):
		return nil, false, nil
	case amended.Outline == "":
		return live.Object, true, nil
	}
	write := managedfields.Write{Manager: q.manager, Now: s.dateOf(q), Live: old, Owners: managedfields.Of(live.Object), Object: amended.Object}
	managedfields.Attach(amended.Object, q.resource.Tracker("").UpdateAlike(write, q.resource, amended.Outline))
	s.commit(q, live.Object, amended.Object)
	s.vetted[ref] = amended.Vetted
	return amended.Object, true, nil
}

// checkStoredSchema checks a stored custom resource against its schema. It skips the check if
// updateCustomFast stored this version of the object, because that version has passed already.
func (s *Server) vet(resource *catalog.Resource, ref Ref) (catalog.Vetted, bool) {
	stored, ok := s.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return catalog.Vetted{}, false
	}
	if last := s.vetted[ref]; last.Object == stored && last.Resource == resource {
		return last, true
	}
	return resource.Vet(stored)
}
