package ssa

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The labels that name the Kustomization which applied an object.
const (
	NameLabel      = keyPrefix + "name"
	NamespaceLabel = keyPrefix + "namespace"
)

const keyPrefix = "kustomize.toolkit.fluxcd.io/"

// policy is a label or an annotation with which an object asks for other treatment. Its value ignores case.
type policy struct{ key, value string }

var (
	reconcileDisabled = policy{keyPrefix + "reconcile", "disabled"}
	pruneDisabled     = policy{keyPrefix + "prune", "disabled"}
	forceEnabled      = policy{keyPrefix + "force", "enabled"}
	ssaIgnore         = policy{keyPrefix + "ssa", "Ignore"}
	ssaIfNotPresent   = policy{keyPrefix + "ssa", "IfNotPresent"}
	ssaMerge          = policy{keyPrefix + "ssa", "Merge"}
)

// on reports whether any of the objects has the policy. An object may be nil.
func (p policy) on(objects ...metav1.Object) bool {
	for _, object := range objects {
		if object != nil && (strings.EqualFold(label(object, p.key), p.value) || strings.EqualFold(annotation(object, p.key), p.value)) {
			return true
		}
	}
	return false
}

// IsSkipped reports whether a manifest is not applied, because it or the live object has opted out. live may be nil.
func IsSkipped(manifest, live metav1.Object) bool {
	return reconcileDisabled.on(manifest, live) || ssaIgnore.on(manifest, live) || live != nil && ssaIfNotPresent.on(manifest)
}

// label and annotation avoid the copy of the whole map that an unstructured object's getters make.
func label(object metav1.Object, key string) string {
	if u, ok := object.(*unstructured.Unstructured); ok {
		value, _, _ := unstructured.NestedString(u.Object, "metadata", "labels", key)
		return value
	}
	return object.GetLabels()[key]
}

func annotation(object metav1.Object, key string) string {
	if u, ok := object.(*unstructured.Unstructured); ok {
		value, _, _ := unstructured.NestedString(u.Object, "metadata", "annotations", key)
		return value
	}
	return object.GetAnnotations()[key]
}
