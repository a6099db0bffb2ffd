package app

import (
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/repocache"
)

// application is a working copy of a stored Application. Its fields may be
// replaced, but what they point to is shared.
type application struct {
	api.Application
	ref    apiserver.Ref
	stored *unstructured.Unstructured
	before *api.Application // as stored
	memo   *memo
}

// memo keeps what would be worked out the same way again for one Application.
type memo struct {
	stored  *unstructured.Unstructured
	decoded *api.Application

	render    *repocache.Render
	placement placementKey
	manifests []*compare.Manifest

	diffs compare.Memory
	calm  *calm
}

// load returns an Application that the controller is to look after, or nil.
func (c *Controller) load(ref apiserver.Ref) *application {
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

func (c *Controller) read(ref apiserver.Ref) *application {
	stored, ok := c.home.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	m := c.memos[ref]
	if m == nil {
		m = &memo{}
		c.memos[ref] = m
	}
	if m.stored != stored {
		decoded, err := api.Decode[api.Application](withoutOwners(stored))
		if err != nil {
			c.host.Notice(ref, "Argo CD cannot read it: "+err.Error())
			return nil
		}
		m.stored, m.decoded = stored, decoded
	}
	return &application{Application: *m.decoded, ref: ref, stored: stored, before: m.decoded, memo: m}
}

// withoutOwners leaves out managedFields, which are slow to decode and which a write keeps unless it gives others.
func withoutOwners(stored *unstructured.Unstructured) *unstructured.Unstructured {
	fields, metadata := maps.Clone(stored.Object), maps.Clone(part(stored.Object, "metadata"))
	delete(metadata, "managedFields")
	fields["metadata"] = metadata
	return &unstructured.Unstructured{Object: fields}
}

// overtaken reports whether someone wrote to the Application while a fetch had
// given up the turn. That write has asked for the work to be done again.
func (c *Controller) overtaken(app *application) bool { return c.home.Get(app.ref) != app.stored }

// save stores whatever has been changed in a working copy, which is then spent, and reports success.
func (c *Controller) save(app *application) bool {
	object, err := app.encode()
	if err != nil {
		c.logf(app, warning, updateFailed, err)
		return false
	}
	return object == nil || c.write(c.home, app, object) != nil
}

const updateFailed = "Error updating application: %v"

// write returns the Application as stored, or nil if it was refused.
func (c *Controller) write(client apiserver.Client, app *application, object *unstructured.Unstructured) *unstructured.Unstructured {
	stored, err := client.Update(object)
	if err != nil {
		c.logf(app, warning, updateFailed, err)
		return nil
	}
	return stored.(*unstructured.Unstructured)
}

// encode returns the object to store, or nil if nothing has changed. The spec is
// left as its author wrote it, except where Argo CD too writes it from its Go
// types, which drops zero values: when it tidies it, and when it starts an operation.
func (a *application) encode() (*unstructured.Unstructured, error) {
	if a.Spec.Project != a.before.Spec.Project || a.Spec.Source != a.before.Spec.Source || a.Spec.SyncPolicy != a.before.Spec.SyncPolicy ||
		a.Operation != nil && a.before.Operation == nil {
		return api.Encode(&a.Application)
	}
	if a.Operation == a.before.Operation && maps.Equal(a.Annotations, a.before.Annotations) &&
		same(a.Finalizers, a.before.Finalizers) && a.statusUnchanged() {
		return nil, nil
	}
	object := withoutOwners(a.stored)
	if a.Operation == nil {
		delete(object.Object, "operation")
	}
	object.SetAnnotations(a.Annotations)
	object.SetFinalizers(a.Finalizers)
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&a.Status)
	object.Object["status"] = status
	return object, err
}

func (a *application) statusUnchanged() bool {
	// Most writes are a poll's, and are told by this one field.
	return a.Status.ReconciledAt.Equal(a.before.Status.ReconciledAt) && same(&a.Status, &a.before.Status)
}

// busy reports whether there is an operation or a deletion to advance.
func (a *application) busy() bool { return a.Operation != nil || a.DeletionTimestamp != nil }
