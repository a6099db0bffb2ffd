// Package target connects a Kustomization or a HelmRelease to the cluster that it deploys to, as the account that it
// names.
package target

import (
	"cmp"

	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/gitopsim/gitopsim/apiserver"
)

// HomeServer is the address of the cluster that Flux runs in.
const HomeServer = "https://kubernetes.default.svc"

const fluxNamespace = "flux-system"

// Clusters finds simulated clusters by their address.
type Clusters interface {
	// Cluster returns the cluster whose address is server. If there is none, it creates one with the given name.
	Cluster(server, name string) (*apiserver.Server, error)
}

// Spec has the fields of a Kustomization or HelmRelease that say where it deploys, and as whom.
type Spec struct {
	Namespace          string
	ServiceAccountName string
	KubeConfig         *meta.KubeConfigReference
}

// Client reads and writes in the target cluster.
type Client struct {
	apiserver.Client
	// Server is the cluster's address.
	Server string
}

// Connect returns the client of a controller, whose name is also the field manager. A kubeConfig that names a new
// address creates a spoke.
func Connect(home *apiserver.Server, clusters Clusters, manager string, spec Spec) (Client, error) {
	remote, err := locate(home.Reader, spec)
	if err != nil {
		return Client{}, err
	}
	cluster := home
	if remote.server != HomeServer {
		if cluster, err = clusters.Cluster(remote.server, remote.name); err != nil {
			return Client{}, err
		}
	}
	client := Client{cluster.Client(manager), remote.server}
	switch account := spec.ServiceAccountName; {
	case account != "":
		client.User = serviceaccount.MakeUsername(spec.Namespace, account)
		// Every installation of Flux makes these two accounts administrators of its own cluster.
		client.Authorize = cluster != home || spec.Namespace != fluxNamespace || account != "kustomize-controller" && account != "helm-controller"
	case spec.KubeConfig == nil:
		client.User = serviceaccount.MakeUsername(fluxNamespace, manager)
	}
	return client, nil
}

// Server returns the address of the target cluster. It changes nothing.
func Server(home apiserver.Reader, spec Spec) (string, error) {
	remote, err := locate(home, spec)
	return remote.server, err
}

// AccountExists reports whether the service account, if one is named, exists. Flux looks for it in its own cluster,
// wherever it deploys.
func AccountExists(home apiserver.Reader, spec Spec) bool {
	return spec.ServiceAccountName == "" || home.Get(apiserver.Ref{Kind: "ServiceAccount", Namespace: spec.Namespace, Name: spec.ServiceAccountName}) != nil
}

// Find returns the resource of a kind, or a [*apimeta.NoKindMatchError]. An empty apiVersion means the preferred one.
func (c Client) Find(ref apiserver.Ref, apiVersion string) (apiserver.Resource, error) {
	kind := ref.GroupKind().WithVersion("")
	if apiVersion != "" {
		kind = schema.FromAPIVersionAndKind(apiVersion, ref.Kind)
	}
	resource, served := c.Resource(kind)
	if served {
		return resource, nil
	}
	noMatch := &apimeta.NoKindMatchError{GroupKind: kind.GroupKind()}
	if kind.Version != "" {
		noMatch.SearchedVersions = []string{kind.Version}
	}
	return resource, noMatch
}

// Stored returns an object as it is stored, or the error that a GET would give. The object is shared. The namespace is
// ignored for a cluster-scoped kind.
func (c Client) Stored(ref apiserver.Ref, apiVersion string) (apiserver.Object, error) {
	resource, err := c.Find(ref, apiVersion)
	if err != nil {
		return nil, err
	}
	if !resource.Namespaced {
		ref.Namespace = ""
	}
	if err := c.Check("get", ref); err != nil {
		return nil, err
	}
	if stored := c.Get(ref); stored != nil {
		return stored, nil
	}
	return nil, apierrors.NewNotFound(schema.GroupResource{Group: ref.Group, Resource: resource.Plural}, ref.Name)
}

// Read is like [Client.Stored], but returns a copy in the given version.
func (c Client) Read(ref apiserver.Ref, apiVersion string) (*unstructured.Unstructured, error) {
	stored, err := c.Stored(ref, apiVersion)
	if err != nil {
		return nil, err
	}
	resource, _ := c.Find(ref, apiVersion) // Stored has found it
	return c.Unstructured(stored, cmp.Or(apiVersion, resource.Kind.GroupVersion().String()))
}

// RemembersKinds is true of the controller's own client, which still knows a kind after its CRD has gone, and then gets
// a 404. A client for a service account or another cluster is made anew in each pass, and fails to find the kind.
func (c Client) RemembersKinds() bool { return c.Server == HomeServer && !c.Authorize }
