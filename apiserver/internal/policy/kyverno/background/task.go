package background

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/settings"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/verdict"
)

// TaskKind is the kind in the Ref of a task's timer. Kyverno stores its tasks as objects of this kind. Here, the name
// in the Ref says it all, and no object exists.
var TaskKind = schema.GroupKind{Group: api.Group, Kind: "UpdateRequest"}

// action says what a task does with its object. The values are stored in timers.
type action string

const (
	onCreate action = "create" // run the rule for a trigger that was created
	onUpdate action = "update" // run the rule for a trigger that was updated
	replay   action = "replay" // run the rule for a trigger that did not change
	remove   action = "remove" // delete a generated object
)

// separator divides the parts of a task's name. Only the last part, the name of the object, can contain it.
const separator = "\t"

func (c Controller) enqueue(what action, rule *rules.Rule, object policy.Ref) {
	parts := []string{string(what), rule.Policy.Key(), strings.ReplaceAll(rule.Name, separator, " "), object.GroupKind().String(), object.Name}
	c.Env.Enqueue(policy.RefIn(TaskKind, object.Namespace, strings.Join(parts, separator)))
}

func (c Controller) find(policyKey, name string) *rules.Rule {
	for _, rule := range c.Rules {
		if rule.Policy.Key() == policyKey && strings.ReplaceAll(rule.Name, separator, " ") == name {
			return rule
		}
	}
	return nil
}

// Run runs a task. It returns an error only if a retry could help.
func (c Controller) Run(task policy.Ref) error {
	parts := strings.SplitN(task.Name, separator, 5)
	what, rule := action(parts[0]), c.find(parts[1], parts[2])
	object := c.Env.Get(policy.RefIn(schema.ParseGroupKind(parts[3]), task.Namespace, parts[4]))
	var err error
	switch {
	case object == nil:
	case what == remove:
		err = c.Env.Delete(policy.RefTo(object), metav1.DeleteOptions{})
	case rule != nil && object.GetDeletionTimestamp() == nil:
		err = c.runRule(what, rule, object)
	}
	if err == nil || IsTransient(err) {
		return err
	}
	if rule != nil {
		c.Env.Event(c.Env.Get(rule.Policy.Ref), corev1.EventTypeWarning, "PolicyError", fmt.Sprintf("policy %s/%s error: %v", rule.Policy.Ref.Name, rule.Name, err))
	}
	return nil
}

// IsTransient reports whether a write that failed could succeed if it is tried again.
func IsTransient(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsInternalError(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err)
}

func (c Controller) runRule(what action, rule *rules.Rule, trigger policy.Object) error {
	content, err := c.Env.Content(trigger, "")
	if err != nil {
		return err
	}
	operation := admission.Create
	if what == onUpdate {
		operation = admission.Update
	}
	request := policy.NewRequest(c.Env, operation, &unstructured.Unstructured{Object: content}, nil)
	if settings.IsExempt(request, request.GetKind()) {
		return nil
	}
	w := rules.NewWrite(request, request.GetKind(), c.Exceptions)
	if what == replay {
		w = rules.NewReplay(request, c.Exceptions)
	}
	desired, v := rule.Desired(w)
	switch {
	case v.Status == verdict.NotEvaluated:
		c.Env.Notice(rule.Policy.Ref, policy.Result{Rule: rule.Name, Message: v.Message}.Notice())
		return nil
	case v.Status == verdict.Error && rule.Generate == nil:
		return errors.Join(c.write(rule, trigger, desired), errors.New(v.Message))
	case v.Status == verdict.Error:
		return errors.New(v.Message)
	case v.Status == verdict.Skip && what == onUpdate && synchronizes(rule) && len(c.generatedFor(rule, trigger.GetUID())) > 0:
		return c.runRule(replay, rule, trigger) // a rule for creations alone keeps what it has generated
	}
	return c.write(rule, trigger, desired)
}

// write makes objects as a rule wants them, and deletes what a rule that synchronizes no longer wants.
func (c Controller) write(rule *rules.Rule, trigger policy.Object, desired []*unstructured.Unstructured) error {
	var errs []error
	for _, object := range desired {
		if rule.Generate != nil {
			addLabels(object, rule, trigger)
		}
		errs = append(errs, c.writeObject(rule, object))
	}
	if synchronizes(rule) {
		for _, object := range c.generatedFor(rule, trigger.GetUID()) {
			if ref := policy.RefTo(object); !slices.ContainsFunc(desired, func(wanted *unstructured.Unstructured) bool { return policy.RefTo(wanted) == ref }) {
				errs = append(errs, c.Env.Delete(ref, metav1.DeleteOptions{}))
			}
		}
	}
	return errors.Join(errs...)
}

func (c Controller) writeObject(rule *rules.Rule, object *unstructured.Unstructured) (err error) {
	if resource, served := c.Env.Resource(object.GroupVersionKind()); served && !resource.Namespaced {
		object.SetNamespace("")
	}
	if own := rule.Policy.Ref.Namespace; own != "" && own != object.GetNamespace() {
		return fmt.Errorf("a namespaced policy cannot generate resources in other namespaces, expected: %s, received: %s", own, object.GetNamespace())
	}
	switch existing := c.Env.Get(policy.RefTo(object)); {
	case existing == nil:
		_, err = c.Env.Create(object)
	case rule.Generate == nil || synchronizes(rule):
		if rule.Generate != nil {
			object.SetResourceVersion(existing.GetResourceVersion())
		}
		_, err = c.Env.Update(object)
	}
	return err
}
