// Package compare compares an Application's desired objects with the live ones, and computes its sync status
// and health. It writes no objects.
package compare

import (
	"fmt"
	"slices"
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
	Cache         *Cache
	// Changes, if set, spares the Cache from looking up the objects that have not changed.
	Changes *RecentChanges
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

	// sharedWith is the other Application that tracks the live object, if there is one.
	sharedWith                string
	outOfSync, lacksNamespace bool
	// healthMayChange is set if another check of the same live object may give another health.
	healthMayChange bool
	// reused is set if the resource is a copy from the [Cache], so that every field has its value already.
	reused bool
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
	// Repeatable is set if the same objects would give the same result at any later time.
	Repeatable bool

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
	t := s.cachedTargets(manifests)
	if err := s.pair(t, s.changesSinceLast(), result); err != nil {
		result.fail("load live state", err)
	}
	if err := s.diffAll(result.Resources); err != nil {
		result.DiffFailed = true
		result.fail("compare desired state to live state", err)
	}
	s.setSyncStatus(result)
	s.setHealth(result)
	s.remember(result)
	return result
}

// Pair matches manifests with live objects as [Scope.Compare] does, but computes no diff, status or health.
func (s Scope) Pair(manifests []*Manifest) (*Result, error) {
	result := &Result{}
	if err := s.pair(s.targetsOf(manifests), changes{}, result); err != nil {
		return nil, err
	}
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
	return s.Tracker().Tracked(s.Client.Reader, s.App.InstanceName(), s.Visible)
}

// NamespaceMetadata returns an Application's managedNamespaceMetadata, or nil.
func NamespaceMetadata(app *api.Application) *api.ManagedNamespaceMetadata {
	if app.Spec.SyncPolicy == nil {
		return nil
	}
	return app.Spec.SyncPolicy.ManagedNamespaceMetadata
}
