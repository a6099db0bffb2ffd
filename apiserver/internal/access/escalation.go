package access

import (
	"context"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/kubernetes/pkg/apis/core/helper"
	"k8s.io/kubernetes/pkg/apis/rbac"
	registry "k8s.io/kubernetes/pkg/registry/rbac"
	"k8s.io/kubernetes/pkg/registry/rbac/validation"
)

// CheckEscalation refuses a role or binding that grants permissions that its writer lacks, unless the writer
// has the escalate or bind permission. The object must be in the internal version.
func (a Authorizer) CheckEscalation(ctx context.Context, write admission.Attributes) error {
	if write.GetResource().Group != rbacv1.GroupName || write.GetObject() == nil || isAdministrator(write.GetUserInfo()) {
		return nil
	}
	if old := write.GetOldObject(); old != nil && registry.IsOnlyMutatingGCFields(write.GetObject(), old, helper.Semantic) {
		return nil
	}
	ctx = request.WithNamespace(request.WithUser(ctx, write.GetUserInfo()), write.GetNamespace())
	switch object := write.GetObject().(type) {
	case *rbac.Role:
		return a.checkRole(ctx, write, object.Rules, false)
	case *rbac.ClusterRole:
		old, _ := write.GetOldObject().(*rbac.ClusterRole)
		return a.checkRole(ctx, write, object.Rules, aggregates(object) || aggregates(old))
	case *rbac.RoleBinding:
		return a.checkBinding(ctx, write, object.RoleRef)
	case *rbac.ClusterRoleBinding:
		return a.checkBinding(ctx, write, object.RoleRef)
	}
	return nil
}

func (a Authorizer) checkRole(ctx context.Context, write admission.Attributes, rules []rbac.PolicyRule, aggregated bool) error {
	escalate := authorizer.AttributesRecord{
		User: write.GetUserInfo(), Verb: "escalate", ResourceRequest: true,
		APIGroup: rbacv1.GroupName, APIVersion: "*", Resource: write.GetResource().Resource,
		Namespace: write.GetNamespace(), Name: write.GetName(),
	}
	if a.Check(ctx, escalate) == nil {
		return nil
	}
	if err := validation.ConfirmNoEscalationInternal(ctx, a.resolver(), rules); err != nil {
		return forbidden(write, err)
	}
	everything := []rbac.PolicyRule{
		{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}},
		{Verbs: []string{"*"}, NonResourceURLs: []string{"*"}},
	}
	if aggregated && validation.ConfirmNoEscalationInternal(ctx, a.resolver(), everything) != nil {
		return forbidden(write, errors.New("must have cluster-admin privileges to use the aggregationRule"))
	}
	return nil
}

func (a Authorizer) checkBinding(ctx context.Context, write admission.Attributes, role rbac.RoleRef) error {
	if registry.BindingAuthorized(ctx, role, write.GetNamespace(), a) {
		return nil
	}
	rules, err := a.resolver().GetRoleReferenceRules(ctx, rbacv1.RoleRef(role), write.GetNamespace())
	if err != nil {
		return err
	}
	if err := validation.ConfirmNoEscalation(ctx, a.resolver(), rules); err != nil {
		return forbidden(write, err)
	}
	return nil
}

func (a Authorizer) resolver() validation.AuthorizationRuleResolver {
	return validation.NewDefaultRuleResolver(a.roles, a.roles, a.roles, a.roles)
}

func aggregates(role *rbac.ClusterRole) bool {
	return role != nil && role.AggregationRule != nil && len(role.AggregationRule.ClusterRoleSelectors) > 0
}

func forbidden(write admission.Attributes, cause error) error {
	return apierrors.NewForbidden(write.GetResource().GroupResource(), write.GetName(), cause)
}
