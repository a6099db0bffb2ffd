package generate

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/appset/expand"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
)

func (r *Run) clusters(g *api.ClusterGenerator) ([]params, error) {
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return nil, fmt.Errorf("error getting cluster secrets: error converting label selector: %w", err)
	}
	all := r.registeredClusters(selector)
	for _, p := range all {
		if err := r.addValues(p, g.Values); err != nil {
			return nil, fmt.Errorf("error appending templated values for cluster: %w", err)
		}
	}
	if g.FlatList {
		return []params{{"clusters": all}}, nil
	}
	return all, nil
}

// registeredClusters returns parameters for the clusters whose Secrets match, one per cluster name. If the
// home cluster has no Secret it has no labels, and only an empty selector includes it.
func (r *Run) registeredClusters(selector labels.Selector) []params {
	byName := map[string]*corev1.Secret{}
	for _, object := range r.Home.List(schema.GroupKind{Kind: "Secret"}, api.Namespace) {
		if secret := object.(*corev1.Secret); clusters.IsSecret(secret) && selector.Matches(labels.Set(secret.Labels)) {
			byName[string(secret.Data["name"])] = secret
		}
	}
	var all []params
	addHome := selector.Empty()
	for _, name := range sortedKeys(byName) {
		secret := byName[name]
		metadata := params{}
		if len(secret.Labels) > 0 {
			metadata["labels"] = maps.Clone(secret.Labels)
		}
		if len(secret.Annotations) > 0 {
			metadata["annotations"] = maps.Clone(secret.Annotations)
		}
		p := clusterParams(name, string(secret.Data["server"]), string(secret.Data["project"]))
		p["metadata"] = metadata
		all = append(all, r.toParams(p))
		addHome = addHome && p["server"] != api.InClusterServer
	}
	if addHome {
		all = append(all, clusterParams(api.InClusterName, api.InClusterServer, ""))
	}
	return all
}

func clusterParams(name, server, project string) params {
	return params{"name": name, "nameNormalized": expand.Normalize(name), "server": server, "project": project}
}
