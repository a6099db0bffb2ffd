package gatekeeper

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	registration "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
)

// A template in CEL also yields a ValidatingAdmissionPolicy, and each of its constraints a binding. The engine evaluates
// such a constraint once, and words the result as the API server would if the binding exists. So the admission chain
// does not run these objects, which would take every write off the fast paths.

// bindingDelay is how long after a constraint's CRD the bindings are made.
const bindingDelay = 30 * time.Second

var (
	admissionPolicyKind = schema.GroupKind{Group: registration.GroupName, Kind: "ValidatingAdmissionPolicy"}
	bindingKind         = schema.GroupKind{Group: registration.GroupName, Kind: "ValidatingAdmissionPolicyBinding"}
)

func admissionPolicyRef(kind string) policy.Ref {
	return policy.RefIn(admissionPolicyKind, "", "gatekeeper-"+strings.ToLower(kind))
}

func bindingRef(constraint policy.Ref) policy.Ref {
	return policy.RefIn(bindingKind, "", admissionPolicyRef(constraint.Kind).Name+"-"+constraint.Name)
}

func isGeneratedAdmissionPolicy(p *registration.ValidatingAdmissionPolicy) bool {
	params := p.Spec.ParamKind
	return params != nil && strings.HasPrefix(params.APIVersion, api.ConstraintsGroup+"/") && p.Name == admissionPolicyRef(params.Kind).Name
}

func hasBinding(cluster policy.Cluster, c boundConstraint) bool {
	return c.template != nil && c.template.admissionPolicy != nil && cluster.Get(bindingRef(c.ref)) != nil
}

func admissionPolicyDenial(r *policy.Request, v violation) error {
	cause := fmt.Errorf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s", admissionPolicyRef(v.ref.Kind).Name, bindingRef(v.ref).Name, v.message)
	err := apierrors.NewForbidden(r.GetResource().GroupResource(), r.GetName(), cause)
	err.ErrStatus.Reason, err.ErrStatus.Code = metav1.StatusReasonInvalid, http.StatusUnprocessableEntity
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Message: cause.Error()}}
	return err
}

func admissionPolicyWarning(v violation) string {
	return fmt.Sprintf("Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s", admissionPolicyRef(v.ref.Kind).Name, bindingRef(v.ref).Name, v.message)
}

// newAdmissionPolicy returns the ValidatingAdmissionPolicy of a template, or nil if it has none.
func newAdmissionPolicy(t *template) policy.Object {
	if t.admissionPolicy == nil {
		return nil
	}
	p := &registration.ValidatingAdmissionPolicy{Spec: *t.admissionPolicy}
	all := []string{"*"}
	p.Spec.MatchConstraints = &registration.MatchResources{ResourceRules: []registration.NamedRuleWithOperations{{
		RuleWithOperations: registration.RuleWithOperations{
			Operations: []registration.OperationType{registration.Create, registration.Update},
			Rule:       registration.Rule{APIGroups: all, APIVersions: all, Resources: all},
		},
	}}}
	return p
}

var validationActions = map[action]registration.ValidationAction{actionDeny: registration.Deny, actionWarn: registration.Warn, actionDryRun: registration.Audit}

// newBinding returns the ValidatingAdmissionPolicyBinding of a constraint, or nil if it has none.
func newBinding(c boundConstraint) policy.Object {
	if c.template == nil || c.template.admissionPolicy == nil || len(c.actionsAt[admissionPolicyPoint]) == 0 {
		return nil
	}
	binding := &registration.ValidatingAdmissionPolicyBinding{Spec: registration.ValidatingAdmissionPolicyBindingSpec{
		PolicyName:     admissionPolicyRef(c.ref.Kind).Name,
		ParamRef:       &registration.ParamRef{Name: c.ref.Name, ParameterNotFoundAction: new(registration.AllowAction)},
		MatchResources: &registration.MatchResources{ObjectSelector: c.matcher.LabelSelector, NamespaceSelector: c.matcher.NamespaceSelector},
	}}
	for _, a := range c.actionsAt[admissionPolicyPoint] {
		binding.Spec.ValidationActions = append(binding.Spec.ValidationActions, validationActions[a])
	}
	return binding
}
