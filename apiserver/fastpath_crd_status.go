package apiserver

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// maxFastCRDSize is the largest CRD that takes the fast path, which does not check the size of the whole CRD.
// Up to this size, no status can make a CRD too large to store.
const maxFastCRDSize = 1 << 20

// canSetCRDStatusFast reports whether [Server.setCRDStatusFast] is safe for a CRD.
func (s *Server) canSetCRDStatusFast(crd *apiextensionsv1.CustomResourceDefinition) bool {
	target := admissionTarget(s.byKind(crdKind.WithVersion("")), "status")
	return shortcuts.Enabled() && !s.admission().MayObserve(target) && crd.Size() <= maxFastCRDSize
}

// setCRDStatusFast is the fast path of [Server.setCRDStatus].
//
// The schemas make up nearly all of a CRD, and the write pipeline would copy or convert them ten times. A write to
// the status cannot change them, and only a webhook or policy would read them. So this path removes the schemas
// before the write, and puts them back just before the CRD is stored.
func (s *Server) setCRDStatusFast(crd *apiextensionsv1.CustomResourceDefinition, status apiextensionsv1.CustomResourceDefinitionStatus) error {
	req, err := s.internalClient().requestWithBody("update", "status", crd)
	if err != nil {
		return err
	}
	req.subresource = "status"
	stripped := withoutSchemas(crd)
	live, next := liveObject{stored: crd, object: stripped, entries: crd.ManagedFields}, stripped.DeepCopy()
	status.DeepCopyInto(&next.Status)
	p, err := s.prepareWrite(req, live, next, nil)
	if err != nil {
		return err
	}
	if err := s.admitAndValidateUpdate(req, live, p.object); err != nil {
		return err
	}
	stored, err := req.resource.ToStored(p.object, nil, "")
	if err != nil {
		return err
	}
	stored.(*apiextensionsv1.CustomResourceDefinition).Spec = crd.Spec
	managedfields.Attach(stored, p.entries)
	s.commit(req, crd, stored)
	return nil
}

func withoutSchemas(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	stripped := catalog.WithoutManagedFields(crd).(*apiextensionsv1.CustomResourceDefinition)
	stripped.Spec.Versions = slices.Clone(stripped.Spec.Versions)
	for i := range stripped.Spec.Versions {
		stripped.Spec.Versions[i].Schema = nil
	}
	return stripped
}
