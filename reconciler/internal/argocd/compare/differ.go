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
	"github.com/gitopsim/gitopsim/apiserver/kubectl"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// Memory spares an Application's comparisons the diffs in which neither side
// has changed. The zero value is ready for use.
type Memory struct {
	rules    diffRules
	verdicts map[apiserver.Ref]verdict
}

// diffRules is all, besides the two objects, that a local diff depends on.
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

// recall returns the verdicts that still hold under the given rules.
func (m *Memory) recall(rules diffRules) map[apiserver.Ref]verdict {
	old := m.rules
	m.rules = rules
	if old.settings != rules.settings || old.kinds != rules.kinds || old.serverSideApply != rules.serverSideApply || !reflect.DeepEqual(old.ignore, rules.ignore) {
		m.verdicts = nil
	}
	return m.verdicts
}

// ServerDiffs keeps whether dry runs found objects to differ. Unlike a [Memory], it may be out of date.
type ServerDiffs interface {
	Recall(ref apiserver.Ref) (differs, known bool)
	Keep(ref apiserver.Ref, differs bool)
}

// diffAll finds which of the resources that are both desired and live differ.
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
		if options.DryRun == nil { // the server's answer also depends on admission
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

// sameForDiff reports whether two versions of an object differ at most in a status that is ignored.
func (s Scope) sameForDiff(a, b apiserver.Object) bool {
	if a == b {
		return true
	}
	// A pod is bound to its node without a new generation.
	counted := a.GetGeneration() > 0 && a.GetObjectKind().GroupVersionKind().Kind != "Pod"
	return s.Settings.Compare.IgnoreStatus == settings.StatusOfAll && counted &&
		a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() && sameMetadata(a, b) && reflect.DeepEqual(owners(a), owners(b))
}

func sameMetadata(a, b apiserver.Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && reflect.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences())
}

// owners says who owns which fields, apart from those of the status.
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
			return kubectl.Preview(s.Client, target)
		}
	}
	return options
}

// DiffsOnServer reports whether diffs are made by dry runs.
func (s Scope) DiffsOnServer() bool {
	own := annotations.Of(s.App).CompareOptions
	return (s.Settings.Compare.ServerSideDiff || own.Has("ServerSideDiff=true")) && !own.Has("ServerSideDiff=false")
}

// Sides returns a resource's manifest and a private copy of its live object, in
// the manifest's version if that is served. Either may be nil.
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

// Diff returns the whole of one resource's comparison.
func (s Scope) Diff(r *Resource) (diff.Result, error) {
	differ, err := diff.New(s.diffOptions())
	if err != nil {
		return diff.Result{}, err
	}
	return s.diff(differ, r)
}

// RespectIgnored gives each desired object the live values of its ignored fields.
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

// IgnorableUpdate reports whether a change is an update of nothing but fields whose updates the settings ignore.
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
