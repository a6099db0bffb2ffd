package apiserver

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"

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
