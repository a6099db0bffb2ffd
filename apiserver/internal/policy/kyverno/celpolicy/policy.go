// Package celpolicy evaluates the policies of the group policies.kyverno.io, which are written in CEL, and their
// PolicyExceptions.
package celpolicy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celexpr"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/settings"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// spec has the fields of every kind of policy.
type spec struct {
	api.MutatingPolicySpec
	Validations       []registration.Validation       `json:"validations,omitempty"`
	ValidationActions []registration.ValidationAction `json:"validationActions,omitempty"`
}

// Policy is a compiled policy. It is safe for concurrent use.
type Policy struct {
	Ref policy.Ref
	// Kind is the policy's kind or, for a namespaced kind, its cluster-scoped twin.
	Kind schema.GroupKind
	// Err says why the policy could not be read. It then matches nothing.
	Err error

	spec                spec
	namespaces, objects labels.Selector
	// variants has the policy itself, and then the copies that autogen makes.
	variants []*variant
}

// variant is a policy as it applies to some resources. Its CEL is compiled on first use.
type variant struct {
	rules []registration.NamedRuleWithOperations
	// template is the path of the pod template, for a copy from autogen.
	template []string
	program  func() *program
}

type program struct {
	compiler    *celexpr.Compiler
	conditions  []*celexpr.Program
	validations []celexpr.Validation
	mutations   []mutation
}

// Compile compiles a ValidatingPolicy or a MutatingPolicy. Of any other kind, it compiles only what the policy matches.
func Compile(object *unstructured.Unstructured) *Policy {
	p := &Policy{Ref: policy.RefTo(object), Kind: api.ClusterScoped(object.GroupVersionKind().GroupKind())}
	err := api.DecodeSpec(object, &p.spec)
	constraints := p.spec.MatchConstraints
	var namespacesErr, objectsErr error
	p.namespaces, namespacesErr = metav1.LabelSelectorAsSelector(cmp.Or(constraints.NamespaceSelector, &metav1.LabelSelector{}))
	p.objects, objectsErr = metav1.LabelSelectorAsSelector(cmp.Or(constraints.ObjectSelector, &metav1.LabelSelector{}))
	if p.Err = cmp.Or(err, namespacesErr, objectsErr); p.Err != nil {
		return p
	}
	if !p.isModelled() {
		p.spec.Variables, p.spec.Validations = nil, nil
	}
	p.addVariant(constraints.ResourceRules, nil)
	p.autogen()
	return p
}

func (p *Policy) isModelled() bool {
	return p.Kind == api.ValidatingPolicy || p.Kind == api.MutatingPolicy && p.spec.TargetMatchConstraints == nil
}

func (p *Policy) addVariant(rules []registration.NamedRuleWithOperations, template []string) {
	p.variants = append(p.variants, &variant{rules, template, sync.OnceValue(func() *program {
		s := p.specUnder(template)
		c := celexpr.NewCompiler(celexpr.Kyverno, p.Ref.Namespace, s.Variables)
		compiled := &program{compiler: c, conditions: c.Conditions(s.MatchConditions), validations: c.Validations(s.Validations)}
		if p.isModelled() {
			compiled.mutations = compileMutations(c, s.Mutations)
		}
		return compiled
	})})
}

// Lint checks a policy as Kyverno's webhook does before it is stored. An error refuses the policy.
func (p *Policy) Lint() error {
	if p.Err != nil || !p.isModelled() || p.spec.Evaluation.Mode == "JSON" {
		return p.Err
	}
	errs := slices.Clone(p.variants[0].program().compiler.Errors)
	if len(p.spec.MatchConstraints.ResourceRules) == 0 {
		errs = append(errs, field.Required(field.NewPath("spec", "matchConstraints"), "a matchConstraints with at least one resource rule is required"))
	}
	return errs.ToAggregate()
}

// Mutates reports whether the policy runs in the mutating phase.
func (p *Policy) Mutates() bool { return p.Kind == api.MutatingPolicy }

