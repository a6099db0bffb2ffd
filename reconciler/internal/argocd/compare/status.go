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
func (s Scope) judgeSync(result *Result) {
	result.Sync = api.Synced
	for i := range result.Resources {
		r := &result.Resources[i]
		r.Status = s.row(r, result.Hooks)
		tolerated := r.Desired == nil && r.LiveMarks.CompareOptions.Has("IgnoreExtraneous")
		if r.Status.Status == api.OutOfSync && !tolerated {
			result.Sync = api.OutOfSync
		}
		namespaced := s.namespaced(r)
		if result.blind || !s.Project.PermitsKind(r.Ref.GroupKind(), r.Ref.Name, namespaced) {
			r.Status.Status = api.SyncUnknown
		}
		if namespaced && r.Ref.Namespace == "" {
			result.complain(api.InvalidSpecError, "Namespace for %s %s is missing.", r.Ref.Name, r.Ref.GroupKind().WithVersion(r.Version))
		}
	}
	switch {
	case result.blind:
		result.Sync = api.SyncUnknown
	case NamespaceMetadataChanged(s.App):
		result.Sync = api.OutOfSync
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

func (s Scope) row(r *Resource, hooks []*Manifest) api.ResourceStatus {
	row := api.ResourceStatus{
		Group: r.Ref.Group, Version: r.Version, Kind: r.Ref.Kind, Namespace: r.Ref.Namespace, Name: r.Ref.Name,
		Hook:            r.LiveMarks.IsHook,
		RequiresPruning: r.Desired == nil && !r.Copy,
	}
	row.RequiresDeletionConfirmation = r.Desired != nil && s.NeedsConfirmation(r.Desired.Marks) || r.Live != nil && s.NeedsConfirmation(r.LiveMarks)
	if r.Desired != nil {
		row.SyncWave = int64(r.Desired.Marks.Wave)
	} else if i := slices.IndexFunc(hooks, func(m *Manifest) bool { return m.Ref == r.Ref }); i >= 0 && row.Hook {
		row.SyncWave = int64(hooks[i].Marks.Wave)
	}

	managedNamespace := NamespaceMetadata(s.App) != nil && r.Ref == NamespaceRef(s.App.Spec.Destination.Namespace)
	switch {
	case row.Hook || r.Copy || r.Desired != nil && r.Desired.Marks.Skipped:
	case r.Live == nil && managedNamespace:
		row.Status = api.Synced
	case r.Desired == nil || r.Live == nil || r.Differs:
		row.Status = api.OutOfSync
	default:
		row.Status = api.Synced
	}
	return row
}

// NeedsConfirmation reports whether a user must approve the deletion of an object with these annotations.
func (s Scope) NeedsConfirmation(m annotations.Marks) bool {
	fallback := annotations.Options(s.App.Spec.SyncPolicy.Options())
	return m.SyncOptions.Value("Delete", fallback) == "confirm" || m.SyncOptions.Value("Prune", fallback) == "confirm"
}

// NamespaceMetadataChanged reports whether managedNamespaceMetadata has been edited since the last sync.
func NamespaceMetadataChanged(app *api.Application) bool {
	wanted, last := NamespaceMetadata(app), app.Status.OperationState
	return wanted != nil && last != nil && last.SyncResult != nil && !equality.Semantic.DeepEqual(wanted, last.SyncResult.ManagedNamespaceMetadata)
}

// setHealth computes each resource's health and the Application's, which is the worst among the resources
// that count.
func (s Scope) judgeHealth(result *Result) {
	subjects := make([]health.Resource, len(result.Resources))
	for i := range result.Resources {
		r := &result.Resources[i]
		subjects[i] = health.Resource{Live: r.Live, Hook: r.LiveMarks.IsHook || r.Desired != nil && r.Desired.Marks.Skipped}
	}
	summary, err := s.Checker.Application(s.App.UID, subjects, s.Now)
	if err != nil {
		result.complain(api.ComparisonError, "error setting app health: %v", err)
	}
	result.Health = summary.Status
	for i, verdict := range summary.Resources {
		if result.Resources[i].Health = verdict; s.Settings.PersistResourceHealth {
			result.Resources[i].Status.Health = verdict
		}
	}
}

// Health returns the health of one live object. The status is empty if the kind has no health check.
func (s Scope) Health(object apiserver.Object) (api.HealthStatus, error) {
	verdict, err := s.Checker.Assess(object, s.Now)
	return ptr.Deref(verdict, api.HealthStatus{}), err
}
