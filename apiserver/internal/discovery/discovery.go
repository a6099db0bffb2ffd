// Package discovery builds the discovery documents, which tell clients what the API serves.
package discovery

import (
	"maps"
	"slices"
	"strings"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	endpointdiscovery "k8s.io/apiserver/pkg/endpoints/discovery"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// Aggregated is the kind of the aggregated discovery document, which describes all groups at once.
var Aggregated = apidiscoveryv2.SchemeGroupVersion.WithKind("APIGroupDiscoveryList")

// Directory lists resources by group and version. Its zero value is empty.
type Directory struct {
	groups    []string // in the order in which they were added
	resources map[schema.GroupVersion][]metav1.APIResource
}

// Add lists a resource or, if its name is like "pods/log", a subresource.
func (d *Directory) Add(at schema.GroupVersion, resource metav1.APIResource) {
	if d.resources == nil {
		d.resources = map[schema.GroupVersion][]metav1.APIResource{}
	}
	if !slices.Contains(d.groups, at.Group) {
		d.groups = append(d.groups, at.Group)
	}
	if resource.Group == at.Group && resource.Version == at.Version {
		resource.Group, resource.Version = "", ""
	}
	d.resources[at] = append(d.resources[at], resource)
}

// AddStored lists a stored resource, and the subresources that write to it.
func (d *Directory) AddStored(r *catalog.Resource) {
	at := r.Kind.GroupVersion()
	verbs := []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	if r.Kind.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		verbs = slices.Delete(verbs, 2, 3)
	}
	d.Add(at, metav1.APIResource{
		Name: r.Plural, SingularName: r.Singular, Namespaced: r.Namespaced, Kind: r.Kind.Kind, Verbs: verbs,
		ShortNames: r.ShortNames, Categories: r.Categories,
		StorageVersionHash: endpointdiscovery.StorageVersionHash(r.StorageKind.Group, r.StorageKind.Version, r.StorageKind.Kind),
	})
	editable := []string{"get", "patch", "update"}
	for name := range r.Subresources {
		subresource := metav1.APIResource{Name: r.Plural + "/" + name, Namespaced: r.Namespaced, Kind: r.Kind.Kind, Verbs: editable}
		if name == "finalize" {
			subresource.Verbs = []string{"update"}
		}
		d.Add(at, subresource)
	}
	if scale := catalog.ScaleKind; r.Scale != nil {
		d.Add(at, metav1.APIResource{
			Name: r.Plural + "/scale", Namespaced: r.Namespaced, Group: scale.Group, Version: scale.Version, Kind: scale.Kind, Verbs: editable,
		})
	}
}

// versions returns a group's versions, with the preferred version first.
func (d *Directory) versions(group string) []schema.GroupVersion {
	versions := slices.DeleteFunc(slices.Collect(maps.Keys(d.resources)), func(at schema.GroupVersion) bool { return at.Group != group })
	slices.SortFunc(versions, func(a, b schema.GroupVersion) int {
		return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	return versions
}

// Resources returns the resources of one group version, or nil if it is not served.
func (d *Directory) Resources(at schema.GroupVersion) *metav1.APIResourceList {
	if d.resources[at] == nil {
		return nil
	}
	return &metav1.APIResourceList{
		TypeMeta: typeMeta("APIResourceList"), GroupVersion: at.String(),
		APIResources: slices.SortedFunc(slices.Values(d.resources[at]), func(a, b metav1.APIResource) int { return strings.Compare(a.Name, b.Name) }),
	}
}

// Group returns the versions of a group. It returns nil for the core group and for a group that is not
// served.
func (d *Directory) Group(name string) *metav1.APIGroup {
	group := &metav1.APIGroup{TypeMeta: typeMeta("APIGroup"), Name: name}
	for _, at := range d.versions(name) {
		group.Versions = append(group.Versions, metav1.GroupVersionForDiscovery{GroupVersion: at.String(), Version: at.Version})
	}
	if group.Versions == nil || name == "" {
		return nil
	}
	group.PreferredVersion = group.Versions[0]
	return group
}

// Groups lists all groups except the core group.
func (d *Directory) Groups() *metav1.APIGroupList {
	list := &metav1.APIGroupList{TypeMeta: typeMeta("APIGroupList")}
	for _, name := range d.groups {
		if group := d.Group(name); group != nil {
			group.TypeMeta = metav1.TypeMeta{}
			list.Groups = append(list.Groups, *group)
		}
	}
	return list
}

// Aggregate returns the aggregated document for the core group if core is true, and otherwise for all other
// groups.
func (d *Directory) Aggregate(core bool) *apidiscoveryv2.APIGroupDiscoveryList {
	list := &apidiscoveryv2.APIGroupDiscoveryList{}
	list.SetGroupVersionKind(Aggregated)
	for _, name := range d.groups {
		if core != (name == "") {
			continue
		}
		group := apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: name}}
		for _, at := range d.versions(name) {
			group.Versions = append(group.Versions, apidiscoveryv2.APIVersionDiscovery{
				Version: at.Version, Resources: nestSubresources(at, d.Resources(at).APIResources), Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent,
			})
		}
		list.Items = append(list.Items, group)
	}
	return list
}

// nestSubresources moves each subresource into its parent resource. The list must be sorted, so that parents
// come first.
func nestSubresources(at schema.GroupVersion, sorted []metav1.APIResource) []apidiscoveryv2.APIResourceDiscovery {
	var resources []apidiscoveryv2.APIResourceDiscovery
	for _, r := range sorted {
		kind := &metav1.GroupVersionKind{Group: at.Group, Version: at.Version, Kind: r.Kind}
		if r.Version != "" {
			kind.Group, kind.Version = r.Group, r.Version
		}
		if parent, name, ok := strings.Cut(r.Name, "/"); ok {
			owner := &resources[slices.IndexFunc(resources, func(p apidiscoveryv2.APIResourceDiscovery) bool { return p.Resource == parent })]
			owner.Subresources = append(owner.Subresources, apidiscoveryv2.APISubresourceDiscovery{Subresource: name, ResponseKind: kind, Verbs: r.Verbs})
			continue
		}
		scope := apidiscoveryv2.ScopeCluster
		if r.Namespaced {
			scope = apidiscoveryv2.ScopeNamespace
		}
		resources = append(resources, apidiscoveryv2.APIResourceDiscovery{
			Resource: r.Name, ResponseKind: kind, Scope: scope, SingularResource: r.SingularName,
			Verbs: r.Verbs, ShortNames: r.ShortNames, Categories: r.Categories,
		})
	}
	return resources
}

func typeMeta(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }
