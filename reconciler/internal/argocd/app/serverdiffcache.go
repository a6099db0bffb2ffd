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
	Basis   [sha256.Size]byte `json:"basis"`
	Differs bool              `json:"differs"`
}

func objectKey(server string, ref apiserver.Ref) string {
	return server + " " + ref.Group + " " + ref.String()
}

// serverDiffCache gives one comparison access to the cached results.
type serverDiffs struct {
	records         store.Records[serverDiff]
	server, app     string
	basis           [sha256.Size]byte
	afresh, looking bool
}

func (d serverDiffs) Recall(ref apiserver.Ref) (differs, known bool) {
	kept, _ := d.records.Get(objectKey(d.server, ref), d.app)
	return kept.Differs, kept.Basis == d.basis && !d.afresh
}

func (d serverDiffs) Keep(ref apiserver.Ref, differs bool) {
	if !d.looking {
		d.records.Put(objectKey(d.server, ref), d.app, serverDiff{d.basis, differs})
	}
}

// compareWith compares the loaded manifests with the cluster, using the cache of server-side diffs if it
// applies.
func (c *Controller) compareWith(scope compare.Scope, got desired) *compare.Result {
	if app := scope.App; got.render != nil && scope.DiffsOnServer() {
		_, asked := app.Annotations[api.AnnotationRefresh]
		basis, _ := json.Marshal([]any{app.UID, got.render.Revisions(), app.Spec}) // plain data cannot fail to encode
		scope.ServerDiffs = serverDiffs{
			records: c.serverDiffs, server: scope.Cluster.Server, app: app.QualifiedName(),
			basis: sha256.Sum256(basis), afresh: asked, looking: c.onlooking,
		}
	}
	return scope.Compare(got.manifests, got.err)
}

func (c *Controller) forgetServerDiffs(server string, changed apiserver.Ref) {
	if c.serverDiffs.Len() > 0 {
		c.serverDiffs.Clear(objectKey(server, changed))
	}
}
