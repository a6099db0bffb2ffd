package apiserver

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"

	"github.com/gitopsim/gitopsim/apiserver/internal/access"
	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// request is one operation on a resource, from HTTP or from a Client.
type request struct {
	ctx         context.Context // carries the warning recorder
	verb        string
	resource    *catalog.Resource
	subresource string
	namespace   string
	name        string

	user     user.Info
	manager  string
	actor    string
	external bool
	backlog  Backlog

	dryRun     bool
	validation string // what to do about unknown fields: Ignore, Warn or Strict
}

func (q *request) ref() Ref { return RefIn(q.resource.Stored.GroupKind(), q.namespace, q.name) }

func (q *request) warn(text string) { warning.AddWarning(q.ctx, "", text) }

func (q *request) dryRunOption() []string {
	if q.dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// checkDecoded applies field validation to a decoded request body, and turns a decoding error into a
// BadRequest.
func (q *request) accept(decoded catalog.Decoded, err error) (Object, error) {
	if err == nil {
		if err = q.judge(decoded.Dropped); err != nil {
			err = &catalog.DecodeError{Want: q.resource.Kind, Found: &q.resource.Kind, Err: err}
		}
	}
	if undecodable := (*catalog.DecodeError)(nil); errors.As(err, &undecodable) {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return decoded.Object, err
}

// checkDroppedFields handles the unknown and duplicate fields that decoding dropped. Depending on the
// request's fieldValidation, it returns an error, sends warnings or does nothing.
func (q *request) judge(dropped []error) error {
	switch {
	case len(dropped) == 0 || q.validation == metav1.FieldValidationIgnore:
	case q.validation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(dropped)
	default:
		for _, field := range dropped {
			q.warn(field.Error())
		}
	}
	return nil
}

// managedFieldsTime returns the time that a write records in managedFields.
func (s *Server) dateOf(q *request) time.Time {
	if q.backlog.Updates > 0 {
		return q.backlog.Last
	}
	return s.config.Host.Now()
}

// requestContext returns a context with the request information that Kubernetes' strategies and admission
// plugins expect.
func (s *Server) contextOf(q *request) context.Context {
	info := &apirequest.RequestInfo{
		IsResourceRequest: true, Verb: q.verb, APIGroup: q.resource.Kind.Group, APIVersion: q.resource.Kind.Version,
		Namespace: q.namespace, Resource: q.resource.Plural, Name: q.name,
	}
	if q.subresource != "scale" { // a write to scale is validated as an update of the whole object
		info.Subresource = q.subresource
	}
	ctx := catalog.WithNamespaces(q.ctx, namespaceFinder{s})
	return apirequest.WithUser(apirequest.WithNamespace(apirequest.WithRequestInfo(ctx, info), q.namespace), q.user)
}

type namespaceFinder struct{ server *Server }

func (f namespaceFinder) Namespace(name string) *corev1.Namespace { return f.server.namespace(name) }

// admissionRequest is a write as admission sees it. Its objects are in the internal version.
type review struct {
	operation   admission.Operation
	kind        schema.GroupVersionKind
	object, old runtime.Object
	options     runtime.Object
}

func (r review) attributes(q *request) admission.Attributes {
	namespace := q.namespace
	if q.resource.Kind.GroupKind() == namespaceKind {
		namespace = q.name // Kubernetes parses a Namespace's URL this way
	}
	return admission.NewAttributesRecord(r.object, r.old, r.kind, namespace, q.name,
		q.resource.GroupVersionResource(), q.subresource, r.operation, r.options, q.dryRun, q.user)
}

// runMutatingAdmission runs the mutating phase of admission, which may release the world lock or write other
// objects. For an external request, it then checks that the write is not an RBAC privilege escalation.
func (s *Server) mutate(ctx context.Context, q *request, r review) error {
	attributes := r.attributes(q)
	if err := s.admission().Admit(ctx, attributes, q.resource.ObjectInterfaces()); err != nil || !q.external {
		return err
	}
	return access.NewAuthorizer(storedObjects{s.Reader}).CheckEscalation(ctx, attributes)
}

// runValidatingAdmission runs the validating phase of admission, which may release the world lock or write
// other objects.
func (s *Server) validate(ctx context.Context, q *request, r review) error {
	return s.admission().Validate(ctx, r.attributes(q), q.resource.ObjectInterfaces())
}

// runAdmission runs both phases of admission, for a write that needs no validation between them.
func (s *Server) admit(q *request, r review) error {
	ctx := s.contextOf(q)
	if err := s.mutate(ctx, q, r); err != nil {
		return err
	}
	return s.validate(ctx, q, r)
}
