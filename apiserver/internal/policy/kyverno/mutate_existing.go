package kyverno

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/background"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celpolicy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/settings"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

// mutateExisting applies a new or changed MutatingPolicy to the objects that it matches, if it asks for that. It returns
// an error only if a retry could help.
func (c controller) mutateExisting(p *celpolicy.Policy) (transient error) {
	if !p.MutatesExisting() {
		return nil
	}
	if !p.ActsInAdmission() {
		c.env.Notice(p.Ref, "the policy changes only the objects that exist when it is written, because Kyverno's periodic scan is not modelled")
	}
	mutated := map[policy.Ref]bool{} // an object may match in several versions
	for _, resource := range c.env.Resources() {
		if !p.Names(schema.GroupResource{Group: resource.Kind.Group, Resource: resource.Plural}) {
			continue
		}
		for _, object := range c.env.List(resource.Kind.GroupKind(), p.Ref.Namespace) {
			ref := policy.RefTo(object)
			if mutated[ref] || object.GetDeletionTimestamp() != nil {
				continue
			}
			var err error
			if mutated[ref], err = c.mutateObject(p, object, resource.Kind); background.IsTransient(err) {
				transient = errors.Join(transient, err)
			} else if err != nil {
				c.env.Event(c.env.Get(p.Ref), corev1.EventTypeWarning, "PolicyError", fmt.Sprintf("policy %s error: %v", p.Ref.Name, err))
			}
		}
	}
	return transient
}

// mutateObject evaluates a policy as if an object were being updated in one version, and stores the result.
func (c controller) mutateObject(p *celpolicy.Policy, object policy.Object, kind schema.GroupVersionKind) (matched bool, err error) {
	content, err := c.env.Content(object, kind.GroupVersion().String())
	if err != nil {
		return false, err
	}
	request := policy.NewRequest(c.env, admission.Update, &unstructured.Unstructured{Object: content}, nil)
	if settings.IsExempt(request, kind) {
		return false, nil
	}
	result, v := p.Evaluate(celpolicy.Write{Request: request, Exceptions: c.env.Policies().(*policies).celExceptions})
	switch v.Status {
	case verdict.NotEvaluated:
		c.env.Notice(p.Ref, policy.Result{Message: v.Message}.Notice())
	case verdict.Error:
		err = errors.New(v.Message)
	case verdict.Pass:
		_, err = c.env.Update(&unstructured.Unstructured{Object: result})
	}
	return v.Status != verdict.Skip, err
}
