package target

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/sops"
)

// location is a cluster's address, and the name that it gets if it has to be created.
type location struct{ server, name string }

// locate reads the kubeConfig. Only the address is used: it is never contacted, and credentials are not looked at.
func locate(home apiserver.Reader, spec Spec) (found location, err error) {
	switch config := spec.KubeConfig; {
	case config == nil:
		return location{server: HomeServer}, nil
	case config.SecretRef != nil:
		found, err = fromSecret(home, spec.Namespace, *config.SecretRef)
	case config.ConfigMapRef != nil:
		found, err = fromConfigMap(home, spec.Namespace, config.ConfigMapRef.Name)
	default:
		err = errors.New("invalid .spec.kubeConfig, neither .spec.kubeConfig.provider nor .spec.kubeConfig.secretRef is set")
	}
	found.server = strings.TrimRight(found.server, "/")
	if host := strings.TrimSuffix(found.server, ":443"); host == HomeServer || host == HomeServer+".cluster.local" {
		found.server = HomeServer
	}
	return found, err
}

func fromSecret(home apiserver.Reader, namespace string, from meta.SecretKeyReference) (location, error) {
	ref, name := apiserver.Ref{Kind: "Secret", Namespace: namespace, Name: from.Name}, namespace+"/"+from.Name
	secret, ok := home.Get(ref).(*corev1.Secret)
	if !ok {
		return location{}, fmt.Errorf("unable to read KubeConfig secret '%s' error: %w", name, controller.NotFound(ref))
	}
	key := cmp.Or(from.Key, "value")
	text, ok := secret.Data[key]
	if !ok && from.Key == "" {
		text, ok = secret.Data["value.yaml"]
	}
	if !ok {
		return location{}, fmt.Errorf("KubeConfig secret '%s' does not contain a '%s' key with a kubeconfig", name, key)
	}
	if sops.HasPlaceholder(string(text)) {
		return unknownAddress(ref), nil
	}
	return parseKubeConfig(text)
}

// parseKubeConfig does not use the library's validation, which opens the files that a kubeconfig names.
func parseKubeConfig(text []byte) (location, error) {
	config, err := clientcmd.Load(text)
	if err != nil {
		return location{}, err
	}
	context := config.Contexts[config.CurrentContext]
	switch {
	case context == nil && config.CurrentContext != "":
		return location{}, fmt.Errorf("invalid configuration: [context was not found for specified context: %s, cluster has no server defined]", config.CurrentContext)
	case context == nil || config.Clusters[context.Cluster] == nil:
		return location{}, fmt.Errorf("invalid configuration: %w", clientcmd.ErrEmptyConfig)
	case config.Clusters[context.Cluster].Server == "":
		return location{}, fmt.Errorf("invalid configuration: no server found for cluster %q", context.Cluster)
	}
	return location{config.Clusters[context.Cluster].Server, context.Cluster}, nil
}

// fromConfigMap reads the settings for workload identity. A cloud provider would be asked for a missing address.
func fromConfigMap(home apiserver.Reader, namespace, name string) (location, error) {
	ref := apiserver.Ref{Kind: "ConfigMap", Namespace: namespace, Name: name}
	settings, ok := home.Get(ref).(*corev1.ConfigMap)
	if !ok {
		return location{}, fmt.Errorf("failed to get configmap %s/%s: %w", namespace, name, controller.NotFound(ref))
	}
	if address := settings.Data[meta.KubeConfigKeyAddress]; address != "" {
		return location{address, name}, nil
	}
	return unknownAddress(ref), nil
}

// unknownAddress gives a spoke of its own to each kubeConfig whose address cannot be known.
func unknownAddress(ref apiserver.Ref) location {
	return location{fmt.Sprintf("https://%s.%s.invalid", ref.Name, ref.Namespace), ref.Name}
}
