package app

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tracking"
)

// The terms under which objects are indexed in the store.
const (
	projectTerm     = "argocd-project/"     // Applications, by project
	destinationTerm = "argocd-destination/" // Applications, by destination namespace
	orphansTerm     = "argocd-orphans"      // AppProjects that monitor orphaned resources
)

// Index returns the index terms under which the controller looks an object up.
func Index(object apiserver.Object) []string {
	terms := tracking.Index(object)
	custom, ok := object.(*unstructured.Unstructured)
	if !ok {
		return terms
	}
	switch custom.GroupVersionKind().GroupKind() {
	case api.ApplicationKind:
		terms = append(terms, projectTerm+projectOf(custom), destinationTerm+nestedString(custom, "spec", "destination", "namespace"))
	case api.AppProjectKind:
		if hasField(custom, "spec", "orphanedResources") {
			terms = append(terms, orphansTerm)
		}
	}
	return terms
}

func projectOf(app *unstructured.Unstructured) string {
	return cmp.Or(nestedString(app, "spec", "project"), api.DefaultProject)
}
