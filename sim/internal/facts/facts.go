// Package facts describes a real cluster, so that a simulated one can be like it. It reads the facts from the real
// cluster, writes and parses their file, and puts them into a simulated cluster.
//
// Facts never hold the value of a Secret or a ConfigMap, or a credential. They tell what a cluster lacks from what
// could not be read.
package facts

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Facts is the content of a facts file. Its methods take nil to mean that nothing is known.
type Facts struct {
	APIVersion        string `yaml:"apiVersion"`
	Kind              string `yaml:"kind"`
	KubernetesVersion string `yaml:"kubernetesVersion"`
	NotKnown          []Gap  `yaml:"notKnown,omitempty"`
	// APIs has the kinds that the cluster serves, by API version.
	APIs map[string]Kinds `yaml:"apis"`
	// Names has the objects of which only the names and the keys are recorded, by kind and namespace. A kind that
	// is left out is not known.
	Names  map[string]map[string]Names `yaml:"names,omitempty"`
	ArgoCD []ArgoCD                    `yaml:"argocd,omitempty"`
	// Objects has the parts of manifests that the simulation needs, by kind and group, as in
	// "StorageClass.storage.k8s.io". A kind that is served and is left out is not known.
	Objects map[string][]Manifest `yaml:"objects,omitempty"`

	byRef map[apiserver.Ref]Manifest
	crds  map[schema.GroupKind]Manifest
}

// Gap is something that could not be read. It has either a kind, or an API version whose kinds are not known.
type Gap struct {
	Kind   string `yaml:"kind,omitempty"`
	API    string `yaml:"api,omitempty"`
	Reason string `yaml:"reason"`
	// ExceptIn has the namespaces in which the kind could be listed.
	ExceptIn Words `yaml:"exceptIn,omitempty"`
}

// Kinds has the kinds of one API version.
type Kinds struct {
	Namespaced    Words `yaml:"namespaced,omitempty"`
	ClusterScoped Words `yaml:"clusterScoped,omitempty"`
}

// Names has the keys of each object, by its name.
type Names map[string]Words

// noNamespace stands for the namespace of a cluster-scoped object in [Facts.Names].
const noNamespace = "-"

// Manifest is an object, with the types that decoding its JSON gives.
type Manifest map[string]any

// Object returns a private copy.
func (m Manifest) Object() *unstructured.Unstructured { return m.shared().DeepCopy() }

func (m Manifest) shared() *unstructured.Unstructured { return &unstructured.Unstructured{Object: m} }

// Presence is what facts say about one thing.
type Presence int

// The answers.
const (
	NotKnown Presence = iota
	Present
	Absent
)

// Knows reports whether the facts list every object of a kind in a namespace, which is empty for a cluster-scoped kind.
func (f *Facts) Knows(kind schema.GroupKind, namespace string) bool {
	if f == nil {
		return false
	}
	for _, gap := range f.NotKnown {
		if gap.Kind == kind.String() {
			return slices.Contains(gap.ExceptIn, namespace)
		}
	}
	_, named := f.Names[kind.String()]
	_, listed := f.Objects[kind.String()]
	return named || listed
}

// Lookup says whether the cluster has an object.
func (f *Facts) Lookup(ref apiserver.Ref) Presence {
	if f == nil {
		return NotKnown
	}
	if _, named := f.keysOf(ref); named || f.byRef[ref] != nil {
		return Present
	}
	if f.Knows(ref.GroupKind(), ref.Namespace) {
		return Absent
	}
	return NotKnown
}

func (f *Facts) keysOf(ref apiserver.Ref) (keys Words, found bool) {
	if ref.Namespace == "" {
		ref.Namespace = noNamespace
	}
	keys, found = f.Names[ref.GroupKind().String()][ref.Namespace][ref.Name]
	return keys, found
}

// Serves says whether the cluster serves a kind in a version.
func (f *Facts) Serves(kind schema.GroupVersionKind) Presence {
	apiVersion := kind.GroupVersion().String()
	switch {
	case !f.KnowsAPI(apiVersion):
		return NotKnown
	case slices.Contains(f.APIs[apiVersion].all(), kind.Kind):
		return Present
	}
	return Absent
}

// KnowsAPI reports whether the facts say which kinds an API version has, if any.
func (f *Facts) KnowsAPI(apiVersion string) bool {
	return f != nil && !slices.ContainsFunc(f.NotKnown, func(gap Gap) bool { return gap.API == apiVersion })
}

func (k Kinds) all() []string { return slices.Concat(k.Namespaced, k.ClusterScoped) }

// Versions returns the versions in which the cluster serves a kind, in order, and whether the kind is cluster-scoped.
func (f *Facts) Versions(kind schema.GroupKind) (versions []string, clusterScoped bool) {
	for apiVersion, kinds := range f.APIs {
		if at, _ := schema.ParseGroupVersion(apiVersion); at.Group == kind.Group && slices.Contains(kinds.all(), kind.Kind) { // Parse has checked it
			versions, clusterScoped = append(versions, at.Version), clusterScoped || slices.Contains(kinds.ClusterScoped, kind.Kind)
		}
	}
	slices.Sort(versions)
	return versions, clusterScoped
}

// HasNodes reports whether the facts describe any node. Without one, the simulation's own nodes stay.
func (f *Facts) HasNodes() bool { return f != nil && len(f.Objects[nodeKind.String()]) > 0 }

// ServedAPIs returns what a simulated API server needs in order to serve what the cluster does. If kubeVersion is
// set, it is what the cluster would serve in that release.
func (f *Facts) ServedAPIs(kubeVersion string) (apiserver.APIs, error) {
	if f == nil {
		return apiserver.APIs{Version: kubeVersion}, nil
	}
	apis := apiserver.APIs{Version: f.KubernetesVersion}
	for apiVersion, kinds := range f.APIs {
		for _, kind := range kinds.all() {
			apis.Kinds = append(apis.Kinds, apiVersion+"/"+kind)
		}
	}
	slices.Sort(apis.Kinds)
	if kubeVersion != "" {
		return apis.Upgraded(kubeVersion), nil
	}
	var err error
	apis.Version, err = apiserver.ParseVersion(apis.Version)
	return apis, err
}

// Gaps names what could not be read.
func (f *Facts) Gaps() (names []string) {
	for _, gap := range f.NotKnown {
		kind, _, _ := strings.Cut(gap.Kind, ".")
		if len(gap.ExceptIn) > 0 {
			kind += " (in some namespaces)"
		}
		names = append(names, kind+gap.API)
	}
	return names
}
