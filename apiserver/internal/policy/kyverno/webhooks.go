package kyverno

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"
	registration "k8s.io/api/admissionregistration/v1"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celpolicy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/settings"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

// begin returns what could match a request. The write is nil if the request is exempt.
func (p *policies) begin(r *policy.Request) (*candidates, *rules.Write) {
	c := p.candidatesFor(policy.Target{Kind: r.GetKind().GroupKind(), Resource: r.GetResource().GroupResource(), Subresource: r.GetSubresource()})
	kind := c.kind.WithVersion(r.GetResource().Version)
	if settings.IsExempt(r, kind) {
		return c, nil
	}
	w := rules.NewWrite(r, kind, p.exceptions)
	w.Verdicts = c.verdictsFor(action{r.GetOperation(), kind.Version})
	return c, w
}

func (p *policies) celWrite(w *rules.Write) celpolicy.Write {
	return celpolicy.Write{Request: w.Request, Mutated: w.Mutated, Exceptions: p.celExceptions, Verdicts: &p.celVerdicts}
}

// Mutate applies the rules of ClusterPolicies and Policies, and then the MutatingPolicies, each in order of name.
func (p *policies) Mutate(r *policy.Request) policy.Response {
	c, w := p.begin(r)
	if w == nil {
		return policy.Response{}
	}
	var a answer
	for _, finding := range rules.Run(c.mutating, w) {
		a.addMutation(finding)
	}
	for _, compiled := range c.mutatingCEL {
		if r.GetUserInfo().GetName() == backgroundUser && compiled.SkipsBackgroundRequests() {
			continue
		}
		mutated, v := compiled.Evaluate(p.celWrite(w))
		if mutated != nil {
			w.SetObject(mutated)
		}
		a.addCELMutation(r, compiled, v)
	}
	a.Object = w.Mutated
	return a.Response
}

// Validate checks a policy that is being written, and applies the policies to any write.
func (p *policies) Validate(r *policy.Request) policy.Response {
	var a answer
	if isPolicy(r.GetKind().GroupKind()) && r.GetSubresource() == "" && r.GetObject() != nil {
		a.Warnings, a.Denial = lint(r)
	}
	c, w := p.begin(r)
	if w == nil {
		return a.Response
	}
	a.addValidations(r, rules.Run(c.validating, w))
	var denials denials
	for _, compiled := range c.validatingCEL {
		_, v := compiled.Evaluate(p.celWrite(w))
		a.addCELValidation(compiled, v, &denials)
	}
	if denials.webhook != "" {
		a.deny(denials.webhook, strings.Join(denials.messages, "; "))
	}
	return a.Response
}

// answer builds a response.
type answer struct{ policy.Response }

// deny refuses the request, unless an earlier webhook has.
func (a *answer) deny(webhook, message string) {
	a.Denial = cmp.Or(a.Denial, denied(webhook, message))
}

func denied(webhook, message string) error {
	return policy.Denied(webhook, http.StatusBadRequest, "", message)
}

func (a *answer) record(ref policy.Ref, rule string, outcome policy.Outcome, v verdict.Verdict) {
	a.Results = append(a.Results, policy.Result{Policy: ref, Rule: rule, Outcome: outcome, Message: v.Message, Field: v.Field})
}

func (a *answer) recordFinding(f rules.Finding, outcome policy.Outcome) {
	a.record(f.Rule.Policy.Ref, f.Rule.Name, outcome, f.Verdict)
}

func warningOf(f rules.Finding) string {
	return fmt.Sprintf("policy %s.%s: %s", f.Rule.Policy.Ref.Name, f.Rule.Name, f.Message)
}

// webhookName returns the name of the webhook that Kyverno registers for a policy.
func webhookName(base string, ref policy.Ref, onFailure api.FailurePolicy, hasOwn bool) string {
	name := base + ".kyverno.svc-" + strings.ToLower(string(onFailure))
	if hasOwn {
		name += "-finegrained-" + strings.TrimPrefix(ref.Namespace+"-"+ref.Name, "-")
	}
	return name
}

func ruleWebhook(base string, p *rules.Policy) string {
	return webhookName(base, p.Ref, p.FailurePolicy(), len(p.Spec.WebhookConfiguration.MatchConditions) > 0)
}

func celWebhook(base string, p *celpolicy.Policy) string {
	if p.Ref.Namespace != "" {
		base = "n" + base
	}
	return webhookName(base+".validate", p.Ref, p.FailurePolicy(), p.HasOwnWebhook())
}

