// Package rules evaluates the rules of ClusterPolicies and Policies, and their PolicyExceptions.
package rules

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/budget"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celexpr"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/variables"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// Policy is a compiled ClusterPolicy or Policy. It is safe for concurrent use.
type Policy struct {
	Ref  policy.Ref
	Spec api.PolicySpec
	// Rules has the policy's own rules, and then those that autogen adds.
	Rules []*Rule
	// Err says why the policy could not be read. It then has no rules.
	Err error

	webhookConditions func() celConditions
}

// Phase says when a rule runs.
type Phase int

// The phases.
const (
	Mutating Phase = iota
	Validating
	// Background rules generate objects, or mutate existing ones, after their trigger is stored.
	Background
)

// Rule is a compiled rule.
type Rule struct {
	api.Rule
	Policy *Policy
	Phase  Phase

	match, exclude matcher
	// onlyKinds limits a rule from autogen to the controllers that it is for.
	onlyKinds []kindSelector
	check     check
	cel       func() celRule
	text      string // the rule as JSON
}

// Compile compiles a ClusterPolicy or a Policy.
func Compile(object *unstructured.Unstructured) *Policy {
	p := &Policy{Ref: policy.RefTo(object)}
	if p.Err = api.DecodeSpec(object, &p.Spec); p.Err != nil {
		return p
	}
	p.webhookConditions = sync.OnceValue(func() celConditions { return compileConditions(p.Spec.WebhookConfiguration.MatchConditions) })
	for _, rule := range p.Spec.Rules {
		p.add(rule, nil)
	}
	for _, group := range autogenGroups(p.Spec.Rules, object.GetAnnotations()) {
		for _, rule := range p.Spec.Rules {
			if copied, ok := group.copyRule(rule); ok {
				p.add(copied, parseKinds(group.kinds))
			}
		}
	}
	return p
}

func (p *Policy) add(source api.Rule, onlyKinds []kindSelector) {
	text, _ := json.Marshal(source) // it was decoded from JSON
	rule := &Rule{Rule: source, Policy: p, Phase: Validating, match: compileMatch(source.Match), exclude: compileMatch(source.Exclude), onlyKinds: onlyKinds, text: string(text)}
	switch {
	case source.Generate != nil, source.Mutate != nil && len(source.Mutate.Targets) > 0:
		rule.Phase = Background
	case source.Mutate != nil:
		rule.Phase = Mutating
	case source.Validate != nil:
		rule.check = compileCheck(source.Validate.Check)
		rule.cel = sync.OnceValue(func() celRule { return compileCEL(source) })
	}
	p.Rules = append(p.Rules, rule)
}

// Key returns the name by which an exception refers to the policy.
func (p *Policy) Key() string { return strings.TrimPrefix(p.Ref.Namespace+"/"+p.Ref.Name, "/") }

// FailurePolicy says whether a rule's error refuses the request.
func (p *Policy) FailurePolicy() api.FailurePolicy {
	return cmp.Or(p.Spec.WebhookConfiguration.FailurePolicy, p.Spec.FailurePolicy, registration.Fail)
}

