package policy

import (
	"context"
	"fmt"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
)

// NamespaceKind is the kind of a Namespace.
var NamespaceKind = schema.GroupKind{Kind: "Namespace"}

// Request is a write as a webhook sees it. Its objects are converted on first use, so a rule that does not match by
// kind, namespace or labels costs nearly nothing. The maps that it returns are shared, and must not be changed.
//
// As in Kubernetes, GetNamespace returns a Namespace's own name, and GetName is empty while an object with a
// generateName is being mutated.
type Request struct {
	// Attributes has the operation, kind, resource, name and user. Its own objects are in the internal version: use
	// Object and OldObject.
	admission.Attributes
	Cluster Cluster

	ctx        context.Context
	interfaces admission.ObjectInterfaces // nil outside admission
	webhooks   admit.WebhookMatcher       // nil outside admission

	versioned           *admission.VersionedAttributes
	object, old, review map[string]any
}

// NewRequest returns a request that does not come from admission, such as an audit's. The objects must have their
// apiVersion and kind. Either may be nil, and so may the user.
func NewRequest(cluster Cluster, operation admission.Operation, object, old map[string]any, requester user.Info) *Request {
	var subject *unstructured.Unstructured
	wrap := func(content map[string]any) runtime.Object {
		if content == nil {
			return nil
		}
		subject = &unstructured.Unstructured{Object: content}
		return subject
	}
	before, after := wrap(old), wrap(object)
	kind, namespace := subject.GroupVersionKind(), subject.GetNamespace()
	if kind.GroupKind() == NamespaceKind {
		namespace = subject.GetName()
	}
	if requester == nil {
		requester = &user.DefaultInfo{}
	}
	resource, _ := cluster.Resource(kind)
	attributes := admission.NewAttributesRecord(after, before, kind, namespace, subject.GetName(),
		kind.GroupVersion().WithResource(resource.Plural), "", operation, nil, false, requester)
	return &Request{Attributes: attributes, Cluster: cluster, ctx: context.Background(), object: object, old: old}
}

// Metadata returns the metadata of the object or, for a deletion, of the old object. It converts nothing. It is nil
// for a request without either, such as a pod's exec.
func (r *Request) Metadata() metav1.Object {
	if object, ok := r.GetObject().(metav1.Object); ok {
		return object
	}
	old, _ := r.GetOldObject().(metav1.Object)
	return old
}

// Namespace returns the Namespace that the object is in, or nil if the object is cluster-scoped.
func (r *Request) Namespace() *corev1.Namespace {
	if r.GetNamespace() == "" || r.GetKind().GroupKind() == NamespaceKind {
		return nil
	}
	namespace, _ := r.Cluster.Get(RefIn(NamespaceKind, "", r.GetNamespace())).(*corev1.Namespace)
	return namespace
}

// Versioned returns the request with its objects in the version that was written, as Kubernetes' CEL code takes it.
func (r *Request) Versioned() *admission.VersionedAttributes {
	if r.versioned == nil {
		var err error
		if r.versioned, err = admission.NewVersionedAttributes(r.Attributes, r.GetKind(), r.interfaces); err != nil {
			panic(fmt.Errorf("an object does not convert back to the version that it was written in: %w", err))
		}
	}
	return r.versioned
}

// Object returns the object being written, or nil for a deletion.
func (r *Request) Object() map[string]any {
	if r.object == nil && r.GetObject() != nil {
		r.object = contentOf(r.Versioned().VersionedObject.Object())
	}
	return r.object
}

// OldObject returns the stored object, or nil for a creation.
func (r *Request) OldObject() map[string]any {
	if r.old == nil && r.GetOldObject() != nil {
		r.old = contentOf(r.Versioned().VersionedOldObject.Object())
	}
	return r.old
}

// Review returns the AdmissionRequest that a webhook would be sent.
func (r *Request) Review() map[string]any {
	if r.review != nil {
		return r.review
	}
	request := cel.CreateAdmissionRequest(r.Attributes, metav1.GroupVersionResource(r.GetResource()), metav1.GroupVersionKind(r.GetKind()))
	r.review = contentOf(request)
	identity := fmt.Sprint(r.Cluster.Now().UnixNano(), r.GetOperation(), r.subject())
	r.review["uid"] = uuid.NewSHA1(uuid.Nil, []byte(identity)).String() //nolint:forbidigo // a hash, not a random source
	r.review["object"], r.review["oldObject"] = orNull(r.Object()), orNull(r.OldObject())
	return r.review
}

// Rand returns a seeded random number. A dry run does not change the numbers that real writes get.
func (r *Request) Rand(purpose string) uint64 {
	if r.IsDryRun() {
		purpose = "dry-run " + purpose
	}
	return r.Cluster.Rand(purpose, r.subject())
}

// MatchesWebhook reports whether the cluster has a webhook of that name, as it does when the engine's own chart is
// installed, and if so whether the webhook's rules, selectors and conditions match the request.
func (r *Request) MatchesWebhook(name string) (matches, configured bool) {
	if r.webhooks == nil {
		return false, false
	}
	return r.webhooks(r.ctx, name, r.Attributes, r.interfaces)
}

func (r *Request) subject() string {
	return r.GetKind().GroupKind().String() + "/" + r.GetNamespace() + "/" + r.GetName()
}

// orNull keeps a nil map from becoming a value that is not nil.
func orNull(content map[string]any) any {
	if content == nil {
		return nil
	}
	return content
}
