// Package compare compares an Application's desired objects with the live ones, and computes its sync status
// and health. It writes no objects.
package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tracking"
)

// Scope holds an Application and everything else that a comparison needs.
type Scope struct {
	App      *api.Application
	Project  *project.Project
	Settings *settings.Settings
	Cluster  clusters.Cluster
	// Client is a client for the destination cluster. It is usable only if Unreachable is nil.
	Client      apiserver.Client
	Unreachable error
	Kinds       *ServedKinds

	HealthChecker health.Checker
	Now           time.Time
	DiffCache     *DiffCache
	// ServerDiffs, if set, caches the results of server-side diffs.
	ServerDiffs ServerDiffs
}

// Resource is one managed object. It has a desired state, a live state or both.
type Resource struct {
	Ref     apiserver.Ref
	Version string
	// Desired is nil for a hook, and for a live object that is not among the manifests.
	Desired         *Manifest
	Live            apiserver.Object
	LiveAnnotations annotations.Parsed
	// HasCopiedID is set if the live object carries the tracking ID of a different object.
	HasCopiedID bool
	Differs     bool
	// Health is nil if the kind has no health check, or if the resource does not count towards the Application's
	// health.
	Health *api.HealthStatus
	Status api.ResourceStatus
}

// Annotations returns the parsed annotations of the desired object or, if there is none, of the live object.
func (r *Resource) Annotations() annotations.Parsed {
	if r.Desired != nil {
		return r.Desired.Annotations
	}
	return r.LiveAnnotations
}

// Result is the result of a comparison.
type Result struct {
	Sync   api.SyncStatusCode
	Health api.HealthStatusCode
	// Resources are in the order of status.resources.
	Resources []Resource
	// Hooks are the manifests of sync hooks and delete hooks.
	Hooks []*Manifest
	// Conditions have no lastTransitionTime yet.
	Conditions []api.ApplicationCondition
	// DiffFailed is set if the diff of some resource could not be computed.
	DiffFailed bool

	failed bool // a step failed, so the sync status is Unknown
}

func (r *Result) addCondition(conditionType api.ConditionType, format string, args ...any) {
	r.Conditions = append(r.Conditions, api.ApplicationCondition{Type: conditionType, Message: fmt.Sprintf(format, args...)})
}

// fail adds a ComparisonError that makes the sync status Unknown.
func (r *Result) fail(step string, err error) {
	r.addCondition(api.ComparisonError, "Failed to %s: %v", step, err)
	r.failed = true
}

// Compare compares manifests with the cluster. If the manifests could not be loaded, pass the error as
// loadErr. If the settings are unreadable, the result is Unknown, with no resources and no conditions.
func (s Scope) Compare(manifests []*Manifest, loadErr error) *Result {
	if len(s.Settings.Unreadable) > 0 {
		return &Result{Sync: api.SyncUnknown, Health: api.HealthUnknown}
	}
	result := &Result{}
	if loadErr != nil {
		result.fail("load target state", loadErr)
	}
	manifests = s.dropExcludedAndRepeated(manifests, result)
	live, err := s.liveObjects(manifests)
	if err != nil {
		result.fail("load live state", err)
	}
	s.pairResources(manifests, live, result)
	if err := s.diffAll(result.Resources); err != nil {
		result.DiffFailed = true
		result.fail("compare desired state to live state", err)
	}
	s.setSyncStatus(result)
	s.setHealth(result)
	return result
}

// Pair matches manifests with live objects as [Scope.Compare] does, but computes no diff, status or health.
func (s Scope) Pair(manifests []*Manifest) (*Result, error) {
	result := &Result{}
	manifests = s.dropExcludedAndRepeated(manifests, result)
	live, err := s.liveObjects(manifests)
	if err != nil {
		return nil, err
	}
	s.pairResources(manifests, live, result)
	return result, nil
}

// Tracker returns the tracker for the configured resource tracking method.
func (s Scope) Tracker() tracking.Tracker { return tracking.Tracker(s.Settings.Tracking) }

// Visible reports whether the Application can see an object. It cannot if the settings exclude the object,
// the project forbids it, or it is outside the namespaces that the cluster is registered for.
func (s Scope) Visible(ref apiserver.Ref) bool {
	return !s.Settings.Excluded(ref.GroupKind(), s.Cluster.Server) && s.Project.PermitsObject(s.Cluster, ref) && s.checkNamespaceScope(ref) == nil
}

// checkNamespaceScope returns an error if the cluster is registered for only some namespaces, and the object
// is outside them.
func (s Scope) checkNamespaceScope(ref apiserver.Ref) error {
	switch {
	case len(s.Cluster.Namespaces) == 0:
	case ref.Namespace == "" && !s.Cluster.ClusterResources:
		return fmt.Errorf("cluster level %s %q can not be managed when in namespaced mode", ref.Kind, ref.Name)
	case ref.Namespace != "" && !slices.Contains(s.Cluster.Namespaces, ref.Namespace):
		return fmt.Errorf("namespace %q for %s %q is not managed", ref.Namespace, ref.Kind, ref.Name)
	}
	return nil
}

