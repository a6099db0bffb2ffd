package app

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// calm is the memory of a refresh that found nothing to do.
//
// A refresh follows from the objects in the clusters, the render and the time.
// So while no object has changed, the render is the same, and the time does not
// bear on the Application, the next would find the same, and only move reconciledAt.
type calm struct {
	changes    uint64 // the controller's count when the refresh began
	reconciled time.Time
	project    string
	sources    []api.ApplicationSource
	revisions  []string
	rendered   time.Time
	// child is set if another Application manages this one, and so looks at each of its writes.
	child bool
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

// pollCalmly is the poll of an Application that is calm. It reports false if a whole refresh is needed after all.
func (c *Controller) pollCalmly(ref apiserver.Ref) bool {
	m, timers := c.memos[ref], c.Settings().Timers
	if m == nil || m.calm == nil || m.calm.changes != c.changes ||
		timers.Poll < time.Second || timers.HardRefresh > 0 || c.recall(ref).Requested != levelNone {
		return false
	}
	last, now := m.calm, c.host.Now()
	if now.Sub(last.reconciled) <= timers.Poll {
		return true
	}
	if now.Sub(last.rendered) >= timers.ManifestCache {
		return false
	}
	for i, src := range last.sources {
		revision, err := c.repos.Resolve(src, c.Credentials().In(last.project), timers.RefCache)
		if err != nil || revision != last.revisions[i] || last.changes != c.changes { // a fetch gives up the turn
			return false
		}
	}
	last.reconciled = c.stamp().Time
	c.putOff(ref)
	if last.child || c.host.Watched() {
		c.CatchUp()
	}
	return true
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
