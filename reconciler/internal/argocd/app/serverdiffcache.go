package app

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/store"
)

// Argo CD caches a server-side diff until the object, the revision or the spec changes, or a refresh is
// requested. Until then it does not notice that admission would give a different answer. This cache is
// therefore simulated behaviour and not a shortcut, and it is kept in the store.

// serverDiff is one cached result. It is stored under the object's key and the Application's name.
type serverDiff struct {
	InputHash [sha256.Size]byte `json:"basis"`
	Differs   bool              `json:"differs"`
}

func objectKey(server string, ref apiserver.Ref) string {
	return server + " " + ref.Group + " " + ref.String()
}

// serverDiffCache gives one comparison access to the cached results.
type serverDiffCache struct {
	records          store.Records[serverDiff]
	server, app      string
	inputHash        [sha256.Size]byte
	bypass, readOnly bool
}

func (d serverDiffCache) Get(ref apiserver.Ref) (differs, known bool) {
	cached, _ := d.records.Get(objectKey(d.server, ref), d.app)
	return cached.Differs, cached.InputHash == d.inputHash && !d.bypass
}

func (d serverDiffCache) Put(ref apiserver.Ref, differs bool) {
	if !d.readOnly {
		d.records.Put(objectKey(d.server, ref), d.app, serverDiff{d.inputHash, differs})
	}
}

// compareWith compares the loaded manifests with the cluster, using the cache of server-side diffs if it
// applies.
func (c *Controller) compareWith(scope compare.Scope, loaded loadResult) *compare.Result {
	scope.ServerDiffs = c.serverDiffsFor(scope, loaded)
	if !c.readOnly { // a controller that is turned off observes nothing, but may be inspected
		scope.Changes = c.recentChanges
	}
	return scope.Compare(loaded.manifests, loaded.err)
}

// serverDiffsFor returns the cache for one comparison, or nil if the comparison makes no use of it.
func (c *Controller) serverDiffsFor(scope compare.Scope, loaded loadResult) compare.ServerDiffs {
	if loaded.render == nil || !scope.UsesServerSideDiff() {
		return nil
	}
	app := scope.App
	_, asked := app.Annotations[api.AnnotationRefresh]
	inputs, _ := json.Marshal([]any{app.UID, loaded.render.Revisions(), app.Spec}) // plain data cannot fail to encode
	return serverDiffCache{
		records: c.serverDiffs, server: scope.Cluster.Server, app: app.QualifiedName(),
		inputHash: sha256.Sum256(inputs), bypass: asked, readOnly: c.readOnly,
	}
}

// cacheFailedDiff caches every resource as unchanged after a refresh whose diff has failed, as Argo CD does. The
// next comparison that uses the cache then has no error: a manual sync goes ahead, and a poll reports Synced.
func (c *Controller) cacheFailedDiff(scope compare.Scope, loaded loadResult, result *compare.Result) {
	if !result.DiffFailed {
		return
	}
	if cache := c.serverDiffsFor(scope, loaded); cache != nil {
		for i := range result.Resources {
			if r := &result.Resources[i]; r.Live != nil {
				cache.Put(r.Ref, false)
			}
		}
	}
}

func (c *Controller) forgetServerDiffs(server string, changed apiserver.Ref) {
	if c.serverDiffs.Len() > 0 {
		c.serverDiffs.Clear(objectKey(server, changed))
	}
}
