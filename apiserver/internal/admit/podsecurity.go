package admit

import (
	"context"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/security/podsecurity"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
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
			return upstreamPlugin(podsecurity.Register, objects).(admission.ValidationInterface)
		}),
	}
}

func (p podSecurity) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	labels, found := p.namespaceLabels(a)
	if !found || shortcuts.Enabled() && !hasPodSecurityLabel(labels) {
		return nil
	}
	return p.plugin().Validate(ctx, a, o)
}

func hasPodSecurityLabel(labels map[string]string) bool {
	for label := range labels {
		if strings.HasPrefix(label, "pod-security.kubernetes.io/") {
			return true
		}
	}
	return false
}

// namespaceLabels returns the labels of the Namespace that is being written, or of the namespace that the object is in.
func (p podSecurity) namespaceLabels(a admission.Attributes) (labels map[string]string, found bool) {
	if namespace, ok := a.GetObject().(*core.Namespace); ok {
		return namespace.Labels, true
	}
	if namespace := get[corev1.Namespace](p.objects, namespaceKind, "", a.GetNamespace()); namespace != nil {
		return namespace.Labels, true
	}
	return nil, false
}
