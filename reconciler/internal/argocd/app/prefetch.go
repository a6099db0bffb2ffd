package app

import (
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/project"
)

// This file is a shortcut. The controller renders one Application at a time, so when many are created or refreshed at once, their
// sources are fetched and rendered in the background. That only fills the source service's shared cache.

// queuePrefetch remembers an Application that is new or whose spec has changed. before is nil for a new one.
func (c *Controller) queuePrefetch(before, after *unstructured.Unstructured) {
	if c.sources.CanPrefetch() && (before == nil || !jsonvalue.Equal(before.Object["spec"], after.Object["spec"])) {
		c.queuePrefetchOf(apiserver.RefTo(after))
	}
}

func (c *Controller) queuePrefetchOf(app apiserver.Ref) {
	if c.sources.CanPrefetch() && shortcuts.Enabled() {
		c.prefetchQueue = append(c.prefetchQueue, app)
	}
}

// startPrefetches is called when a refresh begins, by which time the other Applications that were written at the same
// instant are queued too. It leaves out those that the controller would not fetch.
func (c *Controller) startPrefetches() {
	for _, ref := range c.prefetchQueue {
		if ref.Namespace != api.Namespace && !c.Settings().ApplicationNamespaces.Match(ref.Namespace) {
			continue
		}
		working := c.read(ref)
		if working == nil {
			continue
		}
		app := &working.Application
		skipped, _ := strconv.ParseBool(app.Annotations[api.AnnotationSkipReconcile])
		validation := project.Validate(c.home.Reader, c.Settings(), app)
		if !skipped && len(validation.Conditions) == 0 && validation.Cluster.ConnectionError() == nil && c.checkNestingDepth(ref) == nil {
			app.Spec = app.Spec.Normalized()
			c.sources.Prefetch(c.previewRequest(app))
		}
	}
	c.prefetchQueue = nil
}
