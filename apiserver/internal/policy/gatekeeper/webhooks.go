package gatekeeper

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/mutation"
)

// validatedSubresources lists the subresources that can be written and that the validating webhook gets.
var validatedSubresources = []string{
	"pods/ephemeralcontainers", "pods/eviction", "pods/binding", "pods/resize", "services/status",
	"deployments/scale", "replicasets/scale", "statefulsets/scale", "replicationcontrollers/scale",
}

// MayMutate implements [policy.Policies].
func (p *policies) MayMutate(target policy.Target) bool {
	return target.Subresource == "" && !isOwnKind(target.Kind) && len(p.mutatorsFor(target.Kind.WithVersion(""), "")) > 0
}

// MayValidate implements [policy.Policies].
func (p *policies) MayValidate(target policy.Target) bool {
	if target.Subresource != "" {
		return slices.Contains(validatedSubresources, target.Resource.Resource+"/"+target.Subresource) && p.reviews(target.Kind)
	}
	return isOwnKind(target.Kind) || target.Kind == policy.NamespaceKind || p.reads(target.Kind)
}

func (p *policies) mutatorsFor(kind schema.GroupVersionKind, operation admission.Operation) []*mutation.Mutator {
	var mutators []*mutation.Mutator
	for _, m := range p.mutators {
		if m.AppliesTo(kind, string(operation)) {
			mutators = append(mutators, m)
		}
	}
	return mutators
}

// Mutate implements [policy.Policies].
func (p *policies) Mutate(r *policy.Request) (response policy.Response) {
	if !isWrite(r) || !isSentTo(mutationWebhook, r) || p.config.Excludes("mutation-webhook", r.GetNamespace()) {
		return response
	}
	result, failed, err := mutation.Apply(p.mutatorsFor(r.GetKind(), r.GetOperation()), r.Object(), api.Subject{Kind: r.GetKind().GroupKind(), Namespace: r.Namespace()})
	if err != nil {
		response.Denial = policy.Denied(mutationWebhook, http.StatusInternalServerError, "", err.Error())
		if failed.Name != "" {
			response.Results = []policy.Result{{Policy: failed, Outcome: policy.Deny, Message: err.Error()}}
		}
		return response
	}
	for _, mutator := range result.NotEvaluated {
		response.Results = append(response.Results, policy.Result{Policy: mutator, Outcome: policy.NotEvaluated, Message: "its value comes from a Provider"})
	}
	response.Object = result.Object
	return response
}

// Validate implements [policy.Policies].
func (p *policies) Validate(r *policy.Request) policy.Response {
	if err := checkIgnoreLabel(r); err != nil {
		return policy.Response{Denial: err, Results: []policy.Result{{Rule: ignoreLabelWebhook, Outcome: policy.Deny, Message: err.Error(), Field: "metadata.labels"}}}
	}
	if !isSentTo(validationWebhook, r) {
		return policy.Response{}
	}
	own := checkOwnObject(r)
	if own.Denial != nil || p.config.Excludes("webhook", r.GetNamespace()) {
		return own
	}
	violations, err := p.review(review{Request: r, inventory: p.inventory(r.Cluster)})
	if err != nil {
		return policy.Response{Denial: policy.Denied(validationWebhook, http.StatusInternalServerError, "", err.Error())}
	}
	response := respond(r, violations)
	response.Results = append(response.Results, own.Results...)
	return response
}

// respond returns the answer to a request that has the given violations.
func respond(r *policy.Request, violations []violation) (response policy.Response) {
	slices.SortStableFunc(violations, func(a, b violation) int { return strings.Compare(a.message, b.message) })
	var denials, warnings []string
	for _, v := range violations {
		atWebhook, atPolicy := v.actions(webhookPoint), v.actions(admissionPolicyPoint)
		if !hasBinding(r.Cluster, v.boundConstraint) {
			atPolicy = nil
		}
		if outcome, ok := v.outcome(slices.Concat(atWebhook, atPolicy)); ok {
			response.Results = append(response.Results, policy.Result{Policy: v.ref, Template: templateRef(v.ref.Kind), Outcome: outcome, Message: v.message})
		}
		if v.notEvaluated {
			continue
		}
		if slices.Contains(atPolicy, actionDeny) && response.Denial == nil {
			response.Denial = admissionPolicyDenial(r, v)
		}
		if slices.Contains(atPolicy, actionWarn) {
			response.Warnings = append(response.Warnings, admissionPolicyWarning(v))
		}
		line := fmt.Sprintf("[%s] %s", v.ref.Name, v.message)
		if slices.Contains(atWebhook, actionDeny) {
			denials = append(denials, line)
		}
		if slices.Contains(atWebhook, actionWarn) {
			warnings = append(warnings, line)
		}
	}
	if response.Denial != nil {
		return response // admission policies run first, so the webhook is not called
	}
	response.Warnings = append(response.Warnings, warnings...)
	if len(denials) > 0 {
		response.Denial = policy.Denied(validationWebhook, http.StatusForbidden, metav1.StatusReasonForbidden, strings.Join(denials, "\n"))
	}
	return response
}

// outcome returns the strongest effect of a violation, given its actions at admission. It returns false if the
// violation has no effect, there or in an audit.
func (v violation) outcome(actions []action) (policy.Outcome, bool) {
	switch {
	case len(actions) == 0 && len(v.actions(auditPoint)) == 0:
		return "", false
	case v.notEvaluated:
		return policy.NotEvaluated, true
	case slices.Contains(actions, actionDeny):
		return policy.Deny, true
	case slices.Contains(actions, actionWarn):
		return policy.Warn, true
	}
	return policy.Audit, true
}

func isWrite(r *policy.Request) bool {
	return r.GetOperation() == admission.Create || r.GetOperation() == admission.Update
}

// isSentTo reports whether a webhook judges a request. If Gatekeeper's own manifests are installed, their webhook
// configurations decide. Otherwise the rules are those of a default installation.
func isSentTo(webhook string, r *policy.Request) bool {
	if r.GetUserInfo().GetName() == serviceAccount {
		return false
	}
	if matches, configured := r.MatchesWebhook(webhook); configured {
		return matches
	}
	namespace := metav1.Object(r.Namespace())
	switch {
	case !isWrite(r) || r.GetNamespace() == Namespace:
		return false
	case r.GetKind().GroupKind() == policy.NamespaceKind:
		namespace = r.Metadata()
	case r.Namespace() == nil:
		return true
	}
	_, ignored := namespace.GetLabels()[ignoreLabel]
	return !ignored
}
