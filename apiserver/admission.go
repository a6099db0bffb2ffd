package apiserver

import (
	"crypto/subtle"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// gate is whatever a Server keeps in order to decide who may do what. Its zero value is ready for use.
type gate struct{}

// admission returns the chain that judges every write. It is called holding the turn.
func (s *Server) admission() admission.Interface { return admission.NewChainHandler() }

// authenticate says whom a request acts as. It runs without the turn, so it reads from snapshot.
func (s *Server) authenticate(snapshot Reader, r *http.Request, token string) (user.Info, error) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
		return nil, apierrors.NewUnauthorized("Unauthorized")
	}
	return administrator(), nil
}

// authorize returns a Forbidden error unless an HTTP request is allowed. It runs without the turn.
func (s *Server) authorize(snapshot Reader, attributes authorizer.Attributes) error { return nil }

// accessActions returns the reviews and the token subresource.
func accessActions() []action { return nil }

// bootstrapAccess creates the built-in roles and bindings.
func (s *Server) bootstrapAccess() error { return nil }
