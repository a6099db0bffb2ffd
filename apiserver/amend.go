package apiserver

import (
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
)

// mutators are the kinds through which admission may change a custom resource.
var mutators = []schema.GroupKind{
	{Group: admissionregistrationv1.GroupName, Kind: "MutatingWebhookConfiguration"},
	{Group: admissionregistrationv1.GroupName, Kind: "MutatingAdmissionPolicy"},
}

// amend is [Server.replace] for a routine update of a custom resource, such as
// that of an Application's status, at a cost that follows the size of the change.
//
// It takes the same steps, but copies nothing that has not changed. That is safe
// because no step then writes to the object: there is nothing to prune or
// default, and no admission that mutates. If any of this is in doubt it does
// nothing, and says so.
func (s *Server) amend(q *request, object Object) (stored Object, done bool, err error) {
	given, isCustom := object.(*unstructured.Unstructured)
	if !isCustom || q.resource.Definition == nil || s.hasAny(mutators) {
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

func (s *Server) hasAny(kinds []schema.GroupKind) bool {
	return slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool { return s.view.Len(s.table(kind)) > 0 })
}

// vet looks at the whole of a stored object only if it was not amend that stored it.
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
