// Package clusters lists the clusters that Argo CD may deploy to: the home cluster, which it runs in, and one
// for each cluster Secret in its namespace.
package clusters

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// annotationUnreachable, when set to "true" on a cluster Secret, makes that cluster unreachable for Argo CD.
const annotationUnreachable = "gitopsim.dev/unreachable"

// Cluster is a registered cluster. Its maps are shared with the stored Secret, so do not modify them.
type Cluster struct {
	Server, Name string
	// Project is the project that the cluster is scoped to, if any.
	Project string
	// Namespaces, if not empty, are the only namespaces that Argo CD may manage in the cluster.
	Namespaces []string
	// ClusterResources permits cluster-scoped objects even though Namespaces is set.
	ClusterResources bool
	// Secret is the name of the Secret that registers the cluster. It is empty for the home cluster, unless that
	// has a Secret too.
	Secret              string
	Labels, Annotations map[string]string
}

// ConnectionError returns the error that connecting to the cluster gives, or nil if it is reachable.
func (c Cluster) ConnectionError() error {
	if c.Annotations[annotationUnreachable] != "true" {
		return nil
	}
	address := c.Server
	if parsed, err := url.Parse(c.Server); err == nil && parsed.Host != "" {
		address = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "443"))
	}
	return fmt.Errorf("failed to get server version: Get %q: dial tcp %s: i/o timeout", c.Server+"/version?timeout=32s", address)
}

// FromSecret parses a cluster Secret.
func FromSecret(secret *corev1.Secret) (Cluster, error) {
	if config := secret.Data["config"]; len(config) > 0 {
		if err := json.Unmarshal(config, new(struct{})); err != nil {
			return Cluster{}, fmt.Errorf("failed to unmarshal cluster config: %w", err)
		}
	}
	cluster := Cluster{
		Server:           strings.TrimRight(string(secret.Data["server"]), "/"),
		Name:             string(secret.Data["name"]),
		Project:          string(secret.Data["project"]),
		Namespaces:       strings.Fields(strings.ReplaceAll(string(secret.Data["namespaces"]), ",", " ")),
		ClusterResources: string(secret.Data["clusterResources"]) == "true",
		Secret:           secret.Name,
		Labels:           secret.Labels,
		Annotations:      secret.Annotations,
	}
	if cluster.Server == "" {
		return Cluster{}, errors.New("it has no server key")
	}
	return cluster, nil
}

// IsSecret reports whether an object in the home cluster is a cluster Secret. The object may be nil.
func IsSecret(object apiserver.Object) bool {
	secret, ok := object.(*corev1.Secret)
	return ok && secret.Namespace == api.Namespace && secret.Labels[api.LabelSecretType] == api.SecretTypeCluster
}

// Registry is the set of registered clusters at one moment.
type Registry struct {
	// Clusters are sorted by the names of their Secrets. The home cluster comes last if it has no Secret.
	Clusters []Cluster
	// HomeDisabled is set when argocd-cm forbids deploying to the home cluster.
	HomeDisabled bool
}

// Read returns the clusters that are registered now. It skips Secrets that cannot be parsed.
func Read(home apiserver.Reader, config *settings.Settings) Registry {
	registry := Registry{HomeDisabled: !config.InClusterEnabled}
	homeListed := false
	selector := labels.SelectorFromValidatedSet(labels.Set{api.LabelSecretType: api.SecretTypeCluster})
	for _, object := range home.Select(schema.GroupKind{Kind: "Secret"}, api.Namespace, selector) {
		cluster, err := FromSecret(object.(*corev1.Secret))
		if err != nil || registry.HomeDisabled && cluster.Server == api.InClusterServer {
			continue
		}
		homeListed = homeListed || cluster.Server == api.InClusterServer
		registry.Clusters = append(registry.Clusters, cluster)
	}
	if !homeListed && !registry.HomeDisabled {
		registry.Clusters = append(registry.Clusters, Cluster{Server: api.InClusterServer, Name: api.InClusterName})
	}
	return registry
}

// Find returns the cluster that a destination refers to, by server URL or by name.
func (r Registry) Find(destination api.ApplicationDestination) (Cluster, error) {
	switch {
	case destination.Server != "" && destination.Name != "":
		return Cluster{}, fmt.Errorf("application destination can't have both name and server defined: %s %s", destination.Name, destination.Server)
	case destination.Server != "":
		return r.byServer(destination.Server)
	case destination.Name != "":
		return r.byName(destination.Name)
	}
	return Cluster{}, errors.New("Destination server missing from app spec") //nolint:staticcheck // Argo CD's wording
}

func (r Registry) byServer(given string) (Cluster, error) {
	server := strings.TrimRight(given, "/")
	for _, cluster := range r.Clusters {
		if cluster.Server == server {
			return cluster, nil
		}
	}
	problem := "not found"
	if server == api.InClusterServer {
		problem = "is disabled"
	}
	return Cluster{}, fmt.Errorf("error getting cluster by server %q: rpc error: code = NotFound desc = cluster %q %s", given, server, problem)
}

func (r Registry) byName(name string) (Cluster, error) {
	var servers []string
	for _, cluster := range r.Clusters {
		if cluster.Name == name {
			servers = append(servers, cluster.Server)
		}
	}
	switch {
	case len(servers) == 1:
		return r.byServer(servers[0])
	case len(servers) > 1:
		return Cluster{}, fmt.Errorf("there are %d clusters with the same name: %v", len(servers), servers)
	case name == api.InClusterName && !r.HomeDisabled:
		// The name in-cluster refers to the home cluster even when a Secret gives that cluster another name.
		return r.byServer(api.InClusterServer)
	}
	return Cluster{}, fmt.Errorf("there are no clusters with this name: %s", name)
}
