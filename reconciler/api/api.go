// Package api holds the Go types of Argo CD's custom resources, with Argo CD's
// JSON field names, and converts them to and from stored objects.
//
// The types are also the source of the installed CRDs' schemas. A field is
// required unless it may be omitted or is tagged schema:"optional"; the tags
// enum, pattern, minLength and maxLength become the constraints of those names.
// The contents of a field tagged schema:"open" or "opaque" are checked in part or not at all.
package api

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Where Argo CD's kinds are served.
const (
	Group      = "argoproj.io"
	Version    = "v1alpha1"
	APIVersion = Group + "/" + Version
)

// Well-known names.
const (
	// Namespace is where Argo CD is installed.
	Namespace = "argocd"
	// ConfigMapName is the ConfigMap of Argo CD's settings.
	ConfigMapName = "argocd-cm"
	// ControllerName is the application controller's StatefulSet.
	ControllerName = "argocd-application-controller"
	// DefaultProject is the project of an Application that names none.
	DefaultProject = "default"
	// InClusterServer is the address of the cluster that Argo CD runs in.
	InClusterServer = "https://kubernetes.default.svc"
	// InClusterName is that cluster's name.
	InClusterName = "in-cluster"
)

// Argo CD's kinds.
var (
	ApplicationKind    = schema.GroupKind{Group: Group, Kind: "Application"}
	AppProjectKind     = schema.GroupKind{Group: Group, Kind: "AppProject"}
	ApplicationSetKind = schema.GroupKind{Group: Group, Kind: "ApplicationSet"}
)

// Resource is a pointer to one of this package's kinds.
type Resource interface {
	// GroupVersionKind is the kind's identity, whatever the value's own fields say.
	GroupVersionKind() schema.GroupVersionKind
}

// Decode reads a stored custom resource as a T. The result shares nothing with it.
func Decode[T any](stored runtime.Object) (*T, error) {
	source, ok := stored.(*unstructured.Unstructured)
	if !ok || source == nil {
		return nil, fmt.Errorf("%T is not a custom resource", stored)
	}
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(source.Object, typed); err != nil {
		return nil, fmt.Errorf("%s %s/%s is malformed: %w", source.GetKind(), source.GetNamespace(), source.GetName(), err)
	}
	return typed, nil
}

// Encode returns a resource as an object to store, with its apiVersion and kind set.
func Encode(resource Resource) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(resource)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", resource.GroupVersionKind().Kind, err)
	}
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(resource.GroupVersionKind())
	return object, nil
}