// FailurePolicy says whether an error refuses the request.
func (p *Policy) FailurePolicy() api.FailurePolicy {
	return cmp.Or(p.spec.FailurePolicy, registration.Fail)
}

// HasAction reports whether a violation has an action. The default is Deny.
func (p *Policy) HasAction(action registration.ValidationAction) bool {
	return slices.Contains(p.spec.ValidationActions, action) || len(p.spec.ValidationActions) == 0 && action == registration.Deny
}

// HasOwnWebhook reports whether Kyverno gives the policy a webhook to itself.
func (p *Policy) HasOwnWebhook() bool {
	return len(p.spec.MatchConditions) > 0 || p.spec.WebhookConfiguration.TimeoutSeconds != nil || p.matchesExactly()
}

func (p *Policy) matchesExactly() bool {
	matchPolicy := p.spec.MatchConstraints.MatchPolicy
	return matchPolicy != nil && *matchPolicy == registration.Exact
}

// ActsInAdmission reports whether the policy has a webhook.
func (p *Policy) ActsInAdmission() bool {
	enabled := p.spec.Evaluation.Admission.Enabled
	return (enabled == nil || *enabled) && p.spec.Evaluation.Mode != "JSON"
}

// MayMatch reports whether the policy could match a write to a target.
func (p *Policy) MayMatch(target policy.Target) bool {
	return p.ActsInAdmission() && slices.ContainsFunc(p.variants, func(v *variant) bool { return v.mayMatch(target) })
}

// MutatesExisting reports whether the policy is applied to the objects that were there before it.
func (p *Policy) MutatesExisting() bool {
	return p.Err == nil && p.Mutates() && p.spec.Evaluation.MutateExisting.Enabled
}

// SkipsBackgroundRequests reports whether a MutatingPolicy leaves Kyverno's own writes alone, as it does by default.
func (p *Policy) SkipsBackgroundRequests() bool {
	skips := p.spec.Evaluation.SkipBackgroundRequests
	return skips == nil || *skips
}

// Names reports whether the policy's own rules, without autogen, name a resource in some version.
func (p *Policy) Names(resource schema.GroupResource) bool {
	return p.variants[0].mayMatch(policy.Target{Resource: resource})
}

func (v *variant) mayMatch(target policy.Target) bool {
	isOrAny := func(wanted, actual string) bool { return wanted == "*" || wanted == actual }
	return slices.ContainsFunc(v.rules, func(rule registration.NamedRuleWithOperations) bool {
		return slices.ContainsFunc(rule.APIGroups, func(group string) bool { return isOrAny(group, target.Resource.Group) }) &&
			slices.ContainsFunc(rule.Resources, func(entry string) bool {
				resource, subresource, _ := strings.Cut(entry, "/")
				return isOrAny(resource, target.Resource.Resource) && isOrAny(subresource, target.Subresource)
			})
	})
}

// variantFor returns the variant that matches a request, or nil. It also returns the request in the version that matches.
func (p *Policy) variantFor(r *policy.Request) (*variant, *policy.Request) {
	if p.Ref.Namespace != "" && p.Ref.Namespace != r.GetNamespace() || !settings.IsSelected(r, p.namespaces, p.objects) {
		return nil, nil
	}
	versions := []*policy.Request{r}
	if !p.matchesExactly() {
		versions = append(versions, r.InOtherVersions()...)
	}
	for _, version := range versions {
		if anyMatches(p.spec.MatchConstraints.ExcludeResourceRules, version) {
			break
		}
		if at := slices.IndexFunc(p.variants, func(v *variant) bool { return anyMatches(v.rules, version) }); at >= 0 {
			return p.variants[at], version
		}
	}
	return nil, nil
}

func anyMatches(candidates []registration.NamedRuleWithOperations, r *policy.Request) bool {
	return slices.ContainsFunc(candidates, func(rule registration.NamedRuleWithOperations) bool {
		return (&rules.Matcher{Rule: rule.RuleWithOperations, Attr: r.Attributes}).Matches() &&
			(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, r.GetName()))
	})
}