// RulesFor returns the rules that could match a write to a kind, in whatever version, in any of the phases.
func (p *Policy) RulesFor(kind schema.GroupKind, subresource string, phases ...Phase) (rules []*Rule) {
	if p.Spec.Admission != nil && !*p.Spec.Admission {
		return nil
	}
	for _, rule := range p.Rules {
		if slices.Contains(phases, rule.Phase) && rule.MayMatch(kind, subresource) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// MayMatch reports whether the rule could match a write to a kind.
func (r *Rule) MayMatch(kind schema.GroupKind, subresource string) bool {
	selects := func(selectors []kindSelector) bool { return selectsKind(selectors, kind.WithVersion(""), subresource) }
	return (r.onlyKinds == nil || selects(r.onlyKinds)) && slices.ContainsFunc(r.match.filters, func(f filter) bool { return selects(f.kinds) })
}

// Finding is a rule's verdict on a write.
type Finding struct {
	verdict.Verdict
	Rule *Rule
	// Enforced is true if the rule's action is Enforce.
	Enforced bool
	// Tolerated is true if an update may violate the rule, because its old object does too.
	Tolerated bool
}

// Run evaluates rules in order, each on the last one's result. They must have come from RulesFor. It leaves out the
// rules that do not apply.
func Run(rules []*Rule, w *Write) (findings []Finding) {
	var finished *Policy // a policy with applyRules One, one of whose rules has applied
	for _, rule := range rules {
		if rule.Policy == finished || !rule.Matches(w) {
			continue
		}
		finding := rule.evaluate(w)
		if finding.Status != verdict.Skip {
			findings = append(findings, finding)
		}
		if rule.Policy.Spec.ApplyRules == "One" && (finding.Status == verdict.Pass || finding.Status == verdict.Fail) {
			finished = rule.Policy
		}
	}
	return findings
}

// Matches reports whether a write is selected by the rule's match, and not by its exclude.
func (r *Rule) Matches(w *Write) bool {
	if namespace := r.Policy.Ref.Namespace; namespace != "" && namespace != w.metadata.GetNamespace() {
		return false
	}
	if r.Phase == Mutating && w.GetOperation() != admission.Create && w.GetOperation() != admission.Update {
		return false
	}
	return r.match.matches(w) && !r.exclude.matches(w)
}

func (r *Rule) evaluate(w *Write) Finding {
	switch r.Phase {
	case Mutating:
		return Finding{Rule: r, Verdict: r.mutate(w)}
	case Background:
		return Finding{Rule: r, Verdict: r.preview(w)}
	}
	return r.validate(w)
}

// run evaluates what all rules have: the webhook's conditions, the context, the preconditions and the exceptions. If
// they let the rule apply, it calls body.
func (r *Rule) run(w *Write, body func(evaluation) verdict.Verdict) verdict.Verdict {
	verdicts := w.Verdicts
	if w.Mutated != nil || r.Phase == Background {
		verdicts = nil // the rule reads more than the request
	}
	return verdicts.Evaluate(r, w.Request, func(reads *reuse.Reads) verdict.Verdict { return r.runAnew(w, reads, body) })
}

func (r *Rule) runAnew(w *Write, reads *reuse.Reads, body func(evaluation) verdict.Verdict) verdict.Verdict {
	return verdict.Of(reads, func(b *budget.Budget) verdict.Verdict {
		e := evaluation{rule: r, write: w, Scope: w.scope(r, b, reads)}
		if len(r.Policy.Spec.WebhookConfiguration.MatchConditions) > 0 {
			if matches, err := r.Policy.webhookConditions().match(e.celInput()); err != nil {
				return verdict.Errored("failed to evaluate the webhook's matchConditions", err)
			} else if !matches {
				return verdict.Verdict{}
			}
		}
		e, applies, err := e.enter(r.Context, r.Preconditions)
		if err != nil {
			return verdict.Errored("failed to evaluate preconditions", err)
		}
		if !applies || e.isExcepted() {
			return verdict.Verdict{}
		}
		return body(e)
	})
}

// evaluation is the state of one rule for one write. It is passed by value, so a loop's variables end with the loop.
//
// Whatever it reads of the write must be listed in Reads, apart from the operation, the kind and the subresource.
type evaluation struct {
	variables.Scope
	rule  *Rule
	write *Write
	// depth is the number of enclosing foreach loops.
	depth int
}

// enter adds a context's variables, and evaluates preconditions.
func (e evaluation) enter(context []api.ContextEntry, preconditions api.Conditions) (inner evaluation, applies bool, err error) {
	for _, entry := range context {
		outer := e
		e.Scope = e.WithLazy(entry.Name, func() (any, error) { return outer.load(entry) })
	}
	applies, _, err = e.Holds(preconditions)
	return e, applies, err
}

func (e evaluation) celInput() celexpr.Input {
	return celexpr.Input{Request: e.write.Request, Object: e.write.Current(), Budget: e.Budget, Reads: e.Reads}
}
