package apiserver

import (
	"context"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/pkg/apis/authentication"

	"github.com/gitopsim/gitopsim/apiserver/internal/access"
	"github.com/gitopsim/gitopsim/apiserver/internal/admit"
	"github.com/gitopsim/gitopsim/apiserver/internal/catalog"
)

// caller is the user of an HTTP request, with the secret of the handler that authenticated the request. That
// secret signs and verifies the tokens of the user's TokenRequests and TokenReviews.
type caller struct {
	user.Info
	secret string
}

// authenticate returns the user that a request acts as. It runs without the world lock, so it reads from a
// snapshot.
func (s *Server) authenticate(snapshot Reader, r *http.Request, token string) (user.Info, error) {
	tokens := access.Tokens{Objects: storedObjects{snapshot}, Secret: token, Now: s.config.Host.TimeAt(snapshot.view)}
	who, err := access.Authenticate(r, tokens)
	if err != nil {
		return nil, err
	}
	return caller{who, token}, nil
}

// authorize returns a Forbidden error unless an HTTP request is allowed. With a Reader of a snapshot, it does
// not need the world lock.
func (s *Server) authorize(snapshot Reader, attributes authorizer.Attributes) error {
	return access.NewAuthorizer(storedObjects{snapshot}).Check(context.Background(), attributes)
}

// Check returns a Forbidden error if Authorize is set and RBAC does not allow the client's user a verb on an object,
// or on a collection if the name is empty. Reads are not checked unless the caller does so with Check.
func (c Client) Check(verb string, ref Ref) error {
	if !c.Authorize {
		return nil
	}
	kind := ref.GroupKind().WithVersion("")
	resource := c.byKind(kind)
	if resource == nil {
		return noSuchKind(kind)
	}
	return c.check(verb, resource, "", ref.Namespace, ref.Name)
}

func (c Client) check(verb string, resource *catalog.Resource, subresource, namespace, name string) error {
	if !c.Authorize {
		return nil
	}
	if verb == "create" && subresource == "" {
		name = "" // the URL of a creation has no name
	}
	if resource.Kind.GroupKind() == namespaceKind {
		namespace = name // Kubernetes parses a Namespace's URL this way
	} else if !resource.Namespaced {
		namespace = ""
	}
	return c.server.authorize(c.Reader, authorizer.AttributesRecord{
		User: c.user(), Verb: verb, ResourceRequest: true, Namespace: namespace, Name: name,
		APIGroup: resource.Kind.Group, APIVersion: resource.Kind.Version, Resource: resource.Plural, Subresource: subresource,
	})
}

// authResources returns the authentication and authorization reviews, and the token subresource of
// ServiceAccounts.
func authResources() []virtualResource {
	reviewOf := func(version schema.GroupVersion, kind string, namespaced bool) virtualResource {
		resource, _ := meta.UnsafeGuessKindToResource(version.WithKind(kind))
		return virtualResource{resource: resource, namespaced: namespaced, kind: version.WithKind(kind), run: (*Server).postReview}
	}
	who, may := authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion
	return []virtualResource{
		reviewOf(who, "SelfSubjectReview", false),
		reviewOf(who, "TokenReview", false),
		reviewOf(may, "LocalSubjectAccessReview", true),
		reviewOf(may, "SelfSubjectAccessReview", false),
		reviewOf(may, "SelfSubjectRulesReview", false),
		reviewOf(may, "SubjectAccessReview", false),
		{
			resource: corev1.SchemeGroupVersion.WithResource("serviceaccounts"), subresource: "token", namespaced: true,
			kind: who.WithKind("TokenRequest"), run: (*Server).postTokenRequest,
		},
	}
}

func (s *Server) postReview(req *request, body runtime.Object) (runtime.Object, error) {
	internal, err := catalog.Scheme.ConvertToVersion(body, runtime.InternalGroupVersioner)
	if err != nil {
		return nil, err
	}
	result, err := access.Review(req.ctx, s.tokens(req), req.user, req.namespace, internal)
	if err != nil {
		return nil, err
	}
	return catalog.Scheme.ConvertToVersion(result, schema.GroupVersions{authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion})
}

func (s *Server) postTokenRequest(req *request, body runtime.Object) (runtime.Object, error) {
	tokenRequest := &authentication.TokenRequest{}
	if err := catalog.Scheme.Convert(body, tokenRequest, nil); err != nil {
		return nil, err
	}
	if err := s.tokens(req).Issue(req.namespace, req.name, tokenRequest); err != nil {
		return nil, err
	}
	return catalog.Scheme.ConvertToVersion(tokenRequest, authenticationv1.SchemeGroupVersion)
}

func (s *Server) tokens(req *request) access.Tokens {
	return access.Tokens{Objects: storedObjects{s.Reader}, Secret: req.user.(caller).secret, Now: s.config.Host.Now()}
}

// bootstrapAccess creates the built-in roles and bindings, and the WebhookStandIn CRD.
func (s *Server) bootstrapAccess() error {
	standIn, err := admit.StandInCRD()
	if err != nil {
		return err
	}
	for _, shared := range append([]runtime.Object{standIn}, access.Bootstrap()...) {
		object := shared.DeepCopyObject().(Object)
		if _, err := s.internalClient().Create(object); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating %s: %w", object.GetName(), err)
		}
	}
	return nil
}
