package compare

import (
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// Cache is a shortcut for the comparisons of one Application. It keeps the sorted manifests, and each resource's diff,
// health and status while its manifest, its live object and the [cacheInputs] are the same. Stored objects and
// manifests never change, so their addresses identify them. The zero value is ready for use.
type Cache struct {
	inputs    cacheInputs
	manifests []*Manifest
	targets   *targets
	// last has an entry for each desired manifest. The entry's Desired is nil until it has a result.
	last map[*Manifest]*Resource
}

// cacheInputs holds everything besides the manifest and the live object that a resource's result depends on.
type cacheInputs struct {
	settings *settings.Settings
	kinds    *ServedKinds
	// values are compared deeply.
	values cacheValues
}

type cacheValues struct {
	project                   *project.Project
	cluster                   clusters.Cluster
	uid                       types.UID
	namespace, compareOptions string
	ignore                    []api.ResourceIgnoreDifferences
	syncOptions               api.SyncOptions
	namespaceMetadata         *api.ManagedNamespaceMetadata
}

// cachedTargets is [Scope.targetsOf], with the results of the last comparison.
func (s Scope) cachedTargets(manifests []*Manifest) *targets {
	c, spec := s.Cache, &s.App.Spec
	inputs := cacheInputs{s.Settings, s.Kinds, cacheValues{
		s.Project, s.Cluster, s.App.UID, spec.Destination.Namespace, s.App.Annotations[api.AnnotationCompareOptions],
		spec.IgnoreDifferences, spec.SyncPolicy.Options(), NamespaceMetadata(s.App),
	}}
	if !shortcuts.Enabled() || c.inputs.settings != inputs.settings || c.inputs.kinds != inputs.kinds || !reflect.DeepEqual(&c.inputs.values, &inputs.values) {
		*c = Cache{inputs: inputs}
	}
	if c.targets != nil && slices.Equal(c.manifests, manifests) {
		return c.targets
	}
	older := c.last
	c.manifests, c.targets, c.last = manifests, s.targetsOf(manifests), make(map[*Manifest]*Resource, len(manifests))
	for i := range c.targets.desired {
		t := &c.targets.desired[i]
		if t.last = older[t.manifest]; t.last == nil {
			t.last = &Resource{}
		}
		c.last[t.manifest] = t.last
	}
	return c.targets
}

func (s Scope) changesSinceLast() changes {
	if count := s.Cache.targets.comparedAt; count > 0 {
		return s.Changes.since(count)
	}
	return changes{}
}

// remember keeps the resources of a comparison in which no step failed. A server-side diff also depends on admission, so
// it is not kept here.
func (s Scope) remember(result *Result) {
	t := s.Cache.targets
	if t.comparedAt = 0; result.failed || s.UsesServerSideDiff() {
		return
	}
	if s.Changes != nil {
		t.comparedAt, t.hadExtras = s.Changes.count, len(result.Resources) > len(t.desired)
	}
	for i := range result.Resources {
		if r := &result.Resources[i]; !r.reused {
			if last := s.Cache.last[r.Desired]; last != nil {
				*last = *r
				last.reused = !r.healthMayChange
			}
		}
	}
}

// cachedDiff returns whether a resource differed in the last comparison, if that answer still holds.
func (s Scope) cachedDiff(r *Resource) (differs, known bool) {
	last := s.Cache.last[r.Desired]
	if last == nil || last.Live == nil {
		return false, false
	}
	return last.Differs, s.sameForDiff(last.Live, r.Live)
}

// sameForDiff reports whether two versions of an object are known to differ at most in their status, and the
// diff ignores that status.
func (s Scope) sameForDiff(a, b apiserver.Object) bool {
	if a == b {
		return true
	}
	// Binding a pod to a node changes its spec without incrementing its generation.
	hasGeneration := a.GetGeneration() > 0 && a.GetObjectKind().GroupVersionKind().Kind != "Pod"
	return s.Settings.Compare.IgnoreStatus == settings.IgnoreStatusAll && hasGeneration &&
		a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() && sameMetadata(a, b) && reflect.DeepEqual(managedFieldsWithoutStatus(a), managedFieldsWithoutStatus(b))
}

func sameMetadata(a, b apiserver.Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && reflect.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences())
}

// managedFieldsWithoutStatus returns an object's managedFields, except the entries for the status
// subresource.
func managedFieldsWithoutStatus(object apiserver.Object) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
}
