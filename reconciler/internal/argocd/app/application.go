package app

import (
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/repocache"
)

// application is a working copy of a stored Application. The copy is shallow: assign to its fields, but never
// modify the maps, slices and structs that they point to.
type application struct {
	api.Application
	ref      apiserver.Ref
	stored   *unstructured.Unstructured
	original *api.Application // the stored object, decoded
	cache    *appCache
	readAt   uint64 // the count of the changeLog when the copy was made
	// comparison is set once a refresh or a sync has paired the manifests with the live objects.
	comparison *compare.Result
}

// appCache holds the results that shortcuts reuse for one Application. Dropping it changes no answer.
type appCache struct {
	stored  *unstructured.Unstructured
	decoded *api.Application
	// savedStatus is the status that was last saved, and savedFields is its encoding as it was stored.
	savedStatus *api.ApplicationStatus
	savedFields map[string]any

	render      *repocache.Render
	preparedFor prepareKey
	manifests   []*compare.Manifest

	comparisons    compare.Cache
	lastSummary    lastSummary
	lastComparison *lastComparison
}

// loadManaged returns a working copy of an Application. It returns nil if the Application does not exist, is
// in a namespace that Argo CD does not watch, or has the skip-reconcile annotation.
func (c *Controller) loadManaged(ref apiserver.Ref) *application {
	app := c.read(ref)
	if app == nil {
		return nil
	}
	if ref.Namespace != api.Namespace && !c.Settings().ApplicationNamespaces.Match(ref.Namespace) {
		c.host.Notice(ref, "Argo CD ignores it: move it to the namespace argocd, or list its namespace under application.namespaces in argocd-cmd-params-cm")
		return nil
	}
	if skipped, _ := strconv.ParseBool(app.Annotations[api.AnnotationSkipReconcile]); skipped {
		return nil
	}
	return app
}

// read returns a working copy of an Application, or nil if it does not exist or cannot be decoded. As a
// shortcut, each stored version is decoded only once, and only where it differs from the last.
func (c *Controller) read(ref apiserver.Ref) *application {
	stored, ok := c.home.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	cache := c.caches[ref]
	if cache == nil {
		cache = &appCache{}
		c.caches[ref] = cache
	}
	if cache.stored != stored || !shortcuts.Enabled() {
		if err := cache.decode(stored); err != nil {
			c.host.Notice(ref, "Argo CD cannot read it: "+err.Error())
			return nil
		}
	}
	return &application{Application: *cache.decoded, ref: ref, stored: stored, original: cache.decoded, cache: cache, readAt: c.changes.count}
}

func (cache *appCache) decode(stored *unstructured.Unstructured) error {
	decoded := new(api.Application)
	var previous map[string]any
	if cache.stored != nil {
		*decoded, previous = *cache.decoded, cache.stored.Object
	}
	if jsonvalue.DecodeObject(stored.Object, previous, decoded) != nil {
		_, err := api.Decode[api.Application](withoutManagedFields(stored)) // its error names the Application
		return err
	}
	cache.stored, cache.decoded = stored, decoded
	return nil
}

// withoutManagedFields returns a shallow copy without managedFields. They are slow to decode, and an update
// that omits them keeps the stored ones.
func withoutManagedFields(stored *unstructured.Unstructured) *unstructured.Unstructured {
	fields, metadata := maps.Clone(stored.Object), maps.Clone(nestedMap(stored.Object, "metadata"))
	delete(metadata, "managedFields")
	fields["metadata"] = metadata
	return &unstructured.Unstructured{Object: fields}
}

// isStale reports whether the Application was written to after the working copy was made, which can happen
// while a fetch has released the world lock. That write has already scheduled the work again.
func (c *Controller) isStale(app *application) bool { return c.home.Get(app.ref) != app.stored }

// save stores the changes in a working copy and reports whether it succeeded. Do not save the same copy
// twice.
func (c *Controller) save(app *application) bool {
	object, err := app.encode()
	if err != nil {
		c.logf(app, warning, updateFailed, err)
		return false
	}
	if object == nil {
		return true
	}
	stored, err := c.home.Update(object)
	if err != nil {
		c.logf(app, warning, updateFailed, err)
	} else if status := nestedMap(stored.(*unstructured.Unstructured).Object, "status"); jsonvalue.Equal(status, object.Object["status"]) {
		app.cache.savedStatus, app.cache.savedFields = new(app.Status), status
	}
	if isTooLarge(err) {
		c.giveUpOnSize(app)
	}
	return err == nil
}

const updateFailed = "Error updating application: %v"

// encode returns the object to store, or nil if nothing has changed.
//
// The spec stays as its author wrote it, apart from the blocks that normalizing removes. It is encoded from the
// Go types, which drops every zero value, only when Argo CD does the same: when it starts an operation.
func (a *application) encode() (*unstructured.Unstructured, error) {
	if a.Operation != nil && a.original.Operation == nil {
		fields, err := jsonvalue.Encode(&a.Application, a.stored.Object)
		return &unstructured.Unstructured{Object: fields}, err
	}
	normalized := a.Spec.Project != a.original.Spec.Project || a.Spec.Source != a.original.Spec.Source || a.Spec.SyncPolicy != a.original.Spec.SyncPolicy
	if !normalized && a.Operation == a.original.Operation && maps.Equal(a.Annotations, a.original.Annotations) &&
		semanticEqual(a.Finalizers, a.original.Finalizers) && a.statusUnchanged() {
		return nil, nil
	}
	object := withoutManagedFields(a.stored)
	if normalized {
		object.Object["spec"] = a.normalizedStoredSpec()
	}
	if a.Operation == nil {
		delete(object.Object, "operation")
	}
	object.SetAnnotations(a.Annotations)
	object.SetFinalizers(a.Finalizers)
	earlier, previous := a.cache.savedStatus, nestedMap(a.stored.Object, "status")
	if !jsonvalue.Identical(previous, a.cache.savedFields) {
		earlier = nil
	}
	status, err := jsonvalue.EncodeAfter(&a.Status, earlier, previous)
	object.Object["status"] = status
	return object, err
}

// normalizedStoredSpec returns a copy of the stored spec with the changes that [api.ApplicationSpec.Normalized]
// has made to the working copy.
func (a *application) normalizedStoredSpec() map[string]any {
	spec := runtime.DeepCopyJSON(nestedMap(a.stored.Object, "spec"))
	spec["project"] = a.Spec.Project
	if a.Spec.SyncPolicy == nil {
		delete(spec, "syncPolicy")
	}
	if source := a.Spec.Source; source != nil {
		for block, removed := range map[string]bool{"helm": source.Helm == nil, "kustomize": source.Kustomize == nil, "directory": source.Directory == nil} {
			if removed {
				unstructured.RemoveNestedField(spec, "source", block)
			}
		}
	}
	return spec
}

func (a *application) statusUnchanged() bool {
	is, was := a.Status, a.original.Status
	// The list of resources may be long, and comparing it by reflection is slow.
	is.Resources, was.Resources = nil, nil
	return is.ReconciledAt.Equal(was.ReconciledAt) &&
		slices.EqualFunc(a.Status.Resources, a.original.Status.Resources, func(a, b api.ResourceStatus) bool { return a == b || semanticEqual(a, b) }) &&
		semanticEqual(&is, &was)
}

// operatingOrDeleting reports whether the Application has an operation or is being deleted.
func (a *application) operatingOrDeleting() bool {
	return a.Operation != nil || a.DeletionTimestamp != nil
}