// Tracked returns the visible live objects whose tracking annotation or label names the Application.
func (s Scope) Tracked() []apiserver.Object {
	tracked := s.Tracker().Tracked(s.Client.Reader, s.App.InstanceName())
	return slices.DeleteFunc(tracked, func(object apiserver.Object) bool { return !s.Visible(apiserver.RefTo(object)) })
}

// dropExcludedAndRepeated drops the manifests of excluded kinds, and keeps only the last of several manifests
// for one object. It adds a warning for each case.
func (s Scope) dropExcludedAndRepeated(manifests []*Manifest, result *Result) []*Manifest {
	remaining, total := make(map[apiserver.Ref]int, len(manifests)), make(map[apiserver.Ref]int, len(manifests))
	for _, m := range manifests {
		remaining[m.Ref]++
		total[m.Ref]++
	}
	kept := make([]*Manifest, 0, len(manifests))
	for _, m := range manifests {
		generated := m.Ref.Name == "" && m.Object.GetGenerateName() != ""
		if remaining[m.Ref]--; remaining[m.Ref] > 0 && !generated {
			continue
		}
		if total[m.Ref] > 1 && !generated {
			result.addCondition(api.RepeatedResourceWarning, "Resource %s appeared %d times among application resources.", resourceKey(m.Ref), total[m.Ref])
		}
		if s.Settings.Excluded(m.Ref.GroupKind(), s.Cluster.Server) {
			result.addCondition(api.ExcludedResourceWarning, "Resource %s/%s %s is excluded in the settings", m.Ref.Group, m.Ref.Kind, m.Ref.Name)
			continue
		}
		kept = append(kept, m)
	}
	return kept
}

func resourceKey(ref apiserver.Ref) string {
	return ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

// liveObjects returns the live objects that the Application manages: those that it tracks, and those that
// have the kind and name of a manifest.
func (s Scope) liveObjects(manifests []*Manifest) (map[apiserver.Ref]apiserver.Object, error) {
	if s.Unreachable != nil {
		return nil, s.Unreachable
	}
	live := make(map[apiserver.Ref]apiserver.Object, len(manifests))
	for _, object := range s.Tracked() {
		live[apiserver.RefTo(object)] = object
	}
	for _, m := range manifests {
		if err := s.checkNamespaceScope(m.Ref); err != nil {
			return nil, err
		}
		if live[m.Ref] == nil {
			if object := s.Client.Get(m.Ref); object != nil && s.Visible(m.Ref) {
				live[m.Ref] = object
			}
		}
	}
	return live, nil
}

// pairResources matches manifests with live objects to fill result.Resources, and puts the hooks in
// result.Hooks. It removes the matched objects from live.
func (s Scope) pairResources(manifests []*Manifest, live map[apiserver.Ref]apiserver.Object, result *Result) {
	for _, m := range manifests {
		if m.Annotations.IsHook {
			result.Hooks = append(result.Hooks, m)
			continue
		}
		result.Resources = append(result.Resources, Resource{Ref: m.Ref, Desired: m, Live: live[m.Ref]})
		delete(live, m.Ref)
	}
	for ref, object := range live {
		extra := Resource{Ref: ref, Live: object, HasCopiedID: s.Tracker().HasCopiedID(object)}
		// A namespace with managedNamespaceMetadata counts as desired, so it is not pruned even if it is tracked.
		if metadata := NamespaceMetadata(s.App); metadata != nil && ref == NamespaceRef(s.App.Spec.Destination.Namespace) {
			extra.Desired, extra.HasCopiedID = manifestOf(ManagedNamespace(ref.Name, metadata)), false
		}
		result.Resources = append(result.Resources, extra)
	}
	slices.SortStableFunc(result.Resources, func(a, b Resource) int { return cmp.Compare(resourceKey(a.Ref), resourceKey(b.Ref)) })

	for i := range result.Resources {
		r := &result.Resources[i]
		if r.Desired != nil {
			r.Version = r.Desired.Object.GroupVersionKind().Version
		} else {
			r.Version = r.Live.GetObjectKind().GroupVersionKind().Version
		}
		if r.Live == nil {
			continue
		}
		r.LiveAnnotations = annotations.Parse(r.Live)
		if owner := s.Tracker().AppOf(r.Live); owner != "" && owner != s.App.InstanceName() {
			result.addCondition(api.SharedResourceWarning, "%s/%s is part of applications %s and %s",
				r.Ref.Kind, r.Ref.Name, s.App.QualifiedName(), strings.ReplaceAll(owner, "_", "/"))
		}
	}
}

// NamespaceMetadata returns an Application's managedNamespaceMetadata, or nil.
func NamespaceMetadata(app *api.Application) *api.ManagedNamespaceMetadata {
	if app.Spec.SyncPolicy == nil {
		return nil
	}
	return app.Spec.SyncPolicy.ManagedNamespaceMetadata
}
