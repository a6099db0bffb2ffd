package gatekeeper

import (
	"cmp"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver/internal/policy"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/api"
	"github.com/gitopsim/gitopsim/apiserver/internal/policy/gatekeeper/mutation"
)

// controller makes what templates and constraints yield, writes the status of Gatekeeper's objects, and audits.
type controller struct {
	env   policy.Env
	cache auditCache
}

func newController(env policy.Env) policy.Controller { return &controller{env: env} }

func (c *controller) policies() *policies { return c.env.Policies().(*policies) }

func (c *controller) Observe(change policy.Change) {
	kind := change.Ref.GroupKind()
	switch {
	case isPolicy(kind) && change.Subresource == "status":
		return
	case isPolicy(kind):
		c.env.Enqueue(change.Ref)
	case kind == policy.CRDKind:
		if plural, ok := strings.CutSuffix(change.Ref.Name, "."+api.ConstraintsGroup); ok && change.New == nil {
			c.env.Enqueue(templateRef(plural))
		}
	case change.New == nil && (kind == admissionPolicyKind || kind == bindingKind):
		if owner := metav1.GetControllerOf(change.Old); owner != nil && strings.Contains(owner.APIVersion, api.GroupSuffix+"/") {
			group, _, _ := strings.Cut(owner.APIVersion, "/")
			c.env.Enqueue(policy.Ref{Group: group, Kind: owner.Kind, Name: owner.Name})
		}
	}
	if isPolicy(kind) || kind == policy.NamespaceKind || c.policies().reads(kind) {
		c.scheduleAudit()
	}
}

func (c *controller) Reconcile(ref policy.Ref) error {
	if ref == auditRef {
		return c.audit()
	}
	object, ok := c.env.Get(ref).(*unstructured.Unstructured)
	switch kind := ref.GroupKind(); {
	case !ok || object.GetDeletionTimestamp() != nil:
		return nil // the garbage collector deletes what the object owned
	case kind == api.TemplateKind:
		return c.reconcileTemplate(object)
	case kind.Group == api.ConstraintsGroup:
		return c.reconcileConstraint(object)
	case kind.Group == api.MutationsGroup:
		err := policy.Compiled(object, mutation.Compile).Err
		return c.setStatus(object, &status{ByPod: byPod(object, podStatus{MutatorUID: object.GetUID(), Enforced: err == nil, Errors: statusErrors("", err)})})
	case kind == api.ExpansionKind:
		err := policy.Compiled(object, compileExpansion).err
		return c.setStatus(object, &status{ByPod: byPod(object, podStatus{TemplateUID: object.GetUID(), Errors: statusErrors("", err)})})
	case kind == api.ConfigKind && ref.Name != configName:
		c.env.Notice(ref, "Gatekeeper ignores it, because its name is not "+configName)
	}
	return nil
}

func (c *controller) reconcileTemplate(object *unstructured.Unstructured) error {
	t := policy.Compiled(object, compileTemplate)
	setStatus := func(code string, err error) error {
		return c.setStatus(object, &status{Created: new(err == nil), ByPod: byPod(object, podStatus{TemplateUID: object.GetUID(), Errors: statusErrors(code, err)})})
	}
	if t.err() != nil {
		return setStatus("ingest_error", t.err())
	}
	kind := t.crd.Spec.Names.Kind
	if err := c.ensureOwned(object, policy.RefIn(policy.CRDKind, "", t.crd.Name), t.crd.DeepCopy()); err != nil {
		return errors.Join(err, setStatus("create_error", err))
	}
	for _, constraint := range c.env.List(policy.Ref{Group: api.ConstraintsGroup, Kind: kind}.GroupKind(), "") {
		c.env.Enqueue(policy.RefTo(constraint))
	}
	return errors.Join(setStatus("", nil), c.ensureOwned(object, admissionPolicyRef(kind), newAdmissionPolicy(t)))
}

func (c *controller) reconcileConstraint(object *unstructured.Unstructured) error {
	bound := boundConstraint{policy.Compiled(object, compileConstraint), templateOf(c.env, object.GetKind())}
	if bound.template == nil {
		return nil
	}
	err := cmp.Or(bound.invalid, bound.invalidAction)
	next := statusOf(object)
	next.ByPod = byPod(object, podStatus{ConstraintUID: object.GetUID(), Enforced: err == nil, Errors: statusErrors("", err)})
	return errors.Join(c.setStatus(object, next), c.reconcileBinding(object, bound))
}

func (c *controller) reconcileBinding(object *unstructured.Unstructured, bound boundConstraint) error {
	binding := newBinding(bound)
	if binding != nil {
		crd := c.env.Get(policy.RefIn(policy.CRDKind, "", bound.template.crd.Name))
		if crd == nil {
			return nil
		}
		if wait := crd.GetCreationTimestamp().Add(bindingDelay).Sub(c.env.Now()); wait > 0 {
			c.env.EnqueueAfter(bound.ref, wait)
			return nil
		}
	}
	return c.ensureOwned(object, bindingRef(bound.ref), binding)
}

// ensureOwned makes the object at ref equal to desired, with the given owner. It may change desired. If desired is nil,
// it deletes the object that the owner has there.
func (c *controller) ensureOwned(owner *unstructured.Unstructured, ref policy.Ref, desired policy.Object) (err error) {
	current := c.env.Get(ref)
	if desired == nil {
		if current != nil && metav1.IsControlledBy(current, owner) {
			return c.env.Delete(ref, metav1.DeleteOptions{})
		}
		return nil
	}
	desired.SetName(ref.Name)
	desired.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	if current == nil {
		_, err = c.env.Create(desired)
	} else {
		desired.SetResourceVersion(current.GetResourceVersion())
		desired.SetFinalizers(current.GetFinalizers())
		_, err = c.env.Update(desired)
	}
	if apierrors.IsInvalid(err) && ref.GroupKind() != policy.CRDKind {
		c.env.Notice(policy.RefTo(owner), "Gatekeeper cannot make its "+ref.Kind+": "+err.Error())
		return nil
	}
	return err
}
