package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/health"
)

// setSyncStatus computes each resource's entry in status.resources, and the Application's sync status.
func (s Scope) setSyncStatus(result *Result) {
	result.Sync = api.Synced
	for i := range result.Resources {
		r := &result.Resources[i]
		if !r.reused {
			s.setResourceStatus(r, result.Hooks)
		}
		if r.outOfSync {
			result.Sync = api.OutOfSync
		}
		if result.failed {
			r.Status.Status = api.SyncUnknown
		}
		if r.lacksNamespace {
			result.addCondition(api.InvalidSpecError, "Namespace for %s %s is missing.", r.Ref.Name, r.Ref.GroupKind().WithVersion(r.Version))
		}
	}
	switch {
	case result.failed:
		result.Sync = api.SyncUnknown
	case NamespaceMetadataChanged(s.App):
		result.Sync = api.OutOfSync
	}
}

func (s Scope) setResourceStatus(r *Resource, hooks []*Manifest) {
	r.Status = s.resourceStatus(r, hooks)
	ignored := r.Desired == nil && r.LiveAnnotations.CompareOptions.Has("IgnoreExtraneous")
	namespaced := s.namespaced(r)
	r.outOfSync, r.lacksNamespace = r.Status.Status == api.OutOfSync && !ignored, namespaced && r.Ref.Namespace == ""
	if !s.Project.PermitsKind(r.Ref.GroupKind(), r.Ref.Name, namespaced) {
		r.Status.Status = api.SyncUnknown
	}
}

// namespaced reports whether a resource's kind is namespaced. It returns false for a kind that is not served.
func (s Scope) namespaced(r *Resource) bool {
	if r.Live != nil {
		return r.Ref.Namespace != ""
	}
	resource, _ := s.Client.Resource(r.Ref.GroupKind().WithVersion(""))
	return resource.Namespaced
}

func (s Scope) resourceStatus(r *Resource, hooks []*Manifest) api.ResourceStatus {
	status := api.ResourceStatus{
		Group: r.Ref.Group, Version: r.Version, Kind: r.Ref.Kind, Namespace: r.Ref.Namespace, Name: r.Ref.Name,
		Hook:            r.LiveAnnotations.IsHook,
		RequiresPruning: r.Desired == nil && !r.HasCopiedID,
	}
	status.RequiresDeletionConfirmation = r.Desired != nil && s.NeedsConfirmation(r.Desired.Annotations) || r.Live != nil && s.NeedsConfirmation(r.LiveAnnotations)
	if r.Desired != nil {
		status.SyncWave = int64(r.Desired.Annotations.Wave)
	} else if i := slices.IndexFunc(hooks, func(m *Manifest) bool { return m.Ref == r.Ref }); i >= 0 && status.Hook {
		status.SyncWave = int64(hooks[i].Annotations.Wave)
	}

	managedNamespace := NamespaceMetadata(s.App) != nil && r.Ref == NamespaceRef(s.App.Spec.Destination.Namespace)
	switch {
	case status.Hook || r.HasCopiedID || r.Desired != nil && r.Desired.Annotations.Skipped:
	case r.Live == nil && managedNamespace:
		status.Status = api.Synced
	case r.Desired == nil || r.Live == nil || r.Differs:
		status.Status = api.OutOfSync
	default:
		status.Status = api.Synced
	}
	return status
}

// NeedsConfirmation reports whether a user must approve the deletion of an object with these annotations.
func (s Scope) NeedsConfirmation(parsed annotations.Parsed) bool {
	fallback := annotations.Options(s.App.Spec.SyncPolicy.Options())
	return parsed.SyncOptions.Value("Delete", fallback) == "confirm" || parsed.SyncOptions.Value("Prune", fallback) == "confirm"
}

// NamespaceMetadataChanged reports whether managedNamespaceMetadata has been edited since the last sync.
func NamespaceMetadataChanged(app *api.Application) bool {
	desired, last := NamespaceMetadata(app), app.Status.OperationState
	return desired != nil && last != nil && last.SyncResult != nil && !equality.Semantic.DeepEqual(desired, last.SyncResult.ManagedNamespaceMetadata)
}

// setHealth computes each resource's health and the Application's, which is the worst among the resources
// that count.
func (s Scope) setHealth(result *Result) {
	subjects := make([]health.Resource, len(result.Resources))
	for i := range result.Resources {
		r := &result.Resources[i]
		subjects[i] = health.Resource{Live: r.Live, Hook: r.LiveAnnotations.IsHook || r.Desired != nil && r.Desired.Annotations.Skipped, Known: r.reused, Health: r.Health}
	}
	summary, err := s.HealthChecker.Application(s.App.UID, subjects, s.Now)
	if err != nil {
		result.addCondition(api.ComparisonError, "error setting app health: %v", err)
	}
	result.Health, result.Repeatable = summary.Status, true
	for i, resourceHealth := range summary.Resources {
		r := &result.Resources[i]
		if r.Health = resourceHealth; s.Settings.PersistResourceHealth {
			r.Status.Health = resourceHealth
		}
		// A check that fails is run again, for its error.
		r.healthMayChange = !r.reused && r.Live != nil && (err != nil || !s.HealthChecker.Repeatable(r.Live))
		result.Repeatable = result.Repeatable && !r.healthMayChange
	}
}

// Health returns the health of one live object. The status is empty if the kind has no health check.
func (s Scope) Health(object apiserver.Object) (api.HealthStatus, error) {
	status, err := s.Assess(object)
	return ptr.Deref(status, api.HealthStatus{}), err
}

// Assess is like [Scope.Health], but returns nil if the kind has no health check.
func (s Scope) Assess(object apiserver.Object) (*api.HealthStatus, error) {
	return s.HealthChecker.Assess(object, s.Now)
}
