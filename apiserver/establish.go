package apiserver

import (
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/managedfields"
)

// roomy is a size of definition to which any status can be added without its becoming too large to store.
const roomy = 1 << 20

// validators are the kinds through which admission, besides by [mutators], may read all of an object.
var validators = []schema.GroupKind{
	{Group: admissionregistrationv1.GroupName, Kind: "ValidatingWebhookConfiguration"},
	{Group: admissionregistrationv1.GroupName, Kind: "ValidatingAdmissionPolicy"},
}

// setDefinitionStatus updates the status of a definition, which must be the stored one.
//
// The schemas are nearly all of a definition, and the pipeline would copy or
// convert them ten times. A status write cannot change them and, unless there are
// webhooks or policies, nothing reads them, so they stay out of it until the end.
func (s *Server) setDefinitionStatus(crd *apiextensionsv1.CustomResourceDefinition, status apiextensionsv1.CustomResourceDefinitionStatus) error {
	if s.hasAny(mutators) || s.hasAny(validators) || crd.Size() > roomy {
		next := *crd
		next.Status = status
		_, err := s.self().UpdateStatus(&next)
		return err
	}
	q, err := s.self().requestWith("update", crd)
	if err != nil {
		return err
	}
	q.subresource = "status"
	lean := withoutSchemas(crd)
	live, next := liveObject{stored: crd, object: lean, owners: crd.ManagedFields}, lean.DeepCopy()
	status.DeepCopyInto(&next.Status)
	p, err := s.propose(q, live, next, nil)
	if err != nil {
		return err
	}
	if err := s.judgeUpdate(q, live, p.object); err != nil {
		return err
	}
	stored, err := q.resource.Store(p.object, nil, "")
	if err != nil {
		return err
	}
	stored.(*apiextensionsv1.CustomResourceDefinition).Spec = crd.Spec
	managedfields.Attach(stored, p.owners)
	s.commit(q, crd, stored)
	return nil
}

func withoutSchemas(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	lean := catalog.Bare(crd).(*apiextensionsv1.CustomResourceDefinition)
	lean.Spec.Versions = slices.Clone(lean.Spec.Versions)
	for i := range lean.Spec.Versions {
		lean.Spec.Versions[i].Schema = nil
	}
	return lean
}
