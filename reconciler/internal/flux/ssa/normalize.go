package ssa

import (
	"crypto/x509"
	"encoding/base64"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gitopsim/gitopsim/internal/builtintype"
)

// Normalize returns a copy of an object in the form that Flux sends. A built-in kind other than a CRD passes through
// its Go type, which drops unknown fields without an error. An object that does not fit its type is left as it is, for
// the API server to refuse.
func Normalize(object *unstructured.Unstructured) *unstructured.Unstructured {
	normal := throughGoType(object)
	if normal == nil {
		normal = object.DeepCopy()
	}
	unstructured.RemoveNestedField(normal.Object, "metadata", "creationTimestamp")
	if normal.GroupVersionKind().GroupKind() == crdKind {
		removeInvalidCABundle(normal)
	} else {
		delete(normal.Object, "status")
	}
	return normal
}

func throughGoType(object *unstructured.Unstructured) *unstructured.Unstructured {
	kind := object.GroupVersionKind()
	typed, isBuiltin := builtintype.New(kind)
	if !isBuiltin || kind.GroupKind() == crdKind || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) != nil {
		return nil
	}
	switch typed := typed.(type) {
	case *corev1.Service:
		for i := range typed.Spec.Ports {
			defaultToTCP(&typed.Spec.Ports[i].Protocol)
		}
	case *corev1.Secret:
		for key, value := range typed.StringData {
			if typed.Data == nil {
				typed.Data = map[string][]byte{}
			}
			typed.Data[key] = []byte(value)
		}
		typed.StringData = nil
	}
	for _, container := range containersOf(typed) {
		for i := range container.Ports {
			defaultToTCP(&container.Ports[i].Protocol)
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil
	}
	return &unstructured.Unstructured{Object: fields}
}

func defaultToTCP(protocol *corev1.Protocol) {
	if *protocol == "" {
		*protocol = corev1.ProtocolTCP
	}
}

func containersOf(object runtime.Object) []corev1.Container {
	switch object := object.(type) {
	case *corev1.Pod:
		return object.Spec.Containers
	case *appsv1.Deployment:
		return object.Spec.Template.Spec.Containers
	case *appsv1.StatefulSet:
		return object.Spec.Template.Spec.Containers
	case *appsv1.DaemonSet:
		return object.Spec.Template.Spec.Containers
	case *appsv1.ReplicaSet:
		return object.Spec.Template.Spec.Containers
	case *batchv1.Job:
		return object.Spec.Template.Spec.Containers
	case *batchv1.CronJob:
		return object.Spec.JobTemplate.Spec.Template.Spec.Containers
	}
	return nil
}

// removeInvalidCABundle removes the dummy value, such as "Cg==", that many CRDs have until a certificate is injected.
// The API server would refuse it.
func removeInvalidCABundle(crd *unstructured.Unstructured) {
	path := []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}
	encoded, _, _ := unstructured.NestedString(crd.Object, path...)
	if encoded == "" {
		return
	}
	if bundle, err := base64.StdEncoding.DecodeString(encoded); err != nil || !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		unstructured.RemoveNestedField(crd.Object, path...)
	}
}
