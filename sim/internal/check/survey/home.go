package survey

import (
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// home is the namespace that has the most root apps. One that a project invites does not
// count against argocd, which also wins a tie, and wins outright if argocd-cm names it.
func home(apps []*App, roots []*Root) string {
	tally := map[string]int{}
	for _, app := range apps {
		tally[app.Ref.Namespace]++
	}
	var invited []string
	for _, root := range roots {
		for _, o := range root.objects {
			if tally[api.Namespace] > 0 && o.Ref.Name == api.ConfigMapName && o.GetNamespace() == api.Namespace {
				return api.Namespace
			}
			namespaces, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "sourceNamespaces")
			invited = append(invited, namespaces...)
		}
	}
	best := api.Namespace
	for _, namespace := range slices.Sorted(maps.Keys(tally)) {
		guest := tally[api.Namespace] > 0 && slices.ContainsFunc(invited, func(pattern string) bool {
			matches, _ := path.Match(pattern, namespace)
			return matches
		})
		if !guest && tally[namespace] > tally[best] {
			best = namespace
		}
	}
	return best
}

// ofHome sets aside the root apps that are for an Argo CD in argocd, if the repository's main one is elsewhere.
func (s *Survey) ofHome(apps []*App) (kept []*App) {
	for _, app := range apps {
		if s.Home != api.Namespace && app.GetNamespace() == api.Namespace {
			s.Shadowed = append(s.Shadowed, app)
		} else {
			kept = append(kept, app)
		}
	}
	return kept
}
