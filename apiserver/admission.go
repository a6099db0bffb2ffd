package apiserver

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/access"
	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
)

// admission returns the admission chain, and builds it on first use. The caller must hold the world lock.
func (s *Server) admission() *admit.Chain {
	if s.chain == nil {
		objects := storedObjects{s.Reader}
		cluster, authorizer := admissionHost{objects, s}, access.NewAuthorizer(objects)
		s.chain = admit.New(admit.Config{
			Cluster: cluster, Authorizer: authorizer, CallWebhooks: s.config.CallWebhooks,
			InProcess: policy.Admission{Runners: s.policies, Webhooks: admit.NewWebhookMatcher(cluster, authorizer)},
		})
	}
	return s.chain
}

// admissionTarget returns the target of a write to a resource, or to a subresource that takes the same kind.
func admissionTarget(resource *catalog.Resource, subresource string) admit.Target {
	return admit.Target{Kind: resource.Kind.GroupKind(), Resource: resource.GroupResource(), Subresource: subresource}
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

func (h admissionHost) Count(kind schema.GroupKind) int {
	return h.reader.view.Len(h.reader.table(kind))
}

func (h admissionHost) RulesVersion() uint64 {
	return h.server.ruleWrites + uint64(h.server.config.Store.RestoreCount())
}

func (h admissionHost) Scope(kind schema.GroupVersionKind) (namespaced, served bool) {
	resource, served := h.reader.Resource(kind)
	return resource.Namespaced, served
}

func (h admissionHost) TypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	if resource := h.reader.byKind(kind); resource != nil {
		return resource.Types
	}
	return nil
}

func (h admissionHost) UpdateQuotaStatus(quota *corev1.ResourceQuota) error {
	_, err := h.server.internalClient().UpdateStatus(quota)
	return err
}

func (h admissionHost) NameSuffix(purpose, subject string) string {
	return nameSuffix(h.server.config.Host.Rand(purpose, h.reader.cluster+"/"+subject))
}

func (h admissionHost) Now() time.Time { return h.server.config.Host.Now() }

func (h admissionHost) Unlocked(work func()) { h.server.config.Host.Unlocked(work) }

func (h admissionHost) Notice(kind schema.GroupKind, name, text string) {
	h.server.notice(RefIn(kind, "", name), text)
}

// admissionRequest is a write as admission sees it. Its objects are in the internal version.
type admissionRequest struct {
	operation   admission.Operation
	kind        schema.GroupVersionKind
	object, old runtime.Object
	options     runtime.Object
}

func (r admissionRequest) attributes(req *request) admission.Attributes {
	namespace := req.namespace
	if req.resource.Kind.GroupKind() == namespaceKind {
		namespace = req.name // Kubernetes parses a Namespace's URL this way
	}
	return admission.NewAttributesRecord(r.object, r.old, r.kind, namespace, req.name,
		req.resource.GroupVersionResource(), req.subresource, r.operation, r.options, req.dryRun, req.user)
}

// runMutatingAdmission runs the mutating phase of admission, which may release the world lock or write other
// objects. If RBAC applies to the request, it then checks that the write is not an RBAC privilege escalation.
func (s *Server) runMutatingAdmission(ctx context.Context, req *request, r admissionRequest) error {
	attributes := r.attributes(req)
	if err := s.admission().Admit(ctx, attributes, req.resource.ObjectInterfaces()); err != nil || !req.checkAccess {
		return err
	}
	return access.NewAuthorizer(storedObjects{s.Reader}).CheckEscalation(ctx, attributes)
}

// runValidatingAdmission runs the validating phase of admission, which may release the world lock or write
// other objects.
func (s *Server) runValidatingAdmission(ctx context.Context, req *request, r admissionRequest) error {
	return s.admission().Validate(ctx, r.attributes(req), req.resource.ObjectInterfaces())
}

// runAdmission runs both phases of admission, for a write that needs no validation between them.
func (s *Server) runAdmission(req *request, r admissionRequest) error {
	ctx := s.requestContext(req)
	if err := s.runMutatingAdmission(ctx, req, r); err != nil {
		return err
	}
	return s.runValidatingAdmission(ctx, req, r)
}
