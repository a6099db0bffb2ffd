package flux

import (
	"cmp"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
)

// Node is an object of an app, with the objects that it owns.
type Node struct {
	Ref      apiserver.Ref `json:"ref"`
	Health   health.Result `json:"health"`
	Children []Node        `json:"children,omitempty"`
}

// Tree returns the objects that a Kustomization or a HelmRelease manages, down to their pods. It judges their health as
// that app would. It does not need the world lock unless the reader does.
func Tree(app apiserver.Object, managed []apiserver.Ref, cluster apiserver.Reader, now time.Time) []Node {
	builder := treeBuilder{cluster: cluster, now: now, seen: map[apiserver.Ref]bool{}}
	if apiserver.RefTo(app).GroupKind() == Kustomization {
		if decoded, err := controller.Decode[*kustomizev1.Kustomization](app); err == nil {
			builder.checker, _ = health.NewChecker(decoded.Spec.HealthCheckExprs) // the app's conditions report a bad expression
		}
	}
	for _, ref := range managed {
		builder.seen[ref] = true
	}
	nodes := []Node{}
	for _, ref := range managed {
		nodes = append(nodes, builder.node(ref))
	}
	return nodes
}

type treeBuilder struct {
	cluster apiserver.Reader
	checker health.Checker
	now     time.Time
	// seen keeps an object with several owners, or a cycle of owners, from being listed again.
	seen map[apiserver.Ref]bool
}

func (b treeBuilder) node(ref apiserver.Ref) Node {
	node := Node{Ref: ref, Health: health.Result{Ref: ref, Status: health.NotFound}}
	stored := b.cluster.Get(ref)
	if stored == nil {
		return node
	}
	node.Health.Status = health.Unknown
	if object, err := b.cluster.Unstructured(stored, ""); err == nil {
		node.Health = b.checker.Of(object, b.now)
	}
	for _, owned := range b.cluster.Owned(stored.GetUID()) {
		if child := apiserver.RefTo(owned); !b.seen[child] {
			b.seen[child] = true
			node.Children = append(node.Children, b.node(child))
		}
	}
	return node
}

// SourceChain lists the sources that an app is built from, nearest first: for example a HelmChart, and then its
// HelmRepository. They need not exist. It does not need the world lock unless the reader does.
func SourceChain(home apiserver.Reader, app apiserver.Ref) []apiserver.Ref {
	object, ok := home.Get(app).(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	named := func(path ...string) (apiserver.Ref, bool) {
		fields, _, _ := unstructured.NestedStringMap(object.Object, path...)
		return controller.SourceRef(fields["kind"], cmp.Or(fields["namespace"], app.Namespace), fields["name"]), fields["name"] != ""
	}
	if source, ok := named("spec", "chart", "spec", "sourceRef"); ok {
		return []apiserver.Ref{apiserver.RefIn(HelmChart, source.Namespace, app.Namespace+"-"+app.Name), source}
	}
	source, ok := named("spec", "chartRef")
	if !ok {
		source, ok = named("spec", "sourceRef")
	}
	switch {
	case !ok:
		return nil
	case source.GroupKind() == HelmChart && app.GroupKind() != HelmChart:
		return append([]apiserver.Ref{source}, SourceChain(home, source)...)
	}
	return []apiserver.Ref{source}
}
