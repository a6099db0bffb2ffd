// Package project decides what an AppProject permits: which sources, destinations and kinds, for which
// Applications, and when.
//
// [Load] and [Validate] read the home cluster. The other functions are pure.
package project

import (
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/clusters"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// Project holds an AppProject's rules, including inherited ones.
type Project struct {
	Name string
	Spec api.AppProjectSpec
}

// PermitsSource reports whether Applications may deploy from a repository.
func (p *Project) PermitsSource(repoURL string) bool {
	repository := normalizeURL(repoURL)
	permitted := false
	for _, entry := range p.Spec.SourceRepos {
		rule := parseRule(entry)
		rule.glob = normalizeURL(rule.glob)
		// A single * does not match a slash, unless it is the whole entry.
		if rule.accepts(repository, '/') {
			permitted = true
		} else if rule.negated {
			return false
		}
	}
	return permitted
}

// PermitsDestination reports whether Applications may deploy to a namespace of a cluster.
//
// An entry with "!" permits everything that it does not match, and denies what it matches. For example,
// {server: "*", namespace: "!kube-*"} permits shop and denies kube-system. A denied server applies only in
// the entry's namespaces, and a denied namespace only on the entry's servers. A denied cluster name applies
// in every namespace.
func (p *Project) PermitsDestination(cluster clusters.Cluster, namespace string) bool {
	if p.Spec.PermitOnlyProjectScopedClusters && cluster.Project != p.Name {
		return false
	}
	permitted := false
	for _, entry := range p.Spec.Destinations {
		name, server, namespaceRule := parseRule(entry.Name), parseRule(entry.Server), parseRule(entry.Namespace)
		nameOK := cluster.Name != "" && name.accepts(cluster.Name)
		serverOK, namespaceOK := server.accepts(cluster.Server), namespaceRule.accepts(namespace)
		if namespaceOK && (nameOK || serverOK) {
			permitted = true
		} else if name.negated && !nameOK || server.negated && namespaceOK || namespaceRule.negated && serverOK {
			return false
		}
	}
	return permitted
}

// PermitsKind reports whether the project's resource whitelists and blacklists permit an object. The name
// matters only for cluster-scoped objects.
func (p *Project) PermitsKind(kind schema.GroupKind, name string, namespaced bool) bool {
	if namespaced {
		listed := func(rule metav1.GroupKind) bool {
			return matchPath(rule.Group, kind.Group) && matchPath(rule.Kind, kind.Kind)
		}
		// An absent whitelist permits everything, but an empty whitelist permits nothing.
		allowed := p.Spec.NamespaceResourceWhitelist == nil || slices.ContainsFunc(p.Spec.NamespaceResourceWhitelist, listed)
		return allowed && !slices.ContainsFunc(p.Spec.NamespaceResourceBlacklist, listed)
	}
	listed := func(rule api.ClusterResourceRule) bool {
		return matchPath(rule.Group, kind.Group) && matchPath(rule.Kind, kind.Kind) && (rule.Name == "" || matchPath(rule.Name, name))
	}
	return slices.ContainsFunc(p.Spec.ClusterResourceWhitelist, listed) && !slices.ContainsFunc(p.Spec.ClusterResourceBlacklist, listed)
}

// PermitsObject reports whether both an object's kind and its namespace, if it has one, are permitted.
func (p *Project) PermitsObject(cluster clusters.Cluster, object apiserver.Ref) bool {
	namespaced := object.Namespace != ""
	return p.PermitsKind(object.GroupKind(), object.Name, namespaced) && (!namespaced || p.PermitsDestination(cluster, object.Namespace))
}

// PermitsAppNamespace reports whether Applications in a namespace may use the project.
func (p *Project) PermitsAppNamespace(namespace string) bool {
	return namespace == api.Namespace || settings.Patterns(p.Spec.SourceNamespaces).Match(namespace)
}

// MonitorsOrphans reports whether orphaned resource monitoring is enabled.
func (p *Project) MonitorsOrphans() bool { return p.Spec.OrphanedResources != nil }

// WarnsOfOrphans reports whether orphaned resources add a warning condition to an Application.
func (p *Project) WarnsOfOrphans() bool {
	return p.MonitorsOrphans() && p.Spec.OrphanedResources.Warn != nil && *p.Spec.OrphanedResources.Warn
}

// CountsAsOrphan reports whether a namespaced object without an owner is reported as an orphan.
func (p *Project) CountsAsOrphan(object apiserver.Ref) bool {
	if !p.MonitorsOrphans() || createdByKubernetes(object) || !p.PermitsKind(object.GroupKind(), object.Name, true) {
		return false
	}
	return !slices.ContainsFunc(p.Spec.OrphanedResources.Ignore, func(key api.OrphanedResourceKey) bool {
		// An omitted kind or name matches everything, but an omitted group means the core group.
		return matchGlob(key.Group, object.Group) &&
			(key.Kind == "" || matchGlob(key.Kind, object.Kind)) &&
			(key.Name == "" || matchGlob(key.Name, object.Name))
	})
}

func createdByKubernetes(object apiserver.Ref) bool {
	switch object {
	case apiserver.Ref{Kind: "ServiceAccount", Namespace: object.Namespace, Name: "default"},
		apiserver.Ref{Kind: "ConfigMap", Namespace: object.Namespace, Name: "kube-root-ca.crt"},
		apiserver.Ref{Kind: "Service", Namespace: "default", Name: "kubernetes"}:
		return true
	}
	return false
}

// Unmodelled returns a notice for each of the project's rules that gitopsim does not enforce.
func (p *Project) Unmodelled() []string {
	var notices []string
	if len(p.Spec.SignatureKeys) > 0 || p.Spec.SourceIntegrity != nil {
		notices = append(notices, "commit signatures are not verified, so signatureKeys and sourceIntegrity are not enforced")
	}
	if len(p.Spec.DestinationServiceAccounts) > 0 {
		notices = append(notices, "syncs do not impersonate service accounts, so destinationServiceAccounts is not enforced")
	}
	return notices
}

// matchPath matches with the glob syntax of the resource whitelists and blacklists. A malformed pattern
// matches nothing.
func matchPath(pattern, text string) bool {
	matched, err := path.Match(pattern, text)
	return matched && err == nil
}
