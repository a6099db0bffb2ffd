package project

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// errNotFound is wrapped by the error for a project that does not exist.
var errNotFound = errors.New("not found")

// Load returns a project's rules. They include the repositories and clusters that are scoped to the project,
// and the rules that it inherits from global projects.
func Load(home apiserver.Reader, config *settings.Settings, registry clusters.Registry, name string) (*Project, error) {
	stored, err := getProject(home, name)
	if err != nil {
		return nil, err
	}
	p := &Project{Name: name, Spec: stored.Spec}

	repositories := labels.SelectorFromValidatedSet(labels.Set{api.LabelSecretType: api.SecretTypeRepository})
	for _, object := range home.Select(schema.GroupKind{Kind: "Secret"}, api.Namespace, repositories) {
		if data := object.(*corev1.Secret).Data; string(data["project"]) == name {
			p.Spec.SourceRepos = append(slices.Clip(p.Spec.SourceRepos), string(data["url"]))
		}
	}
	for _, cluster := range registry.Clusters {
		if cluster.Project == name {
			p.addScopedCluster(cluster)
		}
	}
	for _, parent := range globalProjectsOf(config.GlobalProjects, stored) {
		if global, err := getProject(home, parent); err == nil {
			p.inherit(global.Spec)
		}
	}
	return p, nil
}

func getProject(home apiserver.Reader, name string) (*api.AppProject, error) {
	object := home.Get(apiserver.RefIn(api.AppProjectKind, api.Namespace, name))
	if object == nil {
		return nil, fmt.Errorf("error getting app project %q: appproject.argoproj.io %q %w", name, name, errNotFound)
	}
	if !shortcuts.Enabled() {
		return api.Decode[api.AppProject](object)
	}
	return decodeCache.Fill(object, func() (*api.AppProject, int, error) {
		project, err := api.Decode[api.AppProject](object)
		return project, 1, err
	})
}

// decodeCache holds recently decoded AppProjects, keyed by the stored object. This shortcut is safe because
// neither the stored object nor the decoded project is ever modified.
var decodeCache = lru.New[apiserver.Object, *api.AppProject](256)

// addScopedCluster permits a project-scoped cluster as a destination.
func (p *Project) addScopedCluster(cluster clusters.Cluster) {
	namespaces := cluster.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{"*"}
	}
	for _, namespace := range namespaces {
		p.Spec.Destinations = append(slices.Clip(p.Spec.Destinations), api.ApplicationDestination{Server: cluster.Server, Namespace: namespace})
	}
}

func (p *Project) inherit(global api.AppProjectSpec) {
	own := &p.Spec
	own.SourceRepos = slices.Concat(own.SourceRepos, global.SourceRepos)
	own.Destinations = slices.Concat(own.Destinations, global.Destinations)
	own.SyncWindows = slices.Concat(own.SyncWindows, global.SyncWindows)
	own.ClusterResourceWhitelist = slices.Concat(own.ClusterResourceWhitelist, global.ClusterResourceWhitelist)
	own.ClusterResourceBlacklist = slices.Concat(own.ClusterResourceBlacklist, global.ClusterResourceBlacklist)
	own.NamespaceResourceWhitelist = slices.Concat(own.NamespaceResourceWhitelist, global.NamespaceResourceWhitelist)
	own.NamespaceResourceBlacklist = slices.Concat(own.NamespaceResourceBlacklist, global.NamespaceResourceBlacklist)
}

// globalProjectsOf returns the names of the global projects that a project inherits from.
func globalProjectsOf(entries []settings.GlobalProject, project *api.AppProject) []string {
	var names []string
	for _, entry := range entries {
		selector, err := metav1.LabelSelectorAsSelector(&entry.LabelSelector)
		if err == nil && entry.ProjectName != project.Name && selector.Matches(labels.Set(project.Labels)) {
			names = append(names, entry.ProjectName)
		}
	}
	return names
}
