package compare

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
)

// The kinds that other objects depend on.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// NamespaceRef names a namespace.
func NamespaceRef(name string) apiserver.Ref { return apiserver.RefIn(NamespaceKind, "", name) }

// Manifest is a desired object, ready to apply. It is shared: never change one.
type Manifest struct {
	Ref    apiserver.Ref
	Object *unstructured.Unstructured
	Marks  annotations.Marks
	// File and Line are where it was written, if that is known.
	File string
	Line int
}

// Place makes a manifest of a rendered object, which it leaves untouched.
func (s Scope) Place(rendered map[string]any) (*Manifest, error) {
	object := &unstructured.Unstructured{Object: maps.Clone(rendered)}
	if metadata, ok := rendered["metadata"]; ok {
		object.Object["metadata"] = runtime.DeepCopyJSONValue(metadata)
	}
	kind, declared, destination := object.GroupVersionKind().GroupKind(), object.GetNamespace(), s.App.Spec.Destination.Namespace
	resource, served := s.Client.Resource(kind.WithVersion(""))
	namespaced := resource.Namespaced || !served
	if !namespaced {
		object.SetNamespace("")
	}
	// A CRD gets no id, so that it is never pruned, unless a stray namespace had to be taken off it.
	if kind != CRDKind || declared != "" {
		if err := s.Tracker().Stamp(object, s.App.InstanceName(), destination); err != nil {
			return nil, fmt.Errorf("failed to set app instance tracking info on manifest: %w", err)
		}
	}
	if namespaced && declared == "" {
		object.SetNamespace(destination)
	}
	return manifestOf(object), nil
}

func manifestOf(object *unstructured.Unstructured) *Manifest {
	return &Manifest{Ref: apiserver.RefTo(object), Object: object, Marks: annotations.Of(object)}
}

// ManagedNamespace is the destination namespace as CreateNamespace=true applies it.
func ManagedNamespace(name string, metadata *api.ManagedNamespaceMetadata) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(NamespaceKind.WithVersion(corev1.SchemeGroupVersion.Version))
	object.SetName(name)
	if metadata != nil {
		annotations := map[string]string{}
		maps.Copy(annotations, metadata.Annotations)
		annotations[api.AnnotationSyncOptions] = "ServerSideApply=true"
		object.SetLabels(metadata.Labels)
		object.SetAnnotations(annotations)
	}
	return object
}

// Images returns the images of the containers in a pod, or in a workload's pod template.
func Images(object *unstructured.Unstructured) []string {
	for _, path := range [][]string{
		{"spec", "containers"},
		{"spec", "template", "spec", "containers"},
		{"spec", "jobTemplate", "spec", "template", "spec", "containers"},
	} {
		field, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		containers, found := field.([]any)
		if !found {
			continue
		}
		var images []string
		for _, container := range containers {
			fields, _ := container.(map[string]any)
			if image, ok := fields["image"].(string); ok {
				images = append(images, image)
			}
		}
		return images
	}
	return nil
}
