package argocd

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
)

// setInstallations says of each root which namespace its Argo CD is in. If the repository's main Argo CD is
// not in argocd, the roots that were found for that namespace are for a second installation.
func setInstallations(found *discover.Found, rootsAreNamed bool) {
	main := mainNamespace(found)
	for _, root := range slices.Concat(found.Roots, found.Settings) {
		root.Installation = main
		inArgoCD := func(app apiserver.Ref) bool { return app.Namespace == api.Namespace }
		if !rootsAreNamed && len(root.Apps) > 0 && !slices.ContainsFunc(root.Apps, func(app apiserver.Ref) bool { return !inArgoCD(app) }) {
			root.Installation = api.Namespace
		}
		for i, o := range root.Objects {
			if o.Ref.Namespace == api.Namespace && isSetting(o.Unstructured) {
				root.Objects[i].Ref.Namespace = root.Installation // Argo CD reads its settings nowhere else
			}
		}
	}
}

// mainNamespace returns the namespace that has the most topmost apps. The namespace argocd wins a tie, wins
// against any namespace that a project lists under sourceNamespaces, and wins outright if argocd-cm names it.
func mainNamespace(found *discover.Found) string {
	count := map[string]int{}
	for _, root := range found.Topmost() {
		for _, app := range root.Apps {
			count[app.Namespace]++
		}
	}
	var allowed []string
	for _, root := range slices.Concat(found.Roots, found.Settings) {
		for _, o := range root.Objects {
			if count[api.Namespace] > 0 && o.Ref.Name == api.ConfigMapName && o.GetNamespace() == api.Namespace {
				return api.Namespace
			}
			namespaces, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "sourceNamespaces")
			allowed = append(allowed, namespaces...)
		}
	}
	best := api.Namespace
	for _, namespace := range slices.Sorted(maps.Keys(count)) {
		if count[namespace] > count[best] && (count[api.Namespace] == 0 || !matchesAny(allowed, namespace)) {
			best = namespace
		}
	}
	return best
}
