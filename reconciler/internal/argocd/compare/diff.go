package compare

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/resourceops"
)

// ServerDiffs caches whether server-side dry runs found objects to differ. It models Argo CD's own cache so,
// unlike a [Cache], its answers may be out of date.
type ServerDiffs interface {
	Get(ref apiserver.Ref) (differs, known bool)
	Put(ref apiserver.Ref, differs bool)
}

// diffAll sets Differs on each resource that is both desired and live.
func (s Scope) diffAll(resources []Resource) error {
	newDiffer := sync.OnceValues(func() (*diff.Differ, error) { return diff.New(s.diffOptions()) })
	var err error
	for i := range resources {
		r := &resources[i]
		switch {
		case err != nil:
			r.Differs, r.reused = false, false
		case !r.reused && r.Desired != nil && r.Live != nil:
			var known bool
			if s.ServerDiffs != nil {
				r.Differs, known = s.ServerDiffs.Get(r.Ref)
			} else {
				r.Differs, known = s.cachedDiff(r)
			}
			if !known {
				err = s.computeDiff(newDiffer, r)
			}
		}
	}
	return err
}

func (s Scope) computeDiff(newDiffer func() (*diff.Differ, error), r *Resource) error {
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
		s.ServerDiffs.Put(r.Ref, r.Differs)
	}
	return nil
}

func (s Scope) diffOptions() diff.Options {
	compareOptions := annotations.Parse(s.App).CompareOptions
	options := diff.Options{
		Settings: s.Settings, Ignore: s.App.Spec.IgnoreDifferences,
		ServerSideApply:        s.App.Spec.SyncPolicy.Options().Has("ServerSideApply=true"),
		IncludeMutationWebhook: compareOptions.Has("IncludeMutationWebhook=true"),
		Types: func(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
			resource, _ := s.Client.Resource(kind)
			resource.Kind = kind
			return s.Client.TypeConverter(resource)
		},
	}
	if s.UsesServerSideDiff() {
		options.DryRun = func(target *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return resourceops.Preview(s.Client, target)
		}
	}
	return options
}

// UsesServerSideDiff reports whether the Application's diffs are computed by server-side dry runs.
func (s Scope) UsesServerSideDiff() bool {
	compareOptions := annotations.Parse(s.App).CompareOptions
	return (s.Settings.Compare.ServerSideDiff || compareOptions.Has("ServerSideDiff=true")) && !compareOptions.Has("ServerSideDiff=false")
}

// DesiredAndLive returns a resource's manifest and a copy of its live object. The copy is in the manifest's
// API version if that version is served. Either result may be nil.
func (s Scope) DesiredAndLive(r *Resource) (desired, live *unstructured.Unstructured, err error) {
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
	desired, live, err := s.DesiredAndLive(r)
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
		desired, live, err := s.DesiredAndLive(r)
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
