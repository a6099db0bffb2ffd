package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/content"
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

	versioned             *admission.VersionedAttributes
	header                content.Value // the AdmissionRequest, without its objects and its uid
	namespace             *corev1.Namespace
	objectValue, oldValue content.Value
	object, old, review   map[string]any
}

// NewRequest returns a request that does not come from admission, such as an audit's. The objects must have their
// apiVersion and kind. Either may be nil.
func NewRequest(cluster Cluster, operation admission.Operation, object, old Object) *Request {
	subject := cmp.Or(object, old)
	kind, namespace := subject.GetObjectKind().GroupVersionKind(), subject.GetNamespace()
	if kind.GroupKind() == NamespaceKind {
		namespace = subject.GetName()
	}
	resource, _ := cluster.Resource(kind)
	attributes := admission.NewAttributesRecord(object, old, kind, namespace, subject.GetName(),
		kind.GroupVersion().WithResource(resource.Plural), "", operation, nil, false, &user.DefaultInfo{})
	return &Request{Attributes: attributes, Cluster: cluster, ctx: context.Background()}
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
	if r.namespace == nil {
		r.namespace, _ = r.Cluster.Get(RefIn(NamespaceKind, "", r.GetNamespace())).(*corev1.Namespace)
	}
	return r.namespace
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

// InOtherVersions returns the request as a webhook with matchPolicy Equivalent is sent it, if the webhook's rules name
// only another version of the resource. Outside admission there are none.
func (r *Request) InOtherVersions() (requests []*Request) {
	if r.interfaces == nil {
		return nil
	}
	mapper := r.interfaces.GetEquivalentResourceMapper()
	for _, resource := range mapper.EquivalentResourcesFor(r.GetResource(), r.GetSubresource()) {
		if resource != r.GetResource() {
			attributes := inVersion{r.Attributes, resource, mapper.KindFor(resource, r.GetSubresource())}
			requests = append(requests, &Request{Attributes: attributes, Cluster: r.Cluster, ctx: r.ctx, interfaces: r.interfaces, webhooks: r.webhooks})
		}
	}
	return requests
}

type inVersion struct {
	admission.Attributes
	resource schema.GroupVersionResource
	kind     schema.GroupVersionKind
}

func (a inVersion) GetResource() schema.GroupVersionResource { return a.resource }
func (a inVersion) GetKind() schema.GroupVersionKind         { return a.kind }

// Object returns the object being written, or nil for a deletion.
func (r *Request) Object() map[string]any { return r.decode("object", &r.object) }

// OldObject returns the stored object, or nil for a creation.
func (r *Request) OldObject() map[string]any { return r.decode("oldObject", &r.old) }

func (r *Request) decode(field string, cached *map[string]any) map[string]any {
	if *cached == nil {
		value, _ := r.Field(field)
		*cached, _ = value.JSON().(map[string]any)
	}
	return *cached
}

// Field returns a field of the AdmissionRequest that a webhook would be sent, and converts no more than is then read of
// it. The further field namespaceObject is the Namespace that the object is in.
func (r *Request) Field(name string) (value content.Value, present bool) {
	switch name {
	case "object":
		return valueOf(r.Versioned().VersionedObject.Object(), &r.objectValue), true
	case "oldObject":
		return valueOf(r.Versioned().VersionedOldObject.Object(), &r.oldValue), true
	case "operation":
		return content.Decoded(string(r.GetOperation())), true
	case "uid":
		identity := fmt.Sprint(r.Cluster.Now().UnixNano(), r.GetOperation(), r.subject())
		return content.Decoded(uuid.NewSHA1(uuid.Nil, []byte(identity)).String()), true //nolint:forbidigo // a hash, not a random source
	case "namespaceObject":
		if namespace := r.Namespace(); namespace != nil {
			return content.Of(namespace), true
		}
		return content.Value{}, false
	}
	return r.reviewHeader().Field(name)
}

func valueOf(object runtime.Object, cached *content.Value) content.Value {
	if object != nil && cached.Kind() == content.Null {
		*cached = content.Of(object)
	}
	return *cached
}

func (r *Request) reviewHeader() content.Value {
	if r.header.Kind() == content.Null {
		r.header = content.Of(cel.CreateAdmissionRequest(r.Attributes, metav1.GroupVersionResource(r.GetResource()), metav1.GroupVersionKind(r.GetKind())))
	}
	return r.header
}

// Review returns the whole AdmissionRequest.
func (r *Request) Review() map[string]any {
	if r.review == nil {
		uid, _ := r.Field("uid")
		r.review = maps.Clone(r.reviewHeader().JSON().(map[string]any))
		r.review["uid"], r.review["object"], r.review["oldObject"] = uid.JSON(), orNull(r.Object()), orNull(r.OldObject())
	}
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
func orNull(object map[string]any) any {
	if object == nil {
		return nil
	}
	return object
}
