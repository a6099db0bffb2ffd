package apiserver

import (
	"bytes"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// maxUnchangedApplies limits how many applies a server remembers.
const maxUnchangedApplies = 50_000

// unchangedApply is a server-side apply that left a stored object as it was.
type unchangedApply struct {
	resource                 *catalog.Resource
	stored                   Object
	manager, fieldValidation string
	patch                    Patch
}

func (a unchangedApply) same(b unchangedApply) bool {
	return a.resource == b.resource && a.stored == b.stored && a.manager == b.manager && a.fieldValidation == b.fieldValidation &&
		a.patch.Force == b.patch.Force && bytes.Equal(a.patch.Data, b.patch.Data)
}

// dryRunApply is a shortcut for controllers that look for drift by dry runs. An apply that changed nothing changes
// nothing the next time either, if the manifest, the stored object and the schema are the same and admission depends on
// nothing else.
func (s *Server) dryRunApply(req *request, patch Patch) (Object, error) {
	apply := unchangedApply{req.resource, s.Get(req.ref()), req.manager, req.fieldValidation, patch}
	cacheable := shortcuts.Enabled() && apply.stored != nil && req.subresource == "" && !s.updateDependsOnOtherObjects(req, apply.stored)
	if cacheable {
		if s.unchangedApplies == nil {
			s.unchangedApplies = lru.New[Ref, unchangedApply](maxUnchangedApplies)
		}
		if last, ok := s.unchangedApplies.Get(req.ref()); ok && last.same(apply) {
			return apply.stored, nil
		}
	}
	result, _, err := s.patch(req, patch)
	if cacheable && err == nil && result == apply.stored {
		apply.patch.Data = bytes.Clone(patch.Data)
		s.unchangedApplies.Put(req.ref(), apply, 1)
	}
	return result, err
}

// updateDependsOnOtherObjects reports whether admission may read other objects to judge an update that changes nothing.
func (s *Server) updateDependsOnOtherObjects(req *request, stored Object) bool {
	switch kind := req.resource.Kind; {
	case kind.Kind == "Pod", kind.Kind == "PersistentVolumeClaim", kind.Kind == "PriorityClass":
		return true
	case kind.Kind == "Service" && len(s.List(schema.GroupKind{Kind: "ResourceQuota"}, req.namespace)) > 0:
		return true
	case kind.Group == "rbac.authorization.k8s.io" && req.checkAccess:
		return true
	}
	return s.admission().MayObserveUpdate(admissionTarget(req.resource, ""), stored)
}
