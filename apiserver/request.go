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
	deferred DeferredUpdates
	// checkAccess is set if RBAC applies to what only the pipeline can tell: that the write creates the object, or
	// grants a permission.
	checkAccess bool

	dryRun          bool
	fieldValidation string // what to do about unknown fields: Ignore, Warn or Strict
}

func (req *request) ref() Ref {
	return RefIn(req.resource.StorageKind.GroupKind(), req.namespace, req.name)
}

func (req *request) warn(text string) { warning.AddWarning(req.ctx, "", text) }

func (req *request) dryRunOption() []string {
	if req.dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// checkDecoded applies field validation to a decoded request body, and turns a decoding error into a
// BadRequest.
func (req *request) checkDecoded(decoded catalog.Decoded, err error) (Object, error) {
	if err == nil {
		if err = req.checkDroppedFields(decoded.Dropped); err != nil {
			err = &catalog.DecodeError{Want: req.resource.Kind, Found: &req.resource.Kind, Err: err}
		}
	}
	if undecodable := (*catalog.DecodeError)(nil); errors.As(err, &undecodable) {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return decoded.Object, err
}

// managedFieldsTime returns the time that a write records in managedFields.
func (s *Server) managedFieldsTime(req *request) time.Time {
	if req.deferred.Updates > 0 {
		return req.deferred.Last
	}
	return s.config.Host.Now()
}

// requestContext returns a context with the request information that Kubernetes' strategies and admission
// plugins expect.
func (s *Server) requestContext(req *request) context.Context {
	info := &apirequest.RequestInfo{
		IsResourceRequest: true, Verb: req.verb, APIGroup: req.resource.Kind.Group, APIVersion: req.resource.Kind.Version,
		Namespace: req.namespace, Resource: req.resource.Plural, Name: req.name,
	}
	if req.subresource != "scale" { // a write to scale is validated as an update of the whole object
		info.Subresource = req.subresource
	}
	ctx := catalog.WithNamespaces(req.ctx, namespaceFinder{s})
	return apirequest.WithUser(apirequest.WithNamespace(apirequest.WithRequestInfo(ctx, info), req.namespace), req.user)
}

type namespaceFinder struct{ server *Server }

func (f namespaceFinder) Namespace(name string) *corev1.Namespace { return f.server.namespace(name) }
