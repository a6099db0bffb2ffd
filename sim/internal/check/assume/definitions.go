package assume

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
)

const crdKind = "CustomResourceDefinition"

func (s stock) definitions() map[schema.GroupKind]item {
	defined := map[schema.GroupKind]item{}
	for _, it := range s.items {
		if it.Ref.Kind == crdKind {
			group, _, _ := unstructured.NestedString(it.Object.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(it.Object.Object, "spec", "names", "kind")
			defined[schema.GroupKind{Group: group, Kind: kind}] = it
		}
	}
	return defined
}

// usage is the kinds that a cluster is asked for and does not serve by itself.
type usage struct {
	demand[schema.GroupKind]
	versions map[schema.GroupKind][]string
	listed   map[schema.GroupKind]bool
}

func (u *usage) use(kind schema.GroupVersionKind, app apiserver.Ref) {
	u.add(kind.GroupKind(), app)
	if !slices.Contains(u.versions[kind.GroupKind()], kind.Version) {
		u.versions[kind.GroupKind()] = append(u.versions[kind.GroupKind()], kind.Version)
	}
}

func (c cluster) usage() (u usage, known []schema.GroupKind) {
	u = usage{versions: map[schema.GroupKind][]string{}, listed: map[schema.GroupKind]bool{}}
	for _, text := range c.Config.Assume.CRDs {
		u.use(config.ParseKind(text), apiserver.Ref{})
		u.listed[config.ParseKind(text).GroupKind()] = true
	}
	builtin := map[string]bool{}
	for _, resource := range c.New.Resources() {
		builtin[resource.Kind.Group] = !resource.Custom
		known = append(known, resource.Kind.GroupKind())
	}
	for _, it := range slices.Concat(c.before.items, c.stock.items) {
		kind := it.GroupVersionKind()
		forTools := strings.HasSuffix(kind.Group, ".config.k8s.io") // a Kustomization, say, which no server has
		if strings.Contains(kind.Group, ".") && !forTools && !builtin[kind.Group] && !slices.Contains(known, kind.GroupKind()) {
			u.use(kind, it.app)
		}
	}
	for _, operator := range c.standIns {
		for _, kind := range operator.Kinds {
			known = append(known, schema.GroupKind{Group: operator.Group, Kind: kind})
		}
	}
	return u, known
}

// definitions gives the CRDs that the cluster has before anything is synced.
func (c cluster) definitions() (givens []Given) {
	now, before, after := c.stock.definitions(), c.before.definitions(), c.after.definitions()
	u, known := c.usage()
	for kind := range now {
		known = append(known, kind)
	}
	for _, kind := range u.order {
		given := Given{Server: c.server, Apps: u.apps[kind]}
		inGit, defined := now[kind]
		later, definedLater := after[kind]
		_, definedBefore := before[kind]
		switch {
		case defined:
			// In a cluster that is running, one app does not race another for its CRD.
			if c.Empty || c.Base != nil || slices.Equal(given.Apps, []apiserver.Ref{inGit.app}) {
				continue
			}
			given.Object = inGit.Placed()
		case definedBefore || !u.listed[kind] && (c.Empty || misspelt(kind, known)):
			continue
		case definedLater:
			given.Object, given.Text = later.Placed(), fmt.Sprintf("the CRD of %s is installed already, as the change defines it", kind)
		default:
			given.Object = c.definition(kind, u.versions[kind])
			given.Text = fmt.Sprintf("the CRD of %s is installed; its schema is not known, so any fields are accepted", kind)
			givens = append(givens, c.siblings(kind, u, now)...)
		}
		givens = append(givens, given)
	}
	return givens
}

// siblings defines the other kinds of an operator, which a chart may render once it sees that their group is served.
func (c cluster) siblings(of schema.GroupKind, u usage, defined map[schema.GroupKind]item) (givens []Given) {
	for _, operator := range c.standIns {
		for _, name := range operator.Kinds {
			kind := schema.GroupKind{Group: operator.Group, Kind: name}
			if _, inGit := defined[kind]; kind.Group == of.Group && !operator.HasEffect() && !inGit && u.versions[kind] == nil && !c.Empty && c.Base == nil {
				u.versions[kind] = u.versions[of]
				givens = append(givens, Given{Server: c.server, Object: c.definition(kind, u.versions[of])})
			}
		}
	}
	return givens
}

func (c cluster) definition(kind schema.GroupKind, versions []string) *unstructured.Unstructured {
	plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(versions[0]))
	if stem, ok := strings.CutSuffix(singular.Resource, "way"); ok {
		plural.Resource = stem + "ways"
	}
	scope := "Namespaced"
	if operator := c.standIns.For(kind); operator != nil && operator.ClusterScoped || operator == nil && soundsGlobal(kind) {
		scope = "Cluster"
	}
	var served []any
	for i, version := range versions {
		served = append(served, fields{
			"name": version, "served": true, "storage": i == 0, "subresources": fields{"status": fields{}},
			"schema": fields{"openAPIV3Schema": fields{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		})
	}
	crd := object("apiextensions.k8s.io/v1", apiserver.Ref{Kind: crdKind, Name: plural.Resource + "." + kind.Group}, fields{"spec": fields{
		"group": kind.Group, "scope": scope, "versions": served, "names": fields{"kind": kind.Kind, "plural": plural.Resource, "singular": singular.Resource},
	}})
	crd.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved, assumed by gitopsim"})
	return crd
}

// soundsGlobal goes by the convention of ClusterIssuer and StorageClass.
func soundsGlobal(kind schema.GroupKind) bool {
	return kind.Kind != "Cluster" && strings.HasPrefix(kind.Kind, "Cluster") || strings.HasSuffix(kind.Kind, "Class")
}

// misspelt reports whether a kind is not a known one, but is a slip away from one in its kind or its group.
func misspelt(kind schema.GroupKind, known []schema.GroupKind) bool {
	return !slices.Contains(known, kind) && slices.ContainsFunc(known, func(other schema.GroupKind) bool {
		const shortestKind = 6 // TCPRoute and TLSRoute are two letters apart, and shorter names may be one
		return other.Group == kind.Group && len(kind.Kind) >= shortestKind && oneSlipApart(kind.Kind, other.Kind) ||
			other.Kind == kind.Kind && oneSlipApart(kind.Group, other.Group)
	})
}

// oneSlipApart allows for case, and for one letter that is added, lost, changed or swapped with the next.
func oneSlipApart(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
