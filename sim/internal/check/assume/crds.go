package assume

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
	"github.com/gitopsim/gitopsim/sim/internal/opencrd"
)

// isCustom reports whether a CRD could serve an API group.
func (a *Assumer) isCustom(group string) bool {
	forTools := strings.HasSuffix(group, ".config.k8s.io") // such as a Kustomization, which no server has
	return strings.Contains(group, ".") && !forTools && !apiserver.IsBuiltinGroup(group)
}

// seemsClusterScoped guesses the scope of an object's kind. It goes by the kind's stand-in, by the convention
// of ClusterIssuer and StorageClass, and by an object to which nothing gives a namespace.
func (a *Assumer) seemsClusterScoped(o state.Object) bool {
	if operator := a.StandIns.For(o.Ref.GroupKind()); operator != nil && operator.Names(o.Ref.GroupKind()) {
		return operator.ClusterScoped
	}
	return o.Ref.Group == apiserver.ConstraintsGroup || o.Ref.GroupKind() == apiserver.ConstraintTemplateKind ||
		o.Ref.Kind != "Cluster" && strings.HasPrefix(o.Ref.Kind, "Cluster") || strings.HasSuffix(o.Ref.Kind, "Class") ||
		o.Unstructured != nil && o.Ref.Namespace == ""
}

// guessCRDs returns a CRD with the catalogues' schemas or with none, in the needed version and in those already served. Before
// a change it adds the other kinds that a stand-in lists for the group: a chart may render those once it sees
// that the group is served.
func (a *Assumer) guessCRDs(need Need, cluster apiserver.Reader) []*unstructured.Unstructured {
	if isConstraintCRD(need) {
		return guessConstraintCRD(need, cluster)
	}
	kind := kindOfCRD(need)
	example := need.By
	example.Ref.Group, example.Ref.Kind = kind.Group, kind.Kind
	clusterScoped := a.seemsClusterScoped(example)
	var versions []string
	for _, resource := range cluster.Resources() {
		if resource.Kind.GroupKind() == kind {
			versions, clusterScoped = append(versions, resource.Kind.Version), !resource.Namespaced
		}
	}
	crds := []*unstructured.Unstructured{a.cataloguedCRD(kind, append(versions, need.Version), clusterScoped)}
	for _, operator := range a.StandIns {
		for _, name := range operator.Kinds {
			sibling := schema.GroupKind{Group: operator.Group, Kind: name}
			_, served := cluster.Resource(sibling.WithVersion(""))
			if sibling.Group == kind.Group && sibling != kind && !operator.HasEffect() && !served && a.stage != Change && !a.Empty {
				crds = append(crds, a.cataloguedCRD(sibling, []string{need.Version}, operator.ClusterScoped))
				a.guessed[TargetOf(need.Target.Server, CRD, sibling.String())] = true
			}
		}
	}
	return crds
}

// WithOpenVersion adds a version that accepts any fields to a CRD, and returns the CRD.
func WithOpenVersion(crd *unstructured.Unstructured, version string) *unstructured.Unstructured {
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	kind := schema.GroupKind{Group: specText(crd, "group"), Kind: specText(crd, "names", "kind")}
	_ = unstructured.SetNestedSlice(crd.Object, append(versions, opencrd.Version(kind, version, false)), "spec", "versions") // a stored CRD has a spec
	return crd
}

// plausibleCRD reports whether a real cluster could meet a need for a CRD. It cannot if the CRD is known and
// lacks the version, or if the kind is a misspelling of a known one.
func (a *Assumer) plausibleCRD(need Need, cluster apiserver.Reader) bool {
	kind := kindOfCRD(need)
	if _, served := cluster.Resource(kind.WithVersion("")); served {
		return a.guessed[need.Target]
	}
	if a.Schemas.Find(kind.WithVersion(need.Version)).OpenAPI != nil {
		return true
	}
	var known []schema.GroupKind
	for _, resource := range cluster.Resources() {
		if !a.guessed[TargetOf(need.Target.Server, CRD, resource.Kind.GroupKind().String())] || a.stage == Change {
			known = append(known, resource.Kind.GroupKind())
		}
	}
	for _, operator := range a.StandIns {
		for _, name := range operator.Kinds {
			known = append(known, schema.GroupKind{Group: operator.Group, Kind: name})
		}
	}
	return slices.Contains(known, kind) || !slices.ContainsFunc(known, func(other schema.GroupKind) bool {
		const shortestKind = 6 // real kinds with shorter names may be one letter apart
		return other.Group == kind.Group && len(kind.Kind) >= shortestKind && oneTypoApart(kind.Kind, other.Kind) ||
			other.Kind == kind.Kind && oneTypoApart(kind.Group, other.Group)
	})
}

// oneTypoApart allows for case, and for one letter that is added, lost, changed, or swapped with the next.
// Names that differ in a digit, such as db-1 and db-2, are taken to be different on purpose.
func oneTypoApart(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return (len(a) <= 1 && len(b) <= 1 || swapped) && !strings.ContainsAny(a+b, "0123456789")
}

func kindOfCRD(need Need) schema.GroupKind { return schema.ParseGroupKind(need.Target.Ref.Name) }
