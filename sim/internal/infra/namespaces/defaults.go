package namespaces

import (
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	defaultAccount = "default"
	rootCAName     = "kube-root-ca.crt"

	// rootCA is a well-formed placeholder certificate that has signed nothing. No container reads it. The real
	// serving certificate is not used because it differs from one run to the next.
	rootCA = `-----BEGIN CERTIFICATE-----
MIIBVTCCAQegAwIBAgIUXMuYC+9biHCAKBz7qHAIy/ffD9YwBQYDK2VwMB8xHTAb
BgNVBAMMFGdpdG9wc2ltLXBsYWNlaG9sZGVyMCAXDTI2MTIyNTE0MjEyOVoYDzIx
MjYxMjAxMTQyMTI5WjAfMR0wGwYDVQQDDBRnaXRvcHNpbS1wbGFjZWhvbGRlcjAq
MAUGAytlcAMhAGvRAf0O9pGu+jewgXDtYoenngvmuv54M015weDomR03o1MwUTAd
BgNVHQ4EFgQUuZDNk/5cqHzKXUqKgMlWHzaXNrkwHwYDVR0jBBgwFoAUuZDNk/5c
qHzKXUqKgMlWHzaXNrkwDwYDVR0TAQH/BAUwAwEB/zAFBgMrZXADQQDMaPFcFYmq
0DiV3TB6QbkT7E/uJc7ak9E41WsGfTDftAv7C66TKjgBZ3+g0lHVz4bcYm6D3IFj
9bUyQYxRlrQG
-----END CERTIFICATE-----
`
)

// Bootstrap creates the default objects in the existing namespaces, so that pods can be created before the
// clock has advanced.
func Bootstrap(client apiserver.Client) error {
	var errs []error
	for _, namespace := range client.List(kube.Namespace, "") {
		errs = append(errs, createDefaults(client, namespace.GetName()))
	}
	return errors.Join(errs...)
}

// DefaultsController returns the controller that keeps the default service account and kube-root-ca.crt in
// every namespace.
func DefaultsController() kube.ControllerSpec {
	return kube.ControllerSpec{
		Name:    "service-account-controller",
		Watches: []schema.GroupKind{kube.Namespace, kube.ServiceAccount, kube.ConfigMap},
		New:     func(env *kube.Env) kube.Controller { return namespaceDefaults{env} },
	}
}

type namespaceDefaults struct{ *kube.Env }

func (d namespaceDefaults) Observe(change apiserver.Change) {
	ref := change.Ref
	if ref.GroupKind() == kube.Namespace {
		// Run before the other controllers react, so that their first pods are not rejected for lack of a service
		// account.
		d.EnqueueAfter(ref, 0)
	} else if change.Old != nil && (ref.Name == defaultAccount || ref.Name == rootCAName) {
		d.Enqueue(apiserver.RefIn(kube.Namespace, "", ref.Namespace))
	}
}

func (d namespaceDefaults) Reconcile(ref apiserver.Ref) error {
	if namespace := d.API.Get(ref); namespace == nil || namespace.GetDeletionTimestamp() != nil {
		return nil
	}
	return createDefaults(d.API, ref.Name)
}

func createDefaults(client apiserver.Client, namespace string) error {
	var accountErr, caErr error
	if client.Get(apiserver.RefIn(kube.ServiceAccount, namespace, defaultAccount)) == nil {
		_, accountErr = client.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: defaultAccount}})
	}
	data := map[string]string{corev1.ServiceAccountRootCAKey: rootCA}
	if ca, exists := client.Get(apiserver.RefIn(kube.ConfigMap, namespace, rootCAName)).(*corev1.ConfigMap); !exists {
		_, caErr = client.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: rootCAName}, Data: data})
	} else if !maps.Equal(ca.Data, data) {
		ca = ca.DeepCopy()
		ca.Data = data
		_, caErr = client.Update(ca)
	}
	return errors.Join(accountErr, caErr)
}
