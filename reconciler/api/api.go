// Package api holds the Go types of Argo CD's custom resources, with Argo CD's JSON field names, and converts
// them to and from stored objects.
//
// The schemas of the installed CRDs are generated from these types and their struct tags:
//   - A field is required unless it has omitempty, omitzero or schema:"optional".
//   - The tags enum, pattern, minLength and maxLength become the constraints of the same names.
//   - A field tagged schema:"open" also accepts unknown fields.
//   - A field tagged schema:"opaque" is only checked for the presence of its required fields.
package api

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/internal/jsonvalue"
)

// The API group and version of Argo CD's kinds.
const (
	Group      = "argoproj.io"
	Version    = "v1alpha1"
	APIVersion = Group + "/" + Version
)

// Well-known names.
const (
	// Namespace is the namespace that Argo CD is installed in.
	Namespace = "argocd"
	// ConfigMapName is the name of the ConfigMap that holds Argo CD's settings.
	ConfigMapName = "argocd-cm"
	// ControllerName is the name of the application controller's StatefulSet.
	ControllerName = "argocd-application-controller"
	// DefaultProject is the project of an Application whose spec.project is empty.
	DefaultProject = "default"
	// InClusterServer is the address of the cluster that Argo CD runs in.
	InClusterServer = "https://kubernetes.default.svc"
	// InClusterName is the name of the cluster that Argo CD runs in.
	InClusterName = "in-cluster"
)

// Argo CD's kinds.
var (
	ApplicationKind    = schema.GroupKind{Group: Group, Kind: "Application"}
	AppProjectKind     = schema.GroupKind{Group: Group, Kind: "AppProject"}
	ApplicationSetKind = schema.GroupKind{Group: Group, Kind: "ApplicationSet"}
)

// Resource is a pointer to an Application, AppProject, ApplicationSet or GeneratorAnswer.
type Resource interface {
	// GroupVersionKind returns the group, version and kind of the Go type, even if TypeMeta is empty.
	GroupVersionKind() schema.GroupVersionKind
}

// Decode converts a stored custom resource to a T. The result shares no memory with the stored object.
func Decode[T any](stored runtime.Object) (*T, error) {
	source, ok := stored.(*unstructured.Unstructured)
	if !ok || source == nil {
		return nil, fmt.Errorf("%T is not a custom resource", stored)
	}
	typed := new(T)
	if err := jsonvalue.Decode(source.Object, nil, typed); err != nil {
		return nil, fmt.Errorf("%s %s/%s is malformed: %w", source.GetKind(), source.GetNamespace(), source.GetName(), err)
	}
	return typed, nil
}

// Encode converts a resource to an unstructured object, with its apiVersion and kind set.
func Encode(resource Resource) (*unstructured.Unstructured, error) {
	fields, err := jsonvalue.Encode(resource, nil)
	if err != nil {
		return nil, fmt.Errorf("encoding %s: %w", resource.GroupVersionKind().Kind, err)
	}
	object := &unstructured.Unstructured{Object: fields}
	object.SetGroupVersionKind(resource.GroupVersionKind())
	return object, nil
}
