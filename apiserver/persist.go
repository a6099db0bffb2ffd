package apiserver

import (
	"fmt"
	"strconv"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
)

// commit replaces old with object in the store and reports the change. For a creation old is nil, and for a
// deletion object is nil. commit modifies object, so nothing else may hold a reference to it yet.
func (s *Server) commit(req *request, old, object Object) {
	if req.dryRun {
		return
	}
	change := Change{Old: old, New: object, Actor: req.actor, User: req.user.GetName(), Subresource: req.subresource, External: req.external}
	change.Ref = RefTo(change.Latest())
	if object == nil {
		s.config.Store.Delete(s.key(change.Ref))
		delete(s.schemaChecked, change.Ref)
	} else {
		if req.deferred.Updates > 1 && old != nil && object.GetGeneration() > old.GetGeneration() {
			object.SetGeneration(old.GetGeneration() + req.deferred.Updates)
		}
		object.SetResourceVersion(strconv.FormatInt(s.view.Revision()+1, 10))
		s.config.Store.Put(s.key(change.Ref), object, tagsOf(s.cluster, s.config.Index, object))
	}
	if kind := change.Ref.GroupKind(); kind != podKind && kind != eventKind {
		s.admissionInputs++
	}
	if change.Ref.Group == admissionregistrationv1.GroupName || change.Ref.GroupKind() == crdKind {
		s.ruleWrites++
	}
	for _, runner := range s.policies {
		runner.Invalidate(change.Ref.GroupKind(), change.Subresource)
	}
	if s.config.OnChange != nil {
		s.config.OnChange(change)
	}
	s.runBuiltinControllers(change)
}

// checkObjectLimit refuses a new object if the cluster has reached Config.MaxObjects. Events are counted
// separately, so that a full cluster can still record Events about being full.
func (s *Server) checkObjectLimit(req *request) error {
	// Fast path: every object used up a revision, so while the revision is below the limit there is no need to
	// count.
	if shortcuts.Enabled() && s.view.Revision() < int64(s.config.MaxObjects) {
		return nil
	}
	if s.count(req.resource.StorageKind.GroupKind() == eventKind) < s.config.MaxObjects {
		return nil
	}
	return apierrors.NewForbidden(req.resource.GroupResource(), req.name, fmt.Errorf(
		"the simulated cluster has reached its limit of %d objects; delete some, or raise the limit", s.config.MaxObjects))
}

// count returns the number of Events if events is true, and otherwise the number of all other objects.
func (s *Server) count(events bool) int {
	if events {
		return s.view.Len(s.table(eventKind))
	}
	return s.view.LenPrefixed(s.cluster+tableSeparator) - s.count(true)
}
