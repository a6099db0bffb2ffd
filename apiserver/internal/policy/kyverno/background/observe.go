// Package background runs the rules that act after a trigger is stored: those that generate objects, and those that
// mutate existing ones.
//
// It keeps no state. A pending task is a timer, and a generated object's labels lead back to its rule and its trigger.
package background

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/rules"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/kyverno/wildcard"
)

// Controller runs the background rules of one cluster.
type Controller struct {
	Env policy.Env
	// Name is the actor of the controller's own writes.
	Name       string
	Rules      []*rules.Rule
	Exceptions []*rules.Exception
}

// Observe schedules what a change to any object sets off, as a trigger, as a generated object or as a source.
func (c Controller) Observe(change policy.Change) {
	for _, rule := range c.Rules {
		isOwn := change.Actor == c.Name
		if rule.MayMatch(change.Ref.GroupKind(), "") && (!isOwn || change.New == nil || rule.SkipBackgroundRequests != nil && !*rule.SkipBackgroundRequests) {
			c.observeTrigger(rule, change)
		}
		if !synchronizes(rule) {
			continue
		}
		if change.Old != nil && !isOwn && isFrom(rule, change.Old) {
			c.synchronize(rule, change.Old)
		}
		if c.isSource(rule, change.Ref) {
			for _, object := range c.generated(rule) {
				c.synchronize(rule, object)
			}
		}
	}
}

func (c Controller) observeTrigger(rule *rules.Rule, change policy.Change) {
	switch {
	case change.Old == nil:
		c.enqueue(onCreate, rule, change.Ref)
	case change.New != nil:
		c.enqueue(onUpdate, rule, change.Ref)
	case synchronizes(rule):
		for _, object := range c.generatedFor(rule, change.Old.GetUID()) {
			c.enqueue(remove, rule, policy.RefTo(object))
		}
	}
}

// ObservePolicy schedules what a new or changed policy does to existing objects.
func (c Controller) ObservePolicy(p *rules.Policy) {
	for _, rule := range p.Rules {
		if synchronizes(rule) {
			for _, object := range c.generated(rule) {
				c.synchronize(rule, object)
			}
		}
		if !coversExisting(rule) {
			continue
		}
		for _, kind := range rule.TriggerKinds(c.Env) {
			for _, trigger := range c.Env.List(kind.GroupKind(), p.Ref.Namespace) {
				c.enqueue(replay, rule, policy.RefTo(trigger))
			}
		}
	}
}

// ObserveOldPolicy schedules the deletion of what the rules that are gone had generated and synchronized. The
// copy that a clone has made stays, but not those of a cloneList.
func (c Controller) ObserveOldPolicy(old *rules.Policy) {
	for _, rule := range old.Rules {
		if !synchronizes(rule) || rule.Generate.OrphanDownstreamOnPolicyDelete || c.find(old.Key(), rule.Name) != nil ||
			!slices.ContainsFunc(rule.Templates(), func(template api.Template) bool { return template.Data != nil || len(template.CloneList.Kinds) > 0 }) {
			continue
		}
		for _, object := range c.generated(rule) {
			c.enqueue(remove, rule, policy.RefTo(object))
		}
	}
}

func synchronizes(rule *rules.Rule) bool { return rule.Generate != nil && rule.Generate.Synchronize }

// coversExisting reports whether a rule also runs for the triggers that were there before it.
func coversExisting(rule *rules.Rule) bool {
	spec := &rule.Policy.Spec
	switch {
	case rule.Phase != rules.Background:
		return false
	case rule.Generate != nil:
		return *cmp.Or(rule.Generate.GenerateExisting, &spec.GenerateExisting)
	}
	return *cmp.Or(rule.Mutate.MutateExistingOnPolicyUpdate, &spec.MutateExistingOnPolicyUpdate)
}

// isSource reports whether a rule may clone an object. A name with a variable could be any name.
func (c Controller) isSource(rule *rules.Rule, ref policy.Ref) bool {
	mayBe := func(wanted, actual string) bool {
		return wanted == "" || strings.Contains(wanted, "{{") || wildcard.Match(wanted, actual)
	}
	return slices.ContainsFunc(rule.Templates(), func(t api.Template) bool {
		return t.Clones() && mayBe(cmp.Or(t.Clone.Namespace, t.CloneList.Namespace), ref.Namespace) && mayBe(t.Clone.Name, ref.Name) &&
			slices.ContainsFunc(rules.KindsOf(t, c.Env), func(kind schema.GroupVersionKind) bool { return kind.GroupKind() == ref.GroupKind() })
	})
}

// synchronize runs a rule again for the trigger of an object that it generated.
func (c Controller) synchronize(rule *rules.Rule, generated policy.Object) {
	labels := generated.GetLabels()
	kind := schema.GroupKind{Group: labels[triggerGroupLabel], Kind: labels[triggerKindLabel]}
	for _, trigger := range c.Env.List(kind, labels[triggerNamespaceLabel]) {
		if trigger.GetUID() == types.UID(labels[triggerUIDLabel]) {
			c.enqueue(replay, rule, policy.RefTo(trigger))
		}
	}
}
