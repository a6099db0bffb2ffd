// Package tree builds an Application's resource tree by following owner references down from its objects to
// their pods. It also finds orphaned resources, which belong to no Application.
package tree

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
)

var claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}

// Walker builds trees from the objects that one Application can see.
type Walker struct {
	Cluster apiserver.Reader
	// Visible returns false for objects that the settings exclude or the project forbids.
	Visible func(apiserver.Ref) bool
}

// Node is an object with its dependents.
type Node struct {
	Object   apiserver.Object
	Children []Node
}

// Build returns the visible roots with their descendants. An object with several owners appears only under
// the first owner that is visited.
func (w Walker) Build(roots []apiserver.Object) []Node {
	return w.build(roots, map[apiserver.Ref]bool{})
}

func (w Walker) build(objects []apiserver.Object, seen map[apiserver.Ref]bool) []Node {
	var nodes []Node
	for _, object := range objects {
		if ref := apiserver.RefTo(object); !seen[ref] && w.Visible(ref) {
			seen[ref] = true
			children := append(w.Cluster.Owned(object.GetUID()), w.claims(object)...)
			nodes = append(nodes, Node{Object: object, Children: w.build(children, seen)})
		}
	}
	return nodes
}

// claims returns a StatefulSet's PersistentVolumeClaims, which are linked to it only by their names.
func (w Walker) claims(object apiserver.Object) []apiserver.Object {
	set, ok := object.(*appsv1.StatefulSet)
	if !ok || len(set.Spec.VolumeClaimTemplates) == 0 {
		return nil
	}
	return slices.DeleteFunc(w.Cluster.List(claimKind, set.Namespace), func(claim apiserver.Object) bool {
		return !slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
			ordinal, named := strings.CutPrefix(claim.GetName(), template.Name+"-"+set.Name+"-")
			_, err := strconv.ParseUint(ordinal, 10, 32)
			return named && err == nil
		})
	})
}

// Each visits every object in the trees, parents first.
func Each(nodes []Node, visit func(apiserver.Object)) {
	for _, node := range nodes {
		visit(node.Object)
		Each(node.Children, visit)
	}
}

// Orphans returns the trees in a namespace whose roots have no owner. It skips the roots for which ignore
// returns true.
func (w Walker) Orphans(namespace string, ignore func(apiserver.Object) bool) []Node {
	if namespace == "" {
		return nil
	}
	var roots []apiserver.Object
	listed, claimed := map[schema.GroupKind]bool{}, map[apiserver.Object]bool{}
	for _, resource := range w.Cluster.Resources() {
		kind := resource.Kind.GroupKind()
		if !resource.Namespaced || listed[kind] || !w.Visible(apiserver.RefIn(kind, namespace, "")) {
			continue
		}
		listed[kind] = true
		for _, object := range w.Cluster.List(kind, namespace) {
			for _, claim := range w.claims(object) {
				claimed[claim] = true
			}
			if len(object.GetOwnerReferences()) == 0 && !isServiceAccountToken(object) && !ignore(object) {
				roots = append(roots, object)
			}
		}
	}
	return w.Build(slices.DeleteFunc(roots, func(object apiserver.Object) bool { return claimed[object] }))
}

// isServiceAccountToken reports whether an object is a token Secret, which counts as a child of its
// ServiceAccount.
func isServiceAccountToken(object apiserver.Object) bool {
	secret, ok := object.(*corev1.Secret)
	return ok && secret.Type == corev1.SecretTypeServiceAccountToken && secret.Annotations[corev1.ServiceAccountUIDKey] != ""
}
