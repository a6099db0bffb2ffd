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

// deferWrite counts the write of an idle poll, and makes it at once only if something could see it. Only the first write
// of a series asks the host about that, because deferred writes are flushed before any watch, webhook or fault is added.
func (c *Controller) deferWrite(ref apiserver.Ref, seenByParent bool) {
	deferred, _ := c.deferredWrites.Get(ref.Namespace, ref.Name)
	c.deferredWrites.Put(ref.Namespace, ref.Name, apiserver.DeferredUpdates{Updates: deferred.Updates + 1, Last: c.host.Now()})
	if seenByParent || deferred.Updates == 0 && c.host.WritesObserved(ref) {
		c.FlushDeferredWrites()
	}
}

// FlushDeferredWrites makes the writes of reconciledAt that idle polls have deferred.
func (c *Controller) FlushDeferredWrites() {
	// A write may call a webhook, which releases the world lock, and the next holder of the lock flushes too. So
	// start a new iteration after every write.
	for c.deferredWrites.Len() > 0 {
		for key, deferred := range c.deferredWrites.All("") {
			c.deferredWrites.Delete(key.Namespace, key.Name)
			c.writeReconciledAt(apiserver.RefIn(api.ApplicationKind, key.Namespace, key.Name), deferred)
			break
		}
	}
}

// writeReconciledAt sets status.reconciledAt to the time of the last deferred write, and changes nothing
// else.
func (c *Controller) writeReconciledAt(ref apiserver.Ref, deferred apiserver.DeferredUpdates) {
	stored, ok := c.home.Get(ref).(*unstructured.Unstructured)
	if !ok {
		return
	}
	fields, status := maps.Clone(stored.Object), maps.Clone(nestedMap(stored.Object, "status"))
	fields["status"], status["reconciledAt"] = status, deferred.Last.UTC().Format(time.RFC3339)
	client := c.home
	client.DeferredUpdates = deferred
	updated, err := client.Update(&unstructured.Unstructured{Object: fields})
	if err != nil {
		c.logf(stored, warning, updateFailed, err)
	}
	written, _ := updated.(*unstructured.Unstructured)
	if cache := c.caches[ref]; cache != nil && (err != nil || nestedString(written, "status", "reconciledAt") != status["reconciledAt"]) {
		cache.lastComparison = nil // the write was rejected, or admission changed it
	}
}
