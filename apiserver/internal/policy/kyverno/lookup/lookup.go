// Package lookup answers a policy's questions to the Kubernetes API from the simulated cluster. It does not apply
// RBAC, so a policy may read what a real Kyverno would first have to be granted.
package lookup

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/pkg/apis/authorization"
	conversions "k8s.io/kubernetes/pkg/apis/authorization/v1"
	authorizationutil "k8s.io/kubernetes/pkg/registry/authorization/util"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
)

// Reader reads a cluster for one rule.
type Reader struct {
	Cluster policy.Cluster
	Budget  *budget.Budget
}

// Query names one object or, without a name, a list.
type Query struct {
	APIVersion, Resource, Namespace, Name string
	// Selector selects a list's items. Nil selects all.
	Selector labels.Selector
}

// Read returns the object or the list that a query names, as the API serves it.
func (r Reader) Read(q Query) (map[string]any, error) {
	resources := r.Cluster.Resources()
	at := slices.IndexFunc(resources, func(resource policy.Resource) bool {
		return resource.Plural == q.Resource && resource.Kind.GroupVersion().String() == q.APIVersion
	})
	if at < 0 {
		// The kind may well exist in the real cluster, so Kyverno's error would be a guess.
		r.Budget.Stop("it reads " + q.Resource + " of " + q.APIVersion + ", which the cluster does not serve")
	}
	kind := resources[at].Kind
	if !resources[at].Namespaced {
		q.Namespace = ""
	}
	if q.Name != "" {
		object, err := r.Get(kind, q.Namespace, q.Name)
		if object == nil && err == nil {
			err = apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: q.Resource}, q.Name)
		}
		return object, err
	}
	objects, err := r.List(kind, q.Namespace, q.Selector)
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object
	}
	return map[string]any{"apiVersion": q.APIVersion, "kind": kind.Kind + "List", "metadata": map[string]any{}, "items": items}, err
}

// Get returns an object, or nil.
func (r Reader) Get(kind schema.GroupVersionKind, namespace, name string) (map[string]any, error) {
	object := r.Cluster.Get(policy.RefIn(kind.GroupKind(), namespace, name))
	if object == nil {
		return nil, nil
	}
	return r.content(object, kind)
}

// List returns the objects of a kind that a selector selects. An empty namespace means all, and so does a nil selector.
func (r Reader) List(kind schema.GroupVersionKind, namespace string, selector labels.Selector) (objects []map[string]any, err error) {
	for _, object := range r.Cluster.List(kind.GroupKind(), namespace) {
		r.Budget.Spend(1)
		if selector == nil || selector.Matches(labels.Set(object.GetLabels())) {
			content, err := r.content(object, kind)
			if err != nil {
				return nil, err
			}
			objects = append(objects, content)
		}
	}
	return objects, nil
}

func (r Reader) content(object policy.Object, kind schema.GroupVersionKind) (map[string]any, error) {
	apiVersion := ""
	if kind.Version != "" {
		apiVersion = kind.GroupVersion().String()
	}
	content, err := r.Cluster.Content(object, apiVersion)
	r.Budget.SpendValue(content)
	return content, err
}

// Call answers a request for a URL of the Kubernetes API. It stops the rule if the simulation has no answer.
func (r Reader) Call(method, address string, body map[string]any) (map[string]any, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	q, ok := ParsePath(parsed.Path)
	switch {
	case !ok:
		r.Budget.Stop("it calls a path of the API that is not an object or a list")
	case parsed.Query().Has("fieldSelector"):
		r.Budget.Stop("it calls the API with a fieldSelector, which is not modelled")
	case method == http.MethodPost:
		return r.Post(q, body)
	}
	if q.Selector, err = labels.Parse(parsed.Query().Get("labelSelector")); err != nil {
		return nil, err
	}
	return r.Read(q)
}

// ParsePath parses the path of an object or a list, such as /api/v1/namespaces/shop/pods.
func ParsePath(path string) (q Query, ok bool) {
	steps := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	switch {
	case len(steps) > 2 && steps[0] == "api":
		q.APIVersion, steps = steps[1], steps[2:]
	case len(steps) > 3 && steps[0] == "apis":
		q.APIVersion, steps = steps[1]+"/"+steps[2], steps[3:]
	default:
		return q, false
	}
	if len(steps) > 2 && steps[0] == "namespaces" {
		q.Namespace, steps = steps[1], steps[2:]
	}
	if q.Resource = steps[0]; len(steps) > 1 {
		q.Name = steps[1]
	}
	return q, len(steps) <= 2
}

// Post answers a SubjectAccessReview. It stops the rule for anything else, because that would be a write.
func (r Reader) Post(q Query, body map[string]any) (map[string]any, error) {
	if q.APIVersion != authorizationv1.SchemeGroupVersion.String() || q.Resource != "subjectaccessreviews" {
		r.Budget.Stop("it posts something other than a SubjectAccessReview to the API")
	}
	var spec authorizationv1.SubjectAccessReviewSpec
	if err := api.Decode(body["spec"], &spec); err != nil {
		return nil, err
	}
	var internal authorization.SubjectAccessReviewSpec
	if err := conversions.Convert_v1_SubjectAccessReviewSpec_To_authorization_SubjectAccessReviewSpec(&spec, &internal, nil); err != nil {
		return nil, err
	}
	decision, reason, _ := r.Cluster.Authorizer().Authorize(context.Background(), authorizationutil.AuthorizationAttributesFrom(internal))
	status := map[string]any{"allowed": decision == authorizer.DecisionAllow, "reason": reason}
	return map[string]any{"apiVersion": q.APIVersion, "kind": "SubjectAccessReview", "spec": body["spec"], "status": status}, nil
}
