package kyverno

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/background"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/celpolicy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
)

const controllerName = "kyverno"

// controller writes the status of policies, and runs their background rules.
type controller struct{ env policy.Env }

func newController(env policy.Env) policy.Controller { return controller{env} }

func (c controller) background() background.Controller {
	loaded := c.env.Policies().(*policies)
	return background.Controller{Env: c.env, Name: controllerName, Rules: loaded.background, Exceptions: loaded.exceptions}
}

func (c controller) Observe(change policy.Change) {
	if change.Subresource != "" {
		return
	}
	kind := change.Ref.GroupKind()
	if change.New != nil && slices.Contains(policyKinds, kind) {
		c.env.Enqueue(change.Ref)
	}
	if change.Old != nil && slices.Contains(ruleKinds, kind) {
		c.background().ObserveOldPolicy(policy.Compiled(change.Old, rules.Compile))
	}
	c.background().Observe(change)
}

func (c controller) Reconcile(ref policy.Ref) error {
	if ref.GroupKind() == background.TaskKind {
		return c.background().Run(ref)
	}
	object, exists := c.env.Get(ref).(*unstructured.Unstructured)
	switch kind := ref.GroupKind(); {
	case !exists:
		return nil
	case slices.Contains(ruleKinds, kind):
		return c.reconcileRules(object)
	case slices.Contains(deletingKinds, kind):
		c.env.Notice(ref, "the policy is not evaluated, so it deletes nothing: the kind "+ref.Kind+" is not modelled")
		return nil
	}
	var status celStatus
	_ = api.Decode(object.Object["status"], &status) // a status that does not decode is replaced
	compiled := policy.Compiled(object, celpolicy.Compile)
	status.ConditionStatus.Ready = compiled.Err == nil
	c.setCondition(&status.ConditionStatus.Conditions, ref, "WebhookConfigured", "Webhook configured.", compiled.Err)
	permissions := "Policy is ready for reporting."
	if enabled, found, _ := unstructured.NestedBool(object.Object, "spec", "evaluation", "background", "enabled"); found && !enabled {
		permissions = "Background scanning disabled; reporting permissions not required."
	}
	c.setCondition(&status.ConditionStatus.Conditions, ref, "RBACPermissionsGranted", permissions, nil)
	return errors.Join(c.writeStatus(object, status), c.mutateExisting(compiled))
}

// ruleStatus is the status of a ClusterPolicy or a Policy.
type ruleStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
	Autogen    struct {
		Rules []api.Rule `json:"rules,omitempty"`
	} `json:"autogen"`
	RuleCount ruleCount `json:"rulecount"`
}

type ruleCount struct {
	Validate     int `json:"validate"`
	Generate     int `json:"generate"`
	Mutate       int `json:"mutate"`
	VerifyImages int `json:"verifyimages"`
}

// celStatus is the status of a policy in the group policies.kyverno.io.
type celStatus struct {
	ConditionStatus struct {
		Ready      bool               `json:"ready"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"conditionStatus"`
}

func (c controller) reconcileRules(object *unstructured.Unstructured) error {
	compiled := policy.Compiled(object, rules.Compile)
	var status ruleStatus
	_ = api.Decode(object.Object["status"], &status) // a status that does not decode is replaced
	status.Autogen.Rules, status.RuleCount = nil, ruleCount{}
	for i, rule := range compiled.Rules {
		switch {
		case i >= len(compiled.Spec.Rules):
			status.Autogen.Rules = append(status.Autogen.Rules, rule.Rule)
		case rule.Validate != nil:
			status.RuleCount.Validate++
		case rule.Generate != nil:
			status.RuleCount.Generate++
		case rule.Mutate != nil:
			status.RuleCount.Mutate++
		default:
			status.RuleCount.VerifyImages++
		}
	}
	c.setCondition(&status.Conditions, compiled.Ref, "Ready", "Ready", compiled.Err)
	c.background().ObservePolicy(compiled)
	return c.writeStatus(object, status)
}

// setCondition sets a condition that is true unless the policy could not be read.
func (c controller) setCondition(conditions *[]metav1.Condition, ref policy.Ref, name, message string, failure error) {
	condition := metav1.Condition{Type: name, Status: metav1.ConditionTrue, Reason: "Succeeded", Message: message, LastTransitionTime: metav1.NewTime(c.env.Now())}
	if failure != nil {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, "Failed", failure.Error()
		c.env.Notice(ref, "the policy is not evaluated, because it is not valid: "+failure.Error())
	}
	meta.SetStatusCondition(conditions, condition)
}

func (c controller) writeStatus(object *unstructured.Unstructured, status any) error {
	var content map[string]any
	if err := api.Decode(status, &content); err != nil || reflect.DeepEqual(content, object.Object["status"]) {
		return err
	}
	updated := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	updated.Object["status"] = content
	_, err := c.env.UpdateStatus(updated)
	if apierrors.IsNotFound(err) {
		return nil // a CRD that stands in for Kyverno's may have no status
	}
	return err
}
