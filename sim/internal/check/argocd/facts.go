package argocd

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
)

// realInstallation returns what the facts say of the environment's Argo CD, or nil.
func (e *Engine) realInstallation() *facts.ArgoCD {
	return e.revision.Facts.ArgoCDIn(e.installation.namespace)
}

// objectsFromFacts returns the settings, projects and clusters of the real Argo CD, as the simulated one needs them.
// Whatever git has of them is applied over these.
func (e *Engine) objectsFromFacts() (objects []*unstructured.Unstructured) {
	if installed := e.realInstallation(); installed != nil {
		for _, object := range installed.Objects() {
			objects = append(objects, e.relocate(state.Object{Ref: apiserver.RefTo(object), Unstructured: object}))
		}
	}
	return objects
}
