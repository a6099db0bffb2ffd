// Package compare sets an Application's desired objects beside the live ones,
// and says whether it is in sync and whether it is healthy. It writes nothing.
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

// Scope is an Application in its surroundings.
type Scope struct {
	App      *api.Application
	Project  *project.Project
	Settings *settings.Settings
	Cluster  clusters.Cluster
	// Client reaches the destination, unless Unreachable is set.
	Client      apiserver.Client
	Unreachable error
	Kinds       *Kinds

	Checker health.Checker
	Now     time.Time
	Memory  *Memory
	// ServerDiffs, if set, has the results of earlier dry runs.
	ServerDiffs ServerDiffs
}

// Resource is one managed object: desired, live or both.
type Resource struct {
	Ref     apiserver.Ref
	Version string
	// Desired is nil for an extra object and for a hook.
	Desired   *Manifest
	Live      apiserver.Object
	LiveMarks annotations.Marks
	// Copy is a live object that carries another's tracking id.
	Copy    bool
	Differs bool
	// Health is nil for a kind that has none, and for what does not count.
	Health *api.HealthStatus
	Status api.ResourceStatus
}

// Marks returns the desired object's marks or, if there is none, the live one's.
func (r *Resource) Marks() annotations.Marks {
	if r.Desired != nil {
		return r.Desired.Marks
	}
	return r.LiveMarks
}

// Result is a comparison.
type Result struct {
	Sync   api.SyncStatusCode
	Health api.HealthStatusCode
	// Resources are in the order of status.resources.
	Resources []Resource
	// Hooks are the desired ones, of a sync or of a deletion.
	Hooks []*Manifest
	// Conditions have no times.
	Conditions []api.ApplicationCondition

	blind bool // one side could not be read
}

func (r *Result) complain(kind api.ConditionType, format string, args ...any) {
	r.Conditions = append(r.Conditions, api.ApplicationCondition{Type: kind, Message: fmt.Sprintf(format, args...)})
}

// fail is for a fault that leaves the sync status unknown.
func (r *Result) fail(step string, err error) {
	r.complain(api.ComparisonError, "Failed to %s: %v", step, err)
	r.blind = true
}

// Compare compares manifests with the cluster. unloaded is why there are none, if they could not be had.
func (s Scope) Compare(manifests []*Manifest, unloaded error) *Result {
	result := &Result{}
	if unloaded != nil {
		result.fail("load target state", unloaded)
	}
	manifests = s.sift(manifests, result)
	live, err := s.liveObjects(manifests)
	if err != nil {
		result.fail("load live state", err)
	}
	s.pair(manifests, live, result)
	if err := s.diffAll(result.Resources); err != nil {
		result.fail("compare desired state to live state", err)
	}
	s.judgeSync(result)
	s.judgeHealth(result)
	return result
}

// Tracker marks and finds the Application's objects.
func (s Scope) Tracker() tracking.Tracker { return tracking.Tracker(s.Settings.Tracking) }

// Sees reports whether an object is neither excluded by the settings nor forbidden by the project.
func (s Scope) Sees(ref apiserver.Ref) bool {
	return !s.Settings.Excluded(ref.GroupKind(), s.Cluster.Server) && s.Project.PermitsObject(s.Cluster, ref) && s.outOfBounds(ref) == nil
}

// outOfBounds says why a cluster that is registered for only some namespaces keeps an object from Argo CD.
func (s Scope) outOfBounds(ref apiserver.Ref) error {
	switch {
	case len(s.Cluster.Namespaces) == 0:
	case ref.Namespace == "" && !s.Cluster.ClusterResources:
		return fmt.Errorf("cluster level %s %q can not be managed when in namespaced mode", ref.Kind, ref.Name)
	case ref.Namespace != "" && !slices.Contains(s.Cluster.Namespaces, ref.Namespace):
		return fmt.Errorf("namespace %q for %s %q is not managed", ref.Namespace, ref.Kind, ref.Name)
	}
	return nil
}

// Tracked returns the live objects that are marked as the Application's.
func (s Scope) Tracked() []apiserver.Object {
	tracked := s.Tracker().Tracked(s.Client.Reader, s.App.InstanceName())
	return slices.DeleteFunc(tracked, func(object apiserver.Object) bool { return !s.Sees(apiserver.RefTo(object)) })
}

// sift drops excluded kinds, and all but the last of manifests with one name.
func (s Scope) sift(manifests []*Manifest, result *Result) []*Manifest {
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
			result.complain(api.RepeatedResourceWarning, "Resource %s appeared %d times among application resources.", key(m.Ref), total[m.Ref])
		}
		if s.Settings.Excluded(m.Ref.GroupKind(), s.Cluster.Server) {
			result.complain(api.ExcludedResourceWarning, "Resource %s/%s %s is excluded in the settings", m.Ref.Group, m.Ref.Kind, m.Ref.Name)
			continue
		}
		kept = append(kept, m)
	}
	return kept
}

func key(ref apiserver.Ref) string {
	return ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

// liveObjects returns the managed set: what is tracked, and whatever has a desired object's name.
func (s Scope) liveObjects(manifests []*Manifest) (map[apiserver.Ref]apiserver.Object, error) {
	if s.Unreachable != nil {
		return nil, s.Unreachable
	}
	live := make(map[apiserver.Ref]apiserver.Object, len(manifests))
	for _, object := range s.Tracked() {
		live[apiserver.RefTo(object)] = object
	}
	for _, m := range manifests {
		if err := s.outOfBounds(m.Ref); err != nil {
			return nil, err
		}
		if live[m.Ref] == nil {
			if object := s.Client.Get(m.Ref); object != nil && s.Sees(m.Ref) {
				live[m.Ref] = object
			}
		}
	}
	return live, nil
}

// pair lists the resources, and sets the hooks apart. It empties live.
func (s Scope) pair(manifests []*Manifest, live map[apiserver.Ref]apiserver.Object, result *Result) {
	for _, m := range manifests {
		if m.Marks.IsHook {
			result.Hooks = append(result.Hooks, m)
			continue
		}
		result.Resources = append(result.Resources, Resource{Ref: m.Ref, Desired: m, Live: live[m.Ref]})
		delete(live, m.Ref)
	}
	for ref, object := range live {
		extra := Resource{Ref: ref, Live: object, Copy: s.Tracker().IsCopy(object)}
		// A namespace whose metadata the Application manages is not an extra, even if it is tracked.
		if metadata := NamespaceMetadata(s.App); metadata != nil && ref == NamespaceRef(s.App.Spec.Destination.Namespace) {
			extra.Desired, extra.Copy = manifestOf(ManagedNamespace(ref.Name, metadata)), false
		}
		result.Resources = append(result.Resources, extra)
	}
	slices.SortStableFunc(result.Resources, func(a, b Resource) int { return cmp.Compare(key(a.Ref), key(b.Ref)) })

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
		r.LiveMarks = annotations.Of(r.Live)
		if owner := s.Tracker().Owner(r.Live); owner != "" && owner != s.App.InstanceName() {
			result.complain(api.SharedResourceWarning, "%s/%s is part of applications %s and %s",
				r.Ref.Kind, r.Ref.Name, s.App.QualifiedName(), strings.ReplaceAll(owner, "_", "/"))
		}
	}
}

// NamespaceMetadata returns what an Application puts on its destination namespace, or nil.
func NamespaceMetadata(app *api.Application) *api.ManagedNamespaceMetadata {
	if app.Spec.SyncPolicy == nil {
		return nil
	}
	return app.Spec.SyncPolicy.ManagedNamespaceMetadata
}
