package apiserver

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// maxUnchangedApplies limits how many applies a server remembers.
const maxUnchangedApplies = 50_000

// applyInputs is what the result of a server-side apply depends on, apart from admission and the time.
type applyInputs struct {
	resource                 *catalog.Resource
	stored                   Object
	manager, fieldValidation string
	patch                    Patch
}

func (a applyInputs) same(b applyInputs) bool {
	return a.resource == b.resource && a.stored == b.stored && a.manager == b.manager && a.fieldValidation == b.fieldValidation &&
		a.patch.Force == b.patch.Force && bytes.Equal(a.patch.Data, b.patch.Data)
}

// dryRunApply is a shortcut for controllers that look for drift by dry runs. An apply that changed nothing changes
// nothing the next time either, if the manifest, the stored object and the schema are the same and admission depends on
// nothing else.
func (s *Server) dryRunApply(req *request, patch Patch) (Object, error) {
	apply := applyInputs{req.resource, s.Get(req.ref()), req.manager, req.fieldValidation, patch}
	cacheable := shortcuts.Enabled() && apply.stored != nil && req.subresource == "" && !s.updateDependsOnOtherObjects(req, apply.stored)
	if cacheable {
		if s.unchangedApplies == nil {
			s.unchangedApplies = lru.New[Ref, applyInputs](maxUnchangedApplies)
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

// mergedApply is a dry run's manifest, merged into the live object.
type mergedApply struct {
	applyInputs
	pendingWrite
}

// prepareApplyCached is a shortcut for controllers that make each apply as a dry run first. At the same instant, the same
// inputs merge in the same way. Admission and validation come after the merge, and run both times.
func (s *Server) prepareApplyCached(req *request, live liveObject, patch Patch) (pendingWrite, error) {
	if !shortcuts.Enabled() || req.external || req.subresource != "" || req.fieldValidation == metav1.FieldValidationWarn {
		return s.prepareApplyPatch(req, live, patch)
	}
	if now := s.config.Host.Now(); s.mergedApplies == nil || !now.Equal(s.mergedAt) {
		s.mergedApplies, s.mergedAt = map[Ref]mergedApply{}, now
	}
	inputs, last := applyInputs{req.resource, live.stored, req.manager, req.fieldValidation, patch}, s.mergedApplies[req.ref()]
	if delete(s.mergedApplies, req.ref()); last.same(inputs) {
		return last.pendingWrite, nil
	}
	write, err := s.prepareApplyPatch(req, live, patch)
	if err == nil && req.dryRun {
		inputs.patch.Data = bytes.Clone(patch.Data)
		s.mergedApplies[req.ref()] = mergedApply{inputs, pendingWrite{write.object.DeepCopyObject().(Object), write.entries}}
	}
	return write, err
}

// readJSONFast is the fast path of readManifest for the JSON that controllers send. It returns nil unless the JSON is so
// plain that the YAML decoder reads it in the same way.
func readJSONFast(req *request, data []byte) (fields map[string]any) {
	if !shortcuts.Enabled() || req.external || req.fieldValidation != metav1.FieldValidationIgnore ||
		slices.ContainsFunc(data, func(b byte) bool { return b < ' ' || b > '~' }) || json.Unmarshal(data, &fields) != nil {
		return nil
	}
	// Go's encoder writes no duplicate key, and no escape that YAML lacks.
	if again, err := json.Marshal(fields); err != nil || !bytes.Equal(again, data) || !isPlainJSON(fields) {
		return nil
	}
	return fields
}

// isPlainJSON reports whether a value has no float, and no key that is too long for YAML or is its merge key.
func isPlainJSON(value any) bool {
	const longKey = 100
	switch value := value.(type) {
	case float64:
		return false
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !isPlainJSON(item) })
	case map[string]any:
		for key, item := range value {
			if len(key) > longKey || key == "<<" || !isPlainJSON(item) {
				return false
			}
		}
	}
	return true
}
