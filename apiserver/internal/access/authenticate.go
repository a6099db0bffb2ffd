package access

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Authenticate returns the user that a request acts as: the owner of its bearer token, or a user that the
// owner may impersonate. It removes the token from the request.
func Authenticate(r *http.Request, tokens Tokens) (user.Info, error) {
	bearer, known, _ := bearertoken.New(tokens).AuthenticateRequest(r) // an unauthenticated caller is not told why the token failed
	if !known {
		return nil, apierrors.NewUnauthorized("Unauthorized")
	}
	as := impersonated(r.Header)
	if as.Name == "" {
		if len(as.Groups) > 0 || as.UID != "" || len(as.Extra) > 0 {
			return nil, apierrors.NewBadRequest("requested groups, a UID or extras without impersonating a user")
		}
		return bearer.User, nil
	}
	for _, check := range impersonationChecks(as) {
		check.User, check.Verb, check.ResourceRequest = bearer.User, "impersonate", true
		if err := NewAuthorizer(tokens.Objects).Check(r.Context(), check); err != nil {
			return nil, err
		}
	}
	as.Groups = withImpliedGroups(as.Name, as.Groups)
	return as, nil
}

func impersonated(header http.Header) *user.DefaultInfo {
	as := &user.DefaultInfo{
		Name:   header.Get(authenticationv1.ImpersonateUserHeader),
		UID:    header.Get(authenticationv1.ImpersonateUIDHeader),
		Groups: slices.Clone(header.Values(authenticationv1.ImpersonateGroupHeader)),
		Extra:  map[string][]string{},
	}
	for name, values := range header {
		if key, ok := strings.CutPrefix(name, authenticationv1.ImpersonateUserExtraHeaderPrefix); ok {
			key = strings.ToLower(key)
			if unescaped, err := url.PathUnescape(key); err == nil {
				key = unescaped
			}
			as.Extra[key] = values
		}
	}
	return as
}

// impersonationChecks lists the user, groups, extras and UID that a caller needs permission to impersonate.
func impersonationChecks(as *user.DefaultInfo) []authorizer.AttributesRecord {
	checks := []authorizer.AttributesRecord{{Resource: "users", Name: as.Name}}
	if namespace, name, err := serviceaccount.SplitUsername(as.Name); err == nil {
		checks[0] = authorizer.AttributesRecord{Resource: "serviceaccounts", Namespace: namespace, Name: name}
	}
	for _, group := range as.Groups {
		checks = append(checks, authorizer.AttributesRecord{Resource: "groups", Name: group})
	}
	for _, key := range slices.Sorted(maps.Keys(as.Extra)) {
		for _, value := range as.Extra[key] {
			checks = append(checks, authorizer.AttributesRecord{APIGroup: authenticationv1.GroupName, Resource: "userextras", Subresource: key, Name: value})
		}
	}
	if as.UID != "" {
		checks = append(checks, authorizer.AttributesRecord{APIGroup: authenticationv1.GroupName, Resource: "uids", Name: as.UID})
	}
	return checks
}

// withImpliedGroups adds the groups that the impersonated user would have received by authenticating.
func withImpliedGroups(name string, groups []string) []string {
	if namespace, _, err := serviceaccount.SplitUsername(name); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	implied := user.AllAuthenticated
	if name == user.Anonymous {
		implied = user.AllUnauthenticated
	}
	if slices.Contains(groups, implied) || slices.Contains(groups, user.AllUnauthenticated) {
		return groups
	}
	return append(groups, implied)
}
