package apiserver

import (
	"errors"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/crds"
)

// reconcileCRD reacts to a change of a CRD. It establishes a new or updated CRD, and deletes the custom
// resources of a terminating CRD. When a CRD is gone, it lets other CRDs take the names that are now free.
func (s *Server) followDefinition(change Change, crd *apiextensionsv1.CustomResourceDefinition) {
	switch {
	case change.New == nil:
		s.compiled.Delete(crd.Name)
		s.discardInstances(crd)
		for _, other := range s.siblings(crd) {
			if !apihelpers.IsCRDConditionTrue(other, apiextensionsv1.NamesAccepted) {
				s.establish(other)
			}
		}
	case crd.DeletionTimestamp != nil:
		if change.Old.GetDeletionTimestamp() == nil {
			s.deleteInstances(crd)
		}
	case change.Subresource == "":
		if conversion := crd.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter && len(crd.Spec.Versions) > 1 {
			s.notice(change.Ref, "conversion webhooks are not modelled: between versions, only the apiVersion changes")
		}
		s.establish(crd)
	}
}

// otherCRDsInGroup returns the other CRDs in the same API group.
func (s *Server) siblings(crd *apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	var siblings []*apiextensionsv1.CustomResourceDefinition
	for _, object := range s.List(definitionKind, "") {
		if other := object.(*apiextensionsv1.CustomResourceDefinition); other.Spec.Group == crd.Spec.Group && other.Name != crd.Name {
			siblings = append(siblings, other)
		}
	}
	return siblings
}

func (s *Server) establish(crd *apiextensionsv1.CustomResourceDefinition) {
	if status := crds.Status(crd, s.siblings(crd), s.now()); !crds.SameStatus(status, crd.Status) {
		s.report(crd, s.setDefinitionStatus(crd, status))
	}
}

// setCRDStatus updates the status of a CRD. The argument crd must be the stored object.
func (s *Server) setDefinitionStatus(crd *apiextensionsv1.CustomResourceDefinition, status apiextensionsv1.CustomResourceDefinitionStatus) error {
	if s.canSetCRDStatusFast(crd) {
		return s.setCRDStatusFast(crd, status)
	}
	next := *crd
	next.Status = status
	_, err := s.self().UpdateStatus(&next)
	return err
}

// checkCRDNotTerminating refuses a new custom resource whose CRD is being deleted.
func (s *Server) checkDefinition(q *request) error {
	if q.resource.Definition == nil {
		return nil
	}
	if crd := s.definitionOf(q.resource.Kind.GroupKind()); crd == nil || crd.DeletionTimestamp != nil {
		return apierrors.NewForbidden(q.resource.GroupResource(), q.name, errors.New("create not allowed while custom resource definition is terminating"))
	}
	return nil
}

func (s *Server) instances(crd *apiextensionsv1.CustomResourceDefinition) []Object {
	if !established(crd) {
		return nil
	}
	return s.List(definedKind(crd), "")
}

// internalDeleteRequest returns the server's own request to delete a custom resource. It works even if the
// CRD serves no version.
func (s *Server) ownRequest(crd *apiextensionsv1.CustomResourceDefinition, object Object) *request {
	q, _ := s.self().requestFor("delete", RefTo(crd)) // the CRD kind is always served, so this finds its resource
	q.resource, q.namespace, q.name = s.compile(crd).Storage, object.GetNamespace(), object.GetName()
	return q
}

func (s *Server) deleteInstances(crd *apiextensionsv1.CustomResourceDefinition) {
	for _, object := range s.instances(crd) {
		if _, _, err := s.delete(s.ownRequest(crd, object), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			s.report(object, err)
		}
	}
	current, _ := s.Get(RefTo(crd)).(*apiextensionsv1.CustomResourceDefinition)
	s.finishDefinition(current)
}

// purgeCustomResources removes the custom resources of a CRD that was deleted before them, because someone
// removed its finalizer.
func (s *Server) discardInstances(crd *apiextensionsv1.CustomResourceDefinition) {
	for _, object := range s.instances(crd) {
		s.commit(s.ownRequest(crd, object), object, nil)
	}
}

// removeCleanupFinalizer lets a terminating CRD be deleted once its last custom resource is gone.
func (s *Server) finishDefinition(crd *apiextensionsv1.CustomResourceDefinition) {
	if crd == nil || crd.DeletionTimestamp == nil || !apihelpers.CRDHasFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer) {
		return
	}
	if established(crd) && s.view.Len(s.table(definedKind(crd))) > 0 {
		return
	}
	next := *crd
	next.Finalizers = slices.DeleteFunc(slices.Clone(crd.Finalizers), isCleanup)
	_, err := s.self().Update(&next)
	s.report(crd, err)
}
