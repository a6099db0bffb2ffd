package app

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
)

// A calm poll's only effect is to move reconciledAt, over the value of the poll
// before. While nothing but such polls run and nobody watches, their writes are
// only counted. Before anything else happens, one write stands for them all.

// putOff counts the write of a calm poll.
func (c *Controller) putOff(ref apiserver.Ref) {
	backlog, _ := c.backlogs.Get(ref.Namespace, ref.Name)
	c.backlogs.Put(ref.Namespace, ref.Name, apiserver.Backlog{Updates: backlog.Updates + 1, Last: c.host.Now()})
}

// CatchUp makes the writes that have been put off.
func (c *Controller) CatchUp() {
	// A webhook gives up the turn, and whoever takes it catches up too, so each is looked for afresh.
	for c.backlogs.Len() > 0 {
		for key, backlog := range c.backlogs.All("") {
			c.backlogs.Delete(key.Namespace, key.Name)
			c.touch(apiserver.RefIn(api.ApplicationKind, key.Namespace, key.Name), backlog)
			break
		}
	}
}

// touch moves reconciledAt, and leaves all else as it is.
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
		app.memo.calm = nil // it was refused, or admission changed it
		return
	}
	app.Status.ReconciledAt, app.ResourceVersion, app.Generation = &at, stored.GetResourceVersion(), stored.GetGeneration()
	app.memo.stored, app.memo.decoded = stored, &app.Application
}
