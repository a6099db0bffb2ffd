package app

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// This file is a shortcut: deferred writes of status.reconciledAt.
//
// An idle poll (see poll_fastpath.go) only overwrites the reconciledAt of the poll before it. While nothing
// else runs and nothing watches the Application, those writes are counted instead of made. Before anything
// else happens, a single write replaces them all.
//
// Only the fast path of a poll defers writes, so turning shortcuts off turns this off too.

// deferWrite counts the write of an idle poll without making it.
func (c *Controller) putOff(ref apiserver.Ref) {
	backlog, _ := c.backlogs.Get(ref.Namespace, ref.Name)
	c.backlogs.Put(ref.Namespace, ref.Name, apiserver.Backlog{Updates: backlog.Updates + 1, Last: c.host.Now()})
}

// FlushDeferredWrites makes the writes of reconciledAt that idle polls have deferred.
func (c *Controller) CatchUp() {
	// A write may call a webhook, which releases the world lock, and the next holder of the lock flushes too. So
	// start a new iteration after every write.
	for c.backlogs.Len() > 0 {
		for key, backlog := range c.backlogs.All("") {
			c.backlogs.Delete(key.Namespace, key.Name)
			c.touch(apiserver.RefIn(api.ApplicationKind, key.Namespace, key.Name), backlog)
			break
		}
	}
}

// writeReconciledAt sets status.reconciledAt to the time of the last deferred write, and changes nothing
// else.
func (c *Controller) touch(ref apiserver.Ref, backlog apiserver.Backlog) {
	app := c.read(ref)
	if app == nil {
		return
	}
	at := stampOf(backlog.Last)
	fields, status := maps.Clone(app.stored.Object), maps.Clone(part(app.stored.Object, "status"))
	fields["status"], status["reconciledAt"] = status, at.UTC().Format(time.RFC3339)
	client, changes := c.home, c.changes
	client.Backlog = backlog
	stored := c.write(client, app, &unstructured.Unstructured{Object: fields})
	if stored == nil || c.changes != changes || text(stored, "status", "reconciledAt") != status["reconciledAt"] {
		app.memo.calm = nil // the write was rejected, or admission changed it
		return
	}
	app.Status.ReconciledAt, app.ResourceVersion, app.Generation = &at, stored.GetResourceVersion(), stored.GetGeneration()
	app.memo.stored, app.memo.decoded = stored, &app.Application
}
