package apiserver

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/gitopsim/gitopsim/apiserver/internal/access"
	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
)

// admission returns the admission chain, and builds it on first use. The caller must hold the world lock.
func (s *Server) admission() admit.Chain {
	if s.chain == nil {
		objects := storedObjects{s.Reader}
		s.chain = admit.New(admit.Config{
			Cluster: admissionHost{objects, s}, Authorizer: access.NewAuthorizer(objects), CallWebhooks: s.config.CallWebhooks,
		})
	}
	return s.chain
}

// storedObjects adapts a Reader to [admit.Objects] and [access.Objects].
type storedObjects struct{ reader Reader }

func (o storedObjects) Get(kind schema.GroupKind, namespace, name string) runtime.Object {
	return o.reader.Get(RefIn(kind, namespace, name))
}

func (o storedObjects) List(kind schema.GroupKind, namespace string) []runtime.Object {
	var objects []runtime.Object
	for _, object := range o.reader.view.Scan(o.reader.table(kind), namespace) {
		objects = append(objects, object.(runtime.Object))
	}
	return objects
}

// admissionHost adapts a Server to [admit.Cluster].
type admissionHost struct {
	storedObjects
	server *Server
}

func (h admissionHost) Scope(kind schema.GroupVersionKind) (namespaced, served bool) {
	resource, served := h.reader.Resource(kind)
	return resource.Namespaced, served
}

func (h admissionHost) Types(kind schema.GroupVersionKind) managedfields.TypeConverter {
	if resource := h.reader.byKind(kind); resource != nil {
		return resource.Types
	}
	return nil
}

func (h admissionHost) Charge(quota *corev1.ResourceQuota) error {
	_, err := h.server.self().UpdateStatus(quota)
	return err
}

func (h admissionHost) Suffix(purpose, subject string) string {
	return suffix(h.server.config.Host.Rand(purpose, h.reader.cluster+"/"+subject))
}

func (h admissionHost) Now() time.Time { return h.server.config.Host.Now() }

func (h admissionHost) Unlocked(work func()) { h.server.config.Host.Unlocked(work) }

func (h admissionHost) Notice(kind schema.GroupKind, name, text string) {
	h.server.notice(RefIn(kind, "", name), text)
}
