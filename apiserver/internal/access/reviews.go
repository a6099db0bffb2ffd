package access

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/authentication"
	"k8s.io/kubernetes/pkg/apis/authorization"
	"k8s.io/kubernetes/pkg/registry/authentication/selfsubjectreview"
	"k8s.io/kubernetes/pkg/registry/authentication/tokenreview"
	"k8s.io/kubernetes/pkg/registry/authorization/localsubjectaccessreview"
	"k8s.io/kubernetes/pkg/registry/authorization/selfsubjectaccessreview"
	"k8s.io/kubernetes/pkg/registry/authorization/selfsubjectrulesreview"
	"k8s.io/kubernetes/pkg/registry/authorization/subjectaccessreview"

	// The reviews are validated by rules that these register.
	_ "k8s.io/kubernetes/pkg/apis/authentication/install"
	_ "k8s.io/kubernetes/pkg/apis/authorization/install"
)

// Review evaluates a review, such as a TokenReview, that caller posted. The review must be in the internal
// version. The namespace is empty except for a LocalSubjectAccessReview. Nothing is stored.
func Review(ctx context.Context, tokens Tokens, caller user.Info, namespace string, review runtime.Object) (runtime.Object, error) {
	authorizer := NewAuthorizer(tokens.Objects)
	var reviewer rest.Creater //nolint:misspell // the library's spelling
	switch review.(type) {
	case *authentication.TokenReview:
		reviewer = tokenreview.NewREST(bearertoken.New(tokens), []string{issuer})
	case *authentication.SelfSubjectReview:
		reviewer = selfsubjectreview.NewREST()
	case *authorization.SubjectAccessReview:
		reviewer = subjectaccessreview.NewREST(authorizer, legacyscheme.Scheme)
	case *authorization.SelfSubjectAccessReview:
		reviewer = selfsubjectaccessreview.NewREST(authorizer, legacyscheme.Scheme)
	case *authorization.LocalSubjectAccessReview:
		reviewer = localsubjectaccessreview.NewREST(authorizer, legacyscheme.Scheme)
	case *authorization.SelfSubjectRulesReview:
		reviewer = selfsubjectrulesreview.NewREST(authorizer.rbac())
	default:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%T is not a review", review))
	}

	// The API version in the request info selects the declarative validation rules.
	kinds, _, err := legacyscheme.Scheme.ObjectKinds(review)
	if err != nil {
		return nil, err
	}
	ctx = request.WithRequestInfo(ctx, &request.RequestInfo{IsResourceRequest: true, APIGroup: kinds[0].Group, APIVersion: "v1"})
	result, err := reviewer.Create(request.WithNamespace(request.WithUser(ctx, caller), namespace), review, nil, &metav1.CreateOptions{})
	if self, ok := result.(*authentication.SelfSubjectReview); ok {
		self.CreationTimestamp = metav1.NewTime(tokens.Now)
	}
	return result, err
}
