package catalog

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
)

// ScaleKind is the kind of every scale subresource.
var ScaleKind = autoscalingv1.SchemeGroupVersion.WithKind("Scale")

// Scale holds the paths of the fields behind a kind's scale subresource.
type Scale struct {
	replicas []string
	// These two paths are set only for custom resources.
	observed []string
	selector []string
}

func fieldPath(jsonPath string) []string {
	return strings.Split(strings.TrimPrefix(jsonPath, "."), ".")
}

// Read returns the Scale of an object in the served version, and whether the object sets a replica count.
func (s *Scale) Read(object Object) (scale *autoscalingv1.Scale, given bool, err error) {
	scale = &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{
		Name: object.GetName(), Namespace: object.GetNamespace(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), CreationTimestamp: object.GetCreationTimestamp(),
	}}
	scale.SetGroupVersionKind(ScaleKind)
	if u, ok := object.(*unstructured.Unstructured); ok {
		given, err = s.readCustom(u.Object, scale)
		return scale, given, err
	}
	replicas, observed, labelSelector := workload(object)
	selector, err := metav1.LabelSelectorAsSelector(labelSelector)
	if err != nil {
		return nil, false, err
	}
	scale.Spec.Replicas = ptr.Deref(*replicas, 0)
	scale.Status = autoscalingv1.ScaleStatus{Replicas: observed, Selector: selector.String()}
	return scale, true, nil
}

func (s *Scale) readCustom(content map[string]any, scale *autoscalingv1.Scale) (bool, error) {
	replicas, given, err := unstructured.NestedInt64(content, s.replicas...)
	if err != nil {
		return false, err
	}
	observed, _, err := unstructured.NestedInt64(content, s.observed...)
	if err != nil {
		return false, err
	}
	scale.Spec.Replicas, scale.Status.Replicas = int32(replicas), int32(observed)
	if s.selector != nil {
		scale.Status.Selector, _, err = unstructured.NestedString(content, s.selector...)
	}
	return given, err
}

// Write sets the replica count of a served object, or of a manifest.
func (s *Scale) Write(object Object, count int32) error {
	if u, ok := object.(*unstructured.Unstructured); ok {
		return unstructured.SetNestedField(u.Object, int64(count), s.replicas...)
	}
	replicas, _, _ := workload(object)
	*replicas = &count
	return nil
}

// Path returns the path of the replica count, such as ".spec.replicas".
func (s *Scale) Path() string { return "." + strings.Join(s.replicas, ".") }

func workload(object Object) (replicas **int32, observed int32, selector *metav1.LabelSelector) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Replicas, o.Status.Replicas, o.Spec.Selector
	case *appsv1.ReplicaSet:
		return &o.Spec.Replicas, o.Status.Replicas, o.Spec.Selector
	case *appsv1.StatefulSet:
		return &o.Spec.Replicas, o.Status.Replicas, o.Spec.Selector
	case *corev1.ReplicationController:
		return &o.Spec.Replicas, o.Status.Replicas, &metav1.LabelSelector{MatchLabels: o.Spec.Selector}
	}
	panic(fmt.Sprintf("the built-in table marks %T as scalable, but its replica fields are unknown", object))
}
