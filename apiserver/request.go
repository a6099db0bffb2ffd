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
	ctx         context.Context // carries the recorder of warnings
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

// accept takes the result of decoding a request's body.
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

// judge refuses, warns of or ignores the fields that decoding dropped.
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

// dateOf is the time that a write's field owners record.
func (s *Server) dateOf(q *request) time.Time {
	if q.backlog.Updates > 0 {
		return q.backlog.Last
	}
	return s.config.Host.Now()
}

// contextOf returns a request as Kubernetes' strategies and admission plugins expect to find it.
func (s *Server) contextOf(q *request) context.Context {
	info := &apirequest.RequestInfo{
		IsResourceRequest: true, Verb: q.verb, APIGroup: q.resource.Kind.Group, APIVersion: q.resource.Kind.Version,
		Namespace: q.namespace, Resource: q.resource.Plural, Name: q.name,
	}
	if q.subresource != "scale" { // a scaled object is validated as a whole
		info.Subresource = q.subresource
	}
	ctx := catalog.WithNamespaces(q.ctx, namespaceFinder{s})
	return apirequest.WithUser(apirequest.WithNamespace(apirequest.WithRequestInfo(ctx, info), q.namespace), q.user)
}

type namespaceFinder struct{ server *Server }

func (f namespaceFinder) Namespace(name string) *corev1.Namespace { return f.server.namespace(name) }

// review is a write as admission sees it. Its objects are in their internal form.
type review struct {
	operation   admission.Operation
	kind        schema.GroupVersionKind
	object, old runtime.Object
	options     runtime.Object
}

func (r review) attributes(q *request) admission.Attributes {
	namespace := q.namespace
	if q.resource.Kind.GroupKind() == namespaceKind {
		namespace = q.name // as a namespace's URL is parsed
	}
	return admission.NewAttributesRecord(r.object, r.old, r.kind, namespace, q.name,
		q.resource.GroupVersionResource(), q.subresource, r.operation, r.options, q.dryRun, q.user)
}

// mutate runs mutating admission, which may give up the turn or write other objects.
// Callers from outside are then held to the rights that they may grant.
func (s *Server) mutate(ctx context.Context, q *request, r review) error {
	attributes := r.attributes(q)
	if err := s.admission().Admit(ctx, attributes, q.resource.ObjectInterfaces()); err != nil || !q.external {
		return err
	}
	return access.NewAuthorizer(storedObjects{s.Reader}).CheckEscalation(ctx, attributes)
}

// validate runs validating admission, which may give up the turn or write other objects.
func (s *Server) validate(ctx context.Context, q *request, r review) error {
	return s.admission().Validate(ctx, r.attributes(q), q.resource.ObjectInterfaces())
}

// admit runs both phases of admission, for a write that has no validation between them.
func (s *Server) admit(q *request, r review) error {
	ctx := s.contextOf(q)
	if err := s.mutate(ctx, q, r); err != nil {
		return err
	}
	return s.validate(ctx, q, r)
}
