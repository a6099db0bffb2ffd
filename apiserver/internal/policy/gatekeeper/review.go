package gatekeeper

import (
	"errors"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/content"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/rego"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/reuse"
)

// violation is one message of one constraint about one object.
type violation struct {
	boundConstraint
	message string
	// notEvaluated is true if message is instead the reason why the constraint could not be evaluated.
	notEvaluated bool
	// expansion is set if the violation is that of an object which an ExpansionTemplate made.
	expansion *expansion
}

// actions returns what the violation leads to at an enforcement point.
func (v violation) actions(p point) []action {
	switch {
	case v.expansion == nil:
	case p == admissionPolicyPoint:
		return nil
	case v.expansion.EnforcementAction != "" && len(v.actionsAt[p]) > 0:
		return []action{action(v.expansion.EnforcementAction)}
	}
	return v.actionsAt[p]
}

// review is one object, as the constraints are asked about it.
type review struct {
	*policy.Request
	// isAudit is true if the object is not being written. The review then has no operation and no user.
	isAudit    bool
	expansion  *expansion
	inventory  func() rego.Value
	regoReview rego.Value // nil until it is needed
}

// review returns the violations of an object, and of the objects that it expands to.
func (p *policies) review(r review) ([]violation, error) {
	violations := p.violationsOf(r)
	generated, err := p.expand(r)
	for _, child := range generated {
		violations = append(violations, p.violationsOf(child)...)
	}
	return violations, err
}

func (p *policies) violationsOf(r review) []violation {
	var violations []violation
	subjects := r.subjects()
	for _, c := range p.constraints {
		if !c.appliesTo(r, subjects) {
			continue
		}
		e := p.evaluations.Evaluate(c.constraint, c.requestOf(&r), func(reads *reuse.Reads) evaluation { return c.evaluate(&r, reads) })
		if e.notEvaluated != "" {
			violations = append(violations, violation{boundConstraint: c, message: e.notEvaluated, notEvaluated: true})
		}
		for _, message := range e.messages {
			if r.expansion != nil {
				message = "[Implied by " + r.expansion.name + "] " + message
			}
			violations = append(violations, violation{boundConstraint: c, message: message, expansion: r.expansion})
		}
	}
	return violations
}

// subjects returns the new and the old object. A constraint applies if it matches either, so that removing a label
// does not escape it.
func (r review) subjects() []api.Subject {
	var subjects []api.Subject
	for _, object := range []runtime.Object{r.GetObject(), r.GetOldObject()} {
		if metadata, ok := object.(metav1.Object); ok {
			subjects = append(subjects, api.Subject{Kind: r.GetKind().GroupKind(), Object: metadata, Namespace: r.Namespace(), Generated: r.expansion != nil})
		}
	}
	return subjects
}

func (c boundConstraint) appliesTo(r review, subjects []api.Subject) bool {
	if c.invalid != nil || !r.isAudit && c.template != nil && !api.Allows(c.template.operations, string(r.GetOperation())) {
		return false
	}
	for _, subject := range subjects {
		if c.matcher.Matches(subject) {
			return true
		}
	}
	return false
}

// evaluation is what one constraint finds in one object.
type evaluation struct {
	messages []string
	// notEvaluated is the reason why the constraint could not be evaluated, or "".
	notEvaluated string
}

func (c boundConstraint) evaluate(r *review, reads *reuse.Reads) (e evaluation) {
	switch t := c.template; {
	case t == nil:
		return evaluation{notEvaluated: "its ConstraintTemplate is not in the cluster"}
	case t.err() != nil:
		// A running Gatekeeper would keep the last version that compiled, which the store does not have.
		return evaluation{notEvaluated: "its ConstraintTemplate does not compile"}
	case t.cel != nil:
		for _, failure := range t.cel.Validate(r.Request, c.source, reads) {
			e.messages = append(e.messages, failure.Message)
		}
		return e
	}
	messages, err := c.template.rego.Violations(rego.Input{
		Review: r.inRego(), Parameters: c.parameters, Now: r.Cluster.Now(), Inventory: r.inventory,
		Seed: func() uint64 { return r.Rand("rego") },
	}, reads)
	if reason, ok := errors.AsType[rego.NotEvaluatedError](err); ok {
		return evaluation{notEvaluated: string(reason)}
	} else if err != nil {
		messages = []string{err.Error()}
	}
	return evaluation{messages: messages}
}

// requestOf returns the request as the constraint's language sees it.
func (c boundConstraint) requestOf(r *review) reuse.Request {
	if c.template != nil && c.template.cel != nil {
		return r.Request
	}
	return r
}

// Field returns a field of input.review in Rego.
func (r *review) Field(name string) (value content.Value, present bool) {
	switch {
	case name == "namespace" && r.GetKind().GroupKind() == policy.NamespaceKind:
		return content.Value{}, false
	case name == "object" && r.GetOperation() == admission.Delete:
		name = "oldObject"
	case name == "operation" && r.isAudit:
		return content.Decoded(""), true
	}
	return r.Request.Field(name)
}

// inRego returns input.review.
func (r *review) inRego() rego.Value {
	if r.regoReview == nil {
		fields := maps.Clone(r.Review())
		if r.GetOperation() == admission.Delete {
			fields["object"] = fields["oldObject"]
		}
		for _, name := range [...]string{"namespace", "operation", "namespaceObject"} {
			delete(fields, name)
			if value, present := r.Field(name); present {
				fields[name] = value.JSON()
			}
		}
		r.regoReview = rego.LazyValueOf(fields)
	}
	return r.regoReview
}
