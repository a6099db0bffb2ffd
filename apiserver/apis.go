package apiserver

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// APIs says which API versions a cluster serves. The zero value means those of [KubernetesVersion]. Defaults and
// validation are always those of that release.
type APIs struct {
	// Version is the release that the cluster reports, as [ParseVersion] returns it.
	Version string `json:"version,omitempty"`
	// Kinds, if it is set, lists all that a real cluster serves, like "apps/v1/Deployment". It decides about the
	// built-in versions that not every cluster has. Charts also see the custom kinds, with or without their CRDs.
	Kinds []string `json:"kinds,omitempty"`
}

// ParseVersion checks a Kubernetes version such as "1.31" or "v1.31.4-eks-2d5f260", and returns it with a "v" and
// a patch number.
func ParseVersion(text string) (string, error) {
	parsed, err := version.ParseGeneric(text)
	switch {
	case err != nil || parsed.Major() != 1:
		return "", fmt.Errorf("%q is not a Kubernetes version; write it like 1.33", text)
	case parsed.Minor() < catalog.OldestRelease:
		return "", fmt.Errorf("the oldest Kubernetes version that can be simulated is 1.%d, and not %s", catalog.OldestRelease, text)
	}
	if full, err := version.ParseSemantic(text); err == nil {
		return "v" + full.String(), nil
	}
	return fmt.Sprintf("v1.%d.%d", parsed.Minor(), parsed.Patch()), nil
}

// Release returns the minor number of a version that [ParseVersion] has accepted.
func Release(text string) int { return int(version.MustParseGeneric(text).Minor()) }

// Upgraded returns the APIs that a cluster would have in another release. It gets that release's defaults, and
// keeps its custom kinds and those of its optional versions that the release has.
func (a APIs) Upgraded(to string) APIs {
	if a.Kinds == nil || Release(to) == Release(a.Version) {
		return APIs{Version: to, Kinds: a.Kinds}
	}
	kinds := slices.DeleteFunc(slices.Clone(a.Kinds), func(name string) bool {
		lifecycle, _ := catalog.LifecycleOf(parseKindName(name))
		return !lifecycle.Includes(Release(to))
	})
	for _, resource := range catalog.ForRelease(Release(to), nil).All {
		kinds = append(kinds, kindName(resource.Kind))
	}
	slices.Sort(kinds)
	return APIs{Version: to, Kinds: slices.Compact(kinds)}
}

func kindName(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}

func parseKindName(name string) schema.GroupVersionKind {
	i := strings.LastIndex(name, "/")
	return schema.FromAPIVersionAndKind(name[:max(i, 0)], name[i+1:])
}

// servedAPIs is [APIs], ready for look-ups. It never changes.
type servedAPIs struct {
	version string
	builtin *catalog.Registry
	listed  []schema.GroupVersionKind
}

func (a APIs) resolve() *servedAPIs {
	if a.Version == "" {
		return &servedAPIs{version: KubernetesVersion, builtin: catalog.Builtin()}
	}
	served := &servedAPIs{version: a.Version}
	var isListed map[schema.GroupVersionKind]bool
	if a.Kinds != nil {
		isListed = map[schema.GroupVersionKind]bool{}
	}
	for _, name := range a.Kinds {
		kind := parseKindName(name)
		served.listed, isListed[kind] = append(served.listed, kind), true
	}
	served.builtin = catalog.ForRelease(Release(a.Version), isListed)
	return served
}

// Version returns the Kubernetes version that the cluster reports, such as "v1.37.2".
func (r Reader) Version() string { return r.apis.version }

// APIVersions returns what a chart sees as .Capabilities.APIVersions, in order: "apps/v1", "apps/v1/Deployment"
// and so on.
func (r Reader) APIVersions() []string {
	kinds := slices.Clone(r.apis.listed)
	for _, resource := range r.servedResources() {
		kinds = append(kinds, resource.Kind)
	}
	var versions []string
	for _, kind := range kinds {
		versions = append(versions, kind.GroupVersion().String(), kindName(kind))
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// IsBuiltinGroup reports whether an API group is Kubernetes' own, even if the cluster's release lacks it.
func IsBuiltinGroup(group string) bool { return catalog.IsBuiltinGroup(group) }

// Unserved says why a cluster does not serve a built-in kind in some version. A release is like "1.32".
type Unserved struct {
	// RemovedIn is set if the cluster is too new for the version, and IntroducedIn if it is too old.
	RemovedIn, IntroducedIn string
	// Optional is true if the cluster's release has the version, but serves it only if it is turned on. TurnedOff is
	// true instead if a real cluster's list of kinds shows that it is not.
	Optional, TurnedOff bool
	// NotSimulated is true if a real cluster serves the version, and this server cannot.
	NotSimulated bool
	// Instead is the API version in which the cluster does serve the kind, if there is one.
	Instead string
}

// WhyUnserved explains a kind that the cluster does not serve. It reports false if Kubernetes never had the kind
// in that version.
func (r Reader) WhyUnserved(kind schema.GroupVersionKind) (why Unserved, builtin bool) {
	lifecycle, builtin := catalog.LifecycleOf(kind)
	isListed, release := slices.Contains(r.apis.listed, kind), Release(r.Version())
	switch {
	case isListed && IsBuiltinGroup(kind.Group):
		return Unserved{NotSimulated: true}, true
	case !builtin:
		return why, false
	case lifecycle.Removed != 0 && lifecycle.Removed <= release:
		why.RemovedIn = fmt.Sprint("1.", lifecycle.Removed)
	case lifecycle.Introduced > release:
		why.IntroducedIn = fmt.Sprint("1.", lifecycle.Introduced)
	case r.apis.listed != nil:
		why.TurnedOff = true
	case strings.Contains(kind.Version, "alpha") || strings.Contains(kind.Version, "beta"):
		why.Optional = true
	default:
		why.NotSimulated = true
	}
	for _, successor := range []schema.GroupKind{kind.GroupKind(), lifecycle.Replacement.GroupKind()} {
		if resource := r.apis.builtin.ByKind(successor.WithVersion("")); resource != nil {
			why.Instead = resource.Kind.GroupVersion().String()
		}
	}
	return why, true
}
