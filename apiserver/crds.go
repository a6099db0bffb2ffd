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
func (s *Server) reconcileCRD(change Change, crd *apiextensionsv1.CustomResourceDefinition) {
	switch {
	case change.New == nil:
		s.compiledCRDs.Delete(crd.Name)
		s.purgeCustomResources(crd)
		for _, other := range s.otherCRDsInGroup(crd) {
			if !apihelpers.IsCRDConditionTrue(other, apiextensionsv1.NamesAccepted) {
				s.establishCRD(other)
			}
		}
	case crd.DeletionTimestamp != nil:
		if change.Old.GetDeletionTimestamp() == nil {
			s.deleteCustomResources(crd)
		}
	case change.Subresource == "":
		if conversion := crd.Spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter && len(crd.Spec.Versions) > 1 {
			s.notice(change.Ref, "conversion webhooks are not modelled: between versions, only the apiVersion changes")
		}
		s.establishCRD(crd)
	}
}

// otherCRDsInGroup returns the other CRDs in the same API group.
func (s *Server) otherCRDsInGroup(crd *apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	var siblings []*apiextensionsv1.CustomResourceDefinition
	for _, object := range s.List(crdKind, "") {
		if other := object.(*apiextensionsv1.CustomResourceDefinition); other.Spec.Group == crd.Spec.Group && other.Name != crd.Name {
			siblings = append(siblings, other)
		}
	}
	return siblings
}

func (s *Server) establishCRD(crd *apiextensionsv1.CustomResourceDefinition) {
	if status := crds.Status(crd, s.otherCRDsInGroup(crd), s.now()); !crds.SameStatus(status, crd.Status) {
		s.noticeIfFailed(crd, s.setCRDStatus(crd, status))
	}
}

// setCRDStatus updates the status of a CRD. The argument crd must be the stored object.
func (s *Server) setCRDStatus(crd *apiextensionsv1.CustomResourceDefinition, status apiextensionsv1.CustomResourceDefinitionStatus) error {
	next := *crd
	next.Status = status
	return s.internalClient().ReportStatus(&next)
}

// checkCRDNotTerminating refuses a new custom resource whose CRD is being deleted.
func (s *Server) checkCRDNotTerminating(req *request) error {
	if req.resource.CRD == nil {
		return nil
	}
	if crd := s.crdFor(req.resource.Kind.GroupKind()); crd == nil || crd.DeletionTimestamp != nil {
		return apierrors.NewForbidden(req.resource.GroupResource(), req.name, errors.New("create not allowed while custom resource definition is terminating"))
	}
	return nil
}

func (s *Server) customResourcesOf(crd *apiextensionsv1.CustomResourceDefinition) []Object {
	if !established(crd) {
		return nil
	}
	return s.List(kindOfCRD(crd), "")
}

// internalDeleteRequest returns the server's own request to delete a custom resource. It works even if the
// CRD serves no version.
func (s *Server) internalDeleteRequest(crd *apiextensionsv1.CustomResourceDefinition, object Object) *request {
	req, _ := s.internalClient().requestForRef("delete", "", RefTo(crd)) // the CRD kind is always served, so this finds its resource
	req.resource, req.namespace, req.name = s.compileCRD(crd).Storage, object.GetNamespace(), object.GetName()
	return req
}

func (s *Server) deleteCustomResources(crd *apiextensionsv1.CustomResourceDefinition) {
	for _, object := range s.customResourcesOf(crd) {
		if _, _, err := s.delete(s.internalDeleteRequest(crd, object), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			s.noticeIfFailed(object, err)
		}
	}
	current, _ := s.Get(RefTo(crd)).(*apiextensionsv1.CustomResourceDefinition)
	s.removeCleanupFinalizer(current)
}

// purgeCustomResources removes the custom resources of a CRD that was deleted before them, because someone
// removed its finalizer.
func (s *Server) purgeCustomResources(crd *apiextensionsv1.CustomResourceDefinition) {
	for _, object := range s.customResourcesOf(crd) {
		s.commit(s.internalDeleteRequest(crd, object), object, nil)
	}
}

// removeCleanupFinalizer lets a terminating CRD be deleted once its last custom resource is gone.
func (s *Server) removeCleanupFinalizer(crd *apiextensionsv1.CustomResourceDefinition) {
	if crd == nil || crd.DeletionTimestamp == nil || !apihelpers.CRDHasFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer) {
		return
	}
	if established(crd) && s.view.Len(s.table(kindOfCRD(crd))) > 0 {
		return
	}
	next := *crd
	next.Finalizers = slices.DeleteFunc(slices.Clone(crd.Finalizers), isCleanupFinalizer)
	_, err := s.internalClient().Update(&next)
	s.noticeIfFailed(crd, err)
}
