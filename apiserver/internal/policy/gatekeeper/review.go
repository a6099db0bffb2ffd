package gatekeeper

import (
	"errors"
	"maps"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/rego"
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
	isAudit   bool
	expansion *expansion
	inventory func() rego.Value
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
	subjects, input := r.subjects(), sync.OnceValue(r.regoReview)
	for _, c := range p.constraints {
		if !c.appliesTo(r, subjects) {
			continue
		}
		messages, err := c.evaluate(r, input)
		if reason, ok := errors.AsType[rego.NotEvaluatedError](err); ok {
			violations = append(violations, violation{boundConstraint: c, message: string(reason), notEvaluated: true})
			continue
		}
		if err != nil {
			messages = []string{err.Error()}
		}
		for _, message := range messages {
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

// evaluate returns the messages of a constraint's violations.
func (c boundConstraint) evaluate(r review, input func() rego.Value) ([]string, error) {
	switch t := c.template; {
	case t == nil:
		return nil, rego.NotEvaluatedError("its ConstraintTemplate is not in the cluster")
	case t.err() != nil:
		// A running Gatekeeper would keep the last version that compiled, which the store does not have.
		return nil, rego.NotEvaluatedError("its ConstraintTemplate does not compile")
	case t.cel != nil:
		var messages []string
		for _, failure := range t.cel.Validate(r.Request, c.source) {
			messages = append(messages, failure.Message)
		}
		return messages, nil
	}
	return c.template.rego.Violations(rego.Input{
		Review: input(), Parameters: c.parameters, Now: r.Cluster.Now(), Inventory: r.inventory,
		Seed: func() uint64 { return r.Rand("rego") },
	})
}

// regoReview returns input.review.
func (r review) regoReview() rego.Value {
	request := maps.Clone(r.Review())
	if r.GetKind().GroupKind() == policy.NamespaceKind {
		delete(request, "namespace")
	}
	if r.GetOperation() == admission.Delete {
		request["object"] = request["oldObject"]
	}
	if r.isAudit {
		request["operation"] = ""
	}
	if namespace := r.Namespace(); namespace != nil {
		request["namespaceObject"] = regoValueOf(r.Cluster, namespace, "")
	}
	return rego.LazyValueOf(request)
}
