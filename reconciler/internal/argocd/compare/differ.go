package compare

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/resourceops"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// DiffCache is a shortcut that skips an object's diff if neither its manifest nor its live state has changed
// since the Application's last comparison. The zero value is ready for use.
type Memory struct {
	rules    diffRules
	verdicts map[apiserver.Ref]verdict
}

// diffInputs holds everything besides the two objects that a client-side diff depends on.
type diffRules struct {
	settings        *settings.Settings
	kinds           *Kinds
	ignore          []api.ResourceIgnoreDifferences
	serverSideApply bool
}

type verdict struct {
	desired *Manifest
	live    apiserver.Object
	differs bool
}

// entriesFor returns the cached diffs, or nil if they were computed from other inputs.
func (m *Memory) recall(rules diffRules) map[apiserver.Ref]verdict {
	old := m.rules
	m.rules = rules
	if old.settings != rules.settings || old.kinds != rules.kinds || old.serverSideApply != rules.serverSideApply || !reflect.DeepEqual(old.ignore, rules.ignore) {
		m.verdicts = nil
	}
	return m.verdicts
}

// ServerDiffs caches whether server-side dry runs found objects to differ. It models Argo CD's own cache so,
// unlike a [DiffCache], its answers may be out of date.
type ServerDiffs interface {
	Recall(ref apiserver.Ref) (differs, known bool)
	Keep(ref apiserver.Ref, differs bool)
}

// diffAll sets Differs on each resource that is both desired and live.
func (s Scope) diffAll(resources []Resource) error {
	options := s.diffOptions()
	earlier := s.Memory.recall(diffRules{s.Settings, s.Kinds, options.Ignore, options.ServerSideApply})
	verdicts := make(map[apiserver.Ref]verdict, len(resources))
	newDiffer := sync.OnceValues(func() (*diff.Differ, error) { return diff.New(options) })
	for i := range resources {
		r := &resources[i]
		if r.Desired == nil || r.Live == nil {
			continue
		}
		var known bool
		if last, ok := earlier[r.Ref]; ok && options.DryRun == nil {
			r.Differs, known = last.differs, last.desired == r.Desired && s.sameForDiff(last.live, r.Live)
		} else if s.ServerDiffs != nil {
			r.Differs, known = s.ServerDiffs.Recall(r.Ref)
		}
		if !known {
			if err := s.diffAnew(newDiffer, r); err != nil {
				return err
			}
		}
		if options.DryRun == nil { // a server-side diff also depends on admission, so it is not cached here
			verdicts[r.Ref] = verdict{r.Desired, r.Live, r.Differs}
		}
	}
	s.Memory.verdicts = verdicts
	return nil
}

func (s Scope) diffAnew(newDiffer func() (*diff.Differ, error), r *Resource) error {
	r.Differs = false
	differ, err := newDiffer()
	if err != nil {
		return err
	}
	result, err := s.diff(differ, r)
	if err != nil {
		return err
	}
	if r.Differs = result.Modified; s.ServerDiffs != nil {
		s.ServerDiffs.Keep(r.Ref, r.Differs)
	}
	return nil
}

// sameForDiff reports whether two versions of an object are known to differ at most in their status, and the
// diff ignores that status.
func (s Scope) sameForDiff(a, b apiserver.Object) bool {
	if a == b {
		return true
	}
	// Binding a pod to a node changes its spec without incrementing its generation.
	counted := a.GetGeneration() > 0 && a.GetObjectKind().GroupVersionKind().Kind != "Pod"
	return s.Settings.Compare.IgnoreStatus == settings.StatusOfAll && counted &&
		a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() && sameMetadata(a, b) && reflect.DeepEqual(owners(a), owners(b))
}

func sameMetadata(a, b apiserver.Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && reflect.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences())
}

// managedFieldsWithoutStatus returns an object's managedFields, except the entries for the status
// subresource.
func owners(object apiserver.Object) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
}

func (s Scope) diffOptions() diff.Options {
	own := annotations.Of(s.App).CompareOptions
	options := diff.Options{
		Settings: s.Settings, Ignore: s.App.Spec.IgnoreDifferences,
		ServerSideApply:        s.App.Spec.SyncPolicy.Options().Has("ServerSideApply=true"),
		IncludeMutationWebhook: own.Has("IncludeMutationWebhook=true"),
		Types: func(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
			resource, _ := s.Client.Resource(kind)
			resource.Kind = kind
			return s.Client.Types(resource)
		},
	}
	if s.DiffsOnServer() {
		options.DryRun = func(target *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return resourceops.Preview(s.Client, target)
		}
	}
	return options
}

// UsesServerSideDiff reports whether the Application's diffs are computed by server-side dry runs.
func (s Scope) DiffsOnServer() bool {
	own := annotations.Of(s.App).CompareOptions
	return (s.Settings.Compare.ServerSideDiff || own.Has("ServerSideDiff=true")) && !own.Has("ServerSideDiff=false")
}

// DesiredAndLive returns a resource's manifest and a copy of its live object. The copy is in the manifest's
// API version if that version is served. Either result may be nil.
func (s Scope) Sides(r *Resource) (desired, live *unstructured.Unstructured, err error) {
	version := ""
	if r.Desired != nil {
		desired = r.Desired.Object
		if _, served := s.Client.Resource(desired.GroupVersionKind()); served {
			version = desired.GetAPIVersion()
		}
	}
	if r.Live != nil {
		live, err = s.Client.Unstructured(r.Live, version)
	}
	return desired, live, err
}

func (s Scope) diff(differ *diff.Differ, r *Resource) (diff.Result, error) {
	desired, live, err := s.Sides(r)
	if err != nil {
		return diff.Result{}, err
	}
	return differ.Compare(desired, live)
}

// Diff returns the full diff of one resource, without using any cache.
func (s Scope) Diff(r *Resource) (diff.Result, error) {
	differ, err := diff.New(s.diffOptions())
	if err != nil {
		return diff.Result{}, err
	}
	return s.diff(differ, r)
}

// RespectIgnored copies the live values of ignored fields into each desired object of a result, for
// RespectIgnoreDifferences=true.
func (s Scope) RespectIgnored(result *Result) error {
	differ, err := diff.New(s.diffOptions())
	if err != nil {
		return err
	}
	for i := range result.Resources {
		r := &result.Resources[i]
		if r.Desired == nil || r.Live == nil {
			continue
		}
		desired, live, err := s.Sides(r)
		if err != nil {
			return err
		}
		r.Desired = new(*r.Desired)
		if r.Desired.Object, err = differ.RespectIgnored(desired, live); err != nil {
			return err
		}
	}
	return nil
}

// IgnorableUpdate reports whether a change is an update that touches only fields which ignoreResourceUpdates
// covers.
func IgnorableUpdate(s *settings.Settings, change apiserver.Change) bool {
	if change.Old == nil || change.New == nil || !s.Compare.IgnoreUpdates {
		return false
	}
	statusIgnored := s.Compare.IgnoreDifferencesOnUpdates && s.Compare.IgnoreStatus == settings.StatusOfAll
	if change.Subresource == "status" && statusIgnored && sameMetadata(change.Old, change.New) {
		return true
	}
	before, err := runtime.DefaultUnstructuredConverter.ToUnstructured(change.Old)
	if err != nil {
		return false
	}
	after, err := runtime.DefaultUnstructuredConverter.ToUnstructured(change.New)
	return err == nil && !diff.UpdateMatters(s, &unstructured.Unstructured{Object: before}, &unstructured.Unstructured{Object: after})
}
