package app

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/project"
	"github.com/gitopsim/gitopsim/reconciler/internal/repocache"
)

// calm is the memory of a refresh that found nothing to do.
//
// A refresh follows from the objects in the clusters, the render and the time.
// So while no object has changed, the render is the same, and the time does not
// bear on the Application, the next would find the same, and only move
// reconciledAt. That one still asks for the render, and still writes.
type calm struct {
	changes   uint64 // the controller's count when the refresh began
	admission project.Admission
	render    *repocache.Render
}

// isCalm reports whether nothing has changed since an Application's last refresh found nothing to do.
func (c *Controller) isCalm(app *application) bool {
	return app.memo.calm.render != nil && app.memo.calm.changes == c.changes
}

// admit is [project.Admit], which reads nothing but objects.
func (c *Controller) admit(app *application) project.Admission {
	if c.isCalm(app) {
		return app.memo.calm.admission
	}
	return project.Admit(c.home.Reader, c.Settings(), &app.Application)
}

// timeless reports whether a refresh that has just been made would go the same way at any later time.
func timeless(app *application, scope compare.Scope) bool {
	scripted := func(r api.ResourceStatus) bool { return scope.Checker.Scripted(refOf(r).GroupKind()) }
	return app.Status.Sync.Status != api.SyncUnknown && !app.busy() &&
		(app.Status.Sync.Status == api.Synced || !app.Spec.SyncPolicy.IsAutomated()) && // heals back off
		len(scope.Project.Spec.SyncWindows) == 0 &&
		!slices.ContainsFunc(app.Status.Resources, scripted) && // scripts may read the clock
		!scope.DiffsOnServer() && // so may webhooks
		!app.Status.Summary.IsAppOfApps // the children's polls do not count as changes
}

// touch moves reconciledAt, and leaves all else as it is.
func (c *Controller) touch(app *application) {
	now := c.stamp()
	if now.Equal(app.Status.ReconciledAt) {
		return
	}
	fields, status := maps.Clone(app.stored.Object), maps.Clone(part(app.stored.Object, "status"))
	fields["status"], status["reconciledAt"] = status, now.UTC().Format(time.RFC3339)
	stored := c.write(app, &unstructured.Unstructured{Object: fields})
	if stored == nil || !c.isCalm(app) {
		return
	}
	// Admission changed nothing, unless it was the time.
	if text(stored, "status", "reconciledAt") == status["reconciledAt"] {
		app.Status.ReconciledAt, app.ResourceVersion, app.Generation = &now, stored.GetResourceVersion(), stored.GetGeneration()
		app.memo.stored, app.memo.decoded = stored, &app.Application
	}
}

// onlyPolled reports whether a change is the controller's own, of nothing but an Application's reconciledAt.
func onlyPolled(change apiserver.Change) bool {
	before, _ := change.Old.(*unstructured.Unstructured)
	after, _ := change.New.(*unstructured.Unstructured)
	if change.Actor != statusManager || change.Ref.GroupKind() != api.ApplicationKind || before == nil || after == nil {
		return false
	}
	a, b := before.Object, after.Object
	return part(a, "status")["reconciledAt"] != nil &&
		equalApartFrom(a, b, "metadata", "status") &&
		equalApartFrom(part(a, "status"), part(b, "status"), "reconciledAt") &&
		equalApartFrom(part(a, "metadata"), part(b, "metadata"), "resourceVersion", "generation", "managedFields")
}

func part(fields map[string]any, name string) map[string]any {
	content, _ := fields[name].(map[string]any)
	return content
}

func equalApartFrom(a, b map[string]any, ignored ...string) bool {
	for key, value := range a {
		if other, kept := b[key]; !kept || !slices.Contains(ignored, key) && !equalValues(value, other) {
			return false
		}
	}
	return len(a) == len(b)
}

// equalValues is reflect.DeepEqual, and quicker for what two versions of an object share.
func equalValues(a, b any) bool {
	switch first := a.(type) {
	case string:
		return a == b
	case map[string]any:
		if second, ok := b.(map[string]any); ok && reflect.ValueOf(first).UnsafePointer() == reflect.ValueOf(second).UnsafePointer() {
			return true
		}
	}
	return reflect.DeepEqual(a, b)
}
