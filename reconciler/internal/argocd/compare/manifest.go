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

// NamespaceRef returns the reference to a Namespace.
func NamespaceRef(name string) apiserver.Ref { return apiserver.RefIn(NamespaceKind, "", name) }

// Manifest is a desired object that is ready to apply. Manifests are shared, so never modify one.
type Manifest struct {
	Ref         apiserver.Ref
	Object      *unstructured.Unstructured
	Annotations annotations.Parsed
	// File and Line locate the manifest in its source, if that is known.
	File string
	Line int
}

// Prepare turns a rendered object into a manifest by setting its namespace and its tracking metadata. It does
// not modify the rendered object.
func (s Scope) Prepare(rendered map[string]any) (*Manifest, error) {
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
	// A CRD gets no tracking ID, so it is never pruned. The exception is a CRD whose manifest wrongly declares a
	// namespace.
	if kind != CRDKind || declared != "" {
		if err := s.Tracker().SetTracking(object, s.App.InstanceName(), destination); err != nil {
			return nil, fmt.Errorf("failed to set app instance tracking info on manifest: %w", err)
		}
	}
	if namespaced && declared == "" {
		object.SetNamespace(destination)
	}
	return manifestOf(object), nil
}

func manifestOf(object *unstructured.Unstructured) *Manifest {
	return &Manifest{Ref: apiserver.RefTo(object), Object: object, Annotations: annotations.Parse(object)}
}

// ManagedNamespace returns the Namespace that CreateNamespace=true applies.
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