// Write is a request as policies see it.
type Write struct {
	*policy.Request
	// Mutated is the object as the policies so far have changed it, or nil if none has.
	Mutated    map[string]any
	Exceptions []*Exception
	Verdicts   *Verdicts
}

// Verdicts has the verdicts on earlier writes under the same policies.
type Verdicts = reuse.Cache[*variant, verdict.Verdict]

// Evaluate applies the policy to a write. A MutatingPolicy that changes the object also returns the result.
func (p *Policy) Evaluate(w Write) (mutated map[string]any, result verdict.Verdict) {
	v, matched := p.variantFor(w.Request)
	if v == nil {
		return nil, result
	}
	if matched != w.Request && p.Mutates() {
		return nil, verdict.Verdict{Status: verdict.NotEvaluated, Message: "it mutates another version of the API than that of the write, which is not modelled"}
	}
	w.Request = matched
	if w.Mutated != nil {
		w.Verdicts = nil // the policy reads more than the request
	}
	result = w.Verdicts.Evaluate(v, w.Request, func(reads *reuse.Reads) (result verdict.Verdict) {
		mutated, result = p.evaluate(v, w, reads)
		return result
	})
	return mutated, result
}

func (p *Policy) evaluate(v *variant, w Write, reads *reuse.Reads) (mutated map[string]any, result verdict.Verdict) {
	result = verdict.Of(reads, func(b *budget.Budget) (result verdict.Verdict) {
		input := celexpr.Input{Request: w.Request, Object: w.Mutated, Budget: b, Reads: reads}
		if input.Object == nil {
			input.Object = w.Object()
		}
		run, applies, err := p.start(v.program(), input, w.Exceptions)
		switch {
		case err != nil && (p.isModelled() && p.FailurePolicy() == registration.Fail):
			return verdict.Errored("failed to load context", err)
		case !applies && (err == nil || p.isModelled()):
			return result
		case !p.isModelled():
			b.Stop(p.whyNotModelled())
		case p.Mutates():
			reads.MarkNotReusable()
			mutated, result = v.mutate(run, p.spec.Evaluation.UseServerSideApply)
			return result
		}
		return validate(run, v.program().validations)
	})
	if result.Status != verdict.Pass {
		mutated = nil
	}
	return mutated, result
}

func (p *Policy) whyNotModelled() string {
	switch p.Kind {
	case api.ImagePolicy:
		return "it verifies images, which needs a registry"
	case api.MutatingPolicy:
		return "it has targetMatchConstraints, which are not modelled"
	}
	return "the kind " + p.Ref.Kind + " is not modelled"
}

// start applies the exceptions and the match conditions.
func (p *Policy) start(compiled *program, input celexpr.Input, exceptions []*Exception) (run *celexpr.Evaluation, applies bool, err error) {
	for _, x := range exceptions {
		matches, err := x.matches(p, input)
		if err != nil || matches && len(x.spec.Images)+len(x.spec.AllowedValues) == 0 {
			return nil, false, err
		}
		if matches {
			input.AllowedImages = append(input.AllowedImages, x.spec.Images...)
			input.AllowedValues = append(input.AllowedValues, x.spec.AllowedValues...)
		}
	}
	run = compiled.compiler.Start(input)
	applies, err = run.Matches(compiled.conditions)
	return run, applies, err
}

// validate stops at the first validation that does not hold.
func validate(run *celexpr.Evaluation, validations []celexpr.Validation) verdict.Verdict {
	for i, validation := range validations {
		holds, err := run.Bool(validation.Expression)
		if err != nil {
			return verdict.Errored("error", err)
		}
		if holds {
			continue
		}
		message := validation.Message
		if validation.MessageExpression != nil {
			if message, err = run.Text(validation.MessageExpression); err != nil {
				message = "failed to evaluate message expression: " + err.Error()
			}
		}
		return verdict.Failed(cmp.Or(message, "CEL expression validation failed at index "+strconv.Itoa(i)), "")
	}
	return verdict.Passed
}
