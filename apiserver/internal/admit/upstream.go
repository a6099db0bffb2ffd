package admit

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	nodeclient "k8s.io/client-go/kubernetes/typed/node/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
)

// upstreamPlugin returns one of Kubernetes' own admission plugins, set up to read from the store.
func upstreamPlugin(register func(*admission.Plugins), objects Objects) admission.Interface {
	registry := admission.NewPlugins()
	register(registry)
	plugin, err := registry.InitPlugin(registry.Registered()[0], nil, pluginInitializer{objects})
	if err != nil {
		panic(fmt.Errorf("an admission plugin has a dependency that pluginInitializer does not supply: %w", err))
	}
	return plugin
}

// pluginInitializer injects the dependencies that a plugin asks for.
type pluginInitializer struct{ objects Objects }

func (s pluginInitializer) Initialize(plugin admission.Interface) {
	if wants, ok := plugin.(initializer.WantsEffectiveVersion); ok {
		wants.InspectEffectiveVersion(compatibility.DefaultBuildEffectiveVersion())
	}
	if wants, ok := plugin.(initializer.WantsFeatures); ok {
		wants.InspectFeatureGates(feature.DefaultFeatureGate)
	}
	if wants, ok := plugin.(initializer.WantsExternalKubeClientSet); ok {
		wants.SetExternalKubeClientSet(fallbackClient{})
	}
	if wants, ok := plugin.(initializer.WantsExternalKubeInformerFactory); ok {
		wants.SetExternalKubeInformerFactory(storedInformers{objects: s.objects})
	}
}

// fallbackClient is the client that plugins use when their lister does not find an object, in case the
// lister's cache is behind. These listers read the store and are never behind, so the client reports the
// object as not found.
type fallbackClient struct{ kubernetes.Interface }

func (fallbackClient) CoreV1() coreclient.CoreV1Interface { return fallbackCoreV1{} }
func (fallbackClient) NodeV1() nodeclient.NodeV1Interface { return fallbackNodeV1{} }

type (
	fallbackCoreV1          struct{ coreclient.CoreV1Interface }
	fallbackNodeV1          struct{ nodeclient.NodeV1Interface }
	fallbackNamespaces      struct{ coreclient.NamespaceInterface }
	fallbackServiceAccounts struct {
		coreclient.ServiceAccountInterface
	}
	fallbackRuntimeClasses struct {
		nodeclient.RuntimeClassInterface
	}
)

func (fallbackCoreV1) Namespaces() coreclient.NamespaceInterface { return fallbackNamespaces{} }
func (fallbackCoreV1) ServiceAccounts(string) coreclient.ServiceAccountInterface {
	return fallbackServiceAccounts{}
}
func (fallbackNodeV1) RuntimeClasses() nodeclient.RuntimeClassInterface {
	return fallbackRuntimeClasses{}
}

func (fallbackNamespaces) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	return nil, apierrors.NewNotFound(corev1.Resource("namespaces"), name)
}

func (fallbackRuntimeClasses) Get(_ context.Context, name string, _ metav1.GetOptions) (*nodev1.RuntimeClass, error) {
	return nil, apierrors.NewNotFound(nodev1.Resource("runtimeclasses"), name)
}

// Get returns the default ServiceAccount even before its controller has created it. A real server sleeps
// until the account appears, which would take forever on a paused clock.
func (fallbackServiceAccounts) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ServiceAccount, error) {
	if name == serviceaccount.DefaultServiceAccountName {
		return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("serviceaccounts"), name)
}
