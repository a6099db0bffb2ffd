package catalog

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
)

// OldestRelease is the minor number of the oldest release whose API versions can be served.
const OldestRelease = 29

// Lifecycle says which releases of Kubernetes have a built-in kind in one version. Each release is given by its
// minor number, which is 0 if it is not known.
type Lifecycle struct {
	Introduced int
	// Removed is the first release that lacks the version.
	Removed int
	// Replacement is empty if the kind's successor is not known, or if there is none.
	Replacement schema.GroupVersionKind
}

// Includes reports whether a release has the version.
func (l Lifecycle) Includes(release int) bool {
	return l.Introduced <= release && (l.Removed == 0 || release < l.Removed)
}

// deletedTypes has the versions that manifests still use, and whose Go types Kubernetes has deleted.
var deletedTypes = map[schema.GroupVersionKind]Lifecycle{
	{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}: {Removed: 25},
	{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}: {Removed: 26},
	{Group: "extensions", Version: "v1beta1", Kind: "PodSecurityPolicy"}:        {Removed: 16},
	{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:            {Removed: 25},
}

// LifecycleOf returns what Kubernetes' own types say of a kind in one version. It reports false for a kind or a
// version that was never built in.
func LifecycleOf(kind schema.GroupVersionKind) (l Lifecycle, builtin bool) {
	if !IsBuiltinGroup(kind.Group) {
		return l, false
	}
	// Only client-go has the groups that are not served here, such as extensions.
	object, err := Scheme.New(kind)
	if err != nil {
		object, err = clientscheme.Scheme.New(kind)
	}
	if err != nil {
		l, builtin = deletedTypes[kind]
		return l, builtin
	}
	if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, l.Introduced = o.APILifecycleIntroduced()
	}
	if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, l.Removed = o.APILifecycleRemoved()
	}
	if o, ok := object.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		l.Replacement = o.APILifecycleReplacement()
	}
	return l, true
}

// onByDefault reports whether a release that has a version serves it without being asked to. No beta version
// since 1.24 is, apart from new versions of an API that was already in beta.
func onByDefault(kind schema.GroupVersionKind) bool {
	return Builtin().ByKind(kind) != nil || kind.Group == "flowcontrol.apiserver.k8s.io"
}

// everyVersion holds the built-in kinds in all the versions that Kubernetes' scheme has, whether or not any
// release still serves them.
var everyVersion = sync.OnceValue(func() *Registry {
	table := groups()
	for i, g := range table {
		if g.versions == nil {
			g.versions = []string{"v1"}
		}
		for _, at := range Scheme.PrioritizedVersionsForGroup(g.name) {
			if !slices.Contains(g.versions, at.Version) {
				g.versions = append(g.versions, at.Version)
			}
		}
		table[i] = g
	}
	return newRegistry(table)
})

// ForRelease returns the built-in resources that a release serves. If listed is nil, those are the release's
// defaults. Otherwise it has the versions that a real cluster serves, and decides about those that are optional.
func ForRelease(release int, listed map[schema.GroupVersionKind]bool) *Registry {
	every := everyVersion()
	t := &Registry{byKind: map[schema.GroupVersionKind]*Resource{}, byResource: map[schema.GroupVersionResource]*Resource{}, byType: every.byType}
	for _, r := range every.All {
		l, _ := LifecycleOf(r.Kind)
		served := l.Includes(release) && onByDefault(r.Kind)
		if essential := Builtin().ByKind(r.Kind) != nil && l.Introduced <= OldestRelease; listed != nil && !essential {
			served = listed[r.Kind]
		}
		if !served {
			continue
		}
		t.All, t.byKind[r.Kind], t.byResource[r.GroupVersionResource()] = append(t.All, r), r, r
		if preferred := r.Kind.GroupKind().WithVersion(""); t.byKind[preferred] == nil {
			t.byKind[preferred] = r
		}
	}
	return t
}

// IsBuiltinGroup reports whether an API group is Kubernetes' own, in any release.
func IsBuiltinGroup(group string) bool {
	isReserved := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") // a library may have added others to a scheme
	return isReserved && (Scheme.IsGroupRegistered(group) || clientscheme.Scheme.IsGroupRegistered(group))
}
