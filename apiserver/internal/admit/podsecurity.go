package admit

import (
	"context"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/security/podsecurity"
)

// podSecurity wraps Kubernetes' PodSecurity plugin. As a fast path, it skips the plugin for namespaces that
// have no pod-security label. Those are privileged, so most clusters never have to initialise the plugin.
type podSecurity struct {
	*admission.Handler
	objects Objects
	plugin  func() admission.ValidationInterface
}

func newPodSecurity(objects Objects) podSecurity {
	return podSecurity{
		Handler: admission.NewHandler(admission.Create, admission.Update),
		objects: objects,
		plugin: sync.OnceValue(func() admission.ValidationInterface {
			return upstream(podsecurity.Register, objects).(admission.ValidationInterface)
		}),
	}
}

func (p podSecurity) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	for label := range p.namespaceLabels(a) {
		if strings.HasPrefix(label, "pod-security.kubernetes.io/") {
			return p.plugin().Validate(ctx, a, o)
		}
	}
	return nil
}

func (p podSecurity) namespaceLabels(a admission.Attributes) map[string]string {
	if namespace, ok := a.GetObject().(*core.Namespace); ok {
		return namespace.Labels
	}
	if namespace := get[corev1.Namespace](p.objects, namespaceKind, "", a.GetNamespace()); namespace != nil {
		return namespace.Labels
	}
	return nil
}