func (a *answer) addMutation(f rules.Finding) {
	source := f.Rule.Policy
	switch {
	case f.Status == verdict.NotEvaluated:
		a.recordFinding(f, policy.NotEvaluated)
	case f.Status == verdict.Error && source.FailurePolicy() == registration.Fail:
		a.recordFinding(f, policy.Deny)
		a.deny(ruleWebhook("mutate", source), fmt.Sprintf("mutation policy %[1]s error: failed to apply policy %[1]s rules [%s: %s]", source.Ref.Name, f.Rule.Name, f.Message))
	case f.Status == verdict.Error:
		a.recordFinding(f, policy.Warn)
		a.Warnings = append(a.Warnings, warningOf(f))
	case source.Spec.EmitWarning:
		a.Warnings = append(a.Warnings, warningOf(f))
	}
}

func (a *answer) addCELMutation(r *policy.Request, p *celpolicy.Policy, v verdict.Verdict) {
	switch {
	case v.Status == verdict.NotEvaluated:
		a.record(p.Ref, "", policy.NotEvaluated, v)
	case v.Status == verdict.Error && p.FailurePolicy() == registration.Fail:
		a.record(p.Ref, "", policy.Deny, v)
		a.deny(celWebhook("mpol", p), fmt.Sprintf("Resource: %s/%s, Kind: %s, Errors: [Policy %s: %s]", r.GetNamespace(), r.GetName(), r.GetKind().Kind, p.Ref.Name, v.Message))
	case v.Status == verdict.Error:
		a.record(p.Ref, "", policy.Audit, v)
	}
}

// outcomeOf says what a finding that is not a pass does to the request.
func outcomeOf(f rules.Finding) policy.Outcome {
	switch source := f.Rule.Policy; {
	case f.Status == verdict.NotEvaluated:
		return policy.NotEvaluated
	case f.Tolerated:
		return policy.Audit
	case f.Enforced && (f.Status == verdict.Fail || source.FailurePolicy() == registration.Fail):
		return policy.Deny
	case f.Enforced || source.Spec.EmitWarning:
		return policy.Warn
	}
	return policy.Audit
}

// addValidations refuses the request with the violations of the first webhook that finds any.
func (a *answer) addValidations(r *policy.Request, findings []rules.Finding) {
	var webhook string
	var warnings []string
	blocking := map[string]map[string]string{} // messages, by policy and rule
	for _, f := range findings {
		if f.Status == verdict.Pass {
			continue
		}
		outcome, source := outcomeOf(f), f.Rule.Policy
		a.recordFinding(f, outcome)
		if outcome == policy.Warn {
			warnings = append(warnings, warningOf(f))
		}
		if own := ruleWebhook("validate", source); outcome == policy.Deny && cmp.Or(webhook, own) == own {
			if webhook = own; blocking[source.Ref.Name] == nil {
				blocking[source.Ref.Name] = map[string]string{}
			}
			blocking[source.Ref.Name][f.Rule.Name] = f.Message
		}
	}
	if webhook == "" {
		a.Warnings = append(a.Warnings, warnings...)
		return
	}
	a.deny(webhook, blockedMessage(r, blocking))
}

func blockedMessage(r *policy.Request, messages map[string]map[string]string) string {
	var text strings.Builder
	namespace, name := r.GetNamespace(), r.GetName()
	if object := r.Metadata(); object != nil {
		namespace, name = object.GetNamespace(), object.GetName()
	}
	fmt.Fprintf(&text, "\n\nresource %s/%s/%s was blocked due to the following policies \n\n", r.GetKind().Kind, namespace, name)
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = errors.Join(encoder.Encode(messages), encoder.Close()) // maps of strings always encode
	return text.String()
}

// denials has the messages of the first webhook that refuses a request.
type denials struct {
	webhook  string
	messages []string
}

func (a *answer) addCELValidation(p *celpolicy.Policy, v verdict.Verdict, d *denials) {
	if v.Status == verdict.Skip || v.Status == verdict.Pass {
		return
	}
	message := fmt.Sprintf("Policy %s failed: %s", p.Ref.Name, v.Message)
	if v.Status == verdict.Error {
		message = fmt.Sprintf("Policy %s error: %s", p.Ref.Name, v.Message)
	}
	outcome := policy.Audit
	switch {
	case v.Status == verdict.NotEvaluated:
		outcome = policy.NotEvaluated
	case p.HasAction(registration.Deny):
		outcome = policy.Deny
		if own := celWebhook("vpol", p); cmp.Or(d.webhook, own) == own {
			d.webhook, d.messages = own, append(d.messages, message)
		}
	case p.HasAction(registration.Warn):
		outcome, a.Warnings = policy.Warn, append(a.Warnings, message)
	}
	a.record(p.Ref, "", outcome, v)
}
