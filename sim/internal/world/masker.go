package world

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/sim/internal/secrets"
	"github.com/gitopsim/gitopsim/store"
)

// namedKinds are the kinds whose names often appear in Secrets too, as the name of a database or its host does.
var namedKinds = []schema.GroupKind{{Kind: "Namespace"}, {Kind: "Service"}, {Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}}

// Masker returns what hides the values that the world's Secrets have in a snapshot, or had before it. It does not
// need the world lock.
func (w *World) Masker(view *store.View) *secrets.Masker {
	var found secrets.Collector
	for _, entry := range secrets.Remembered(view).All("") {
		found.AddEntry(entry)
	}
	for _, c := range w.Clusters() {
		reader := c.API.At(view)
		for _, secret := range reader.List(schema.GroupKind{Kind: "Secret"}, "") {
			found.AddName(secret.GetName())
			for _, entry := range secrets.EntriesOf(secret) {
				found.AddEntry(entry)
			}
		}
		for _, kind := range namedKinds {
			for _, object := range reader.List(kind, "") {
				found.AddName(object.GetName())
			}
		}
	}
	for _, e := range w.engines {
		for _, kind := range e.AppKinds() {
			for _, app := range w.Home.API.At(view).List(kind, "") {
				found.AddLiveApp(app)
			}
		}
	}
	return found.Masker()
}
