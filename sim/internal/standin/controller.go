package standin

import (
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	controllerName = "operator-stand-in"

	// madeForAnnotation is set on each object that a stand-in creates. It names the custom resource for which the
	// object was created.
	madeForAnnotation = "gitopsim.dev/made-for"
)

// Controllers returns a single controller, which runs all the stand-ins.
func Controllers() []kube.ControllerSpec {
	return []kube.ControllerSpec{{Name: controllerName, FieldManager: controllerName, New: func(env *kube.Env) kube.Controller { return controller{env} }}}
}

type controller struct{ *kube.Env }

// catalog returns the built-in stand-ins, unless they are switched off, followed by the cluster's
// OperatorStandIns.
func (c controller) catalog() (catalog Catalog) {
	if !switches.NoStandIns.Enabled(c.Env) {
		catalog = Builtin()
	}
	return catalog.WithThoseIn(c.API.Reader)
}

func (c controller) Observe(change apiserver.Change) {
	before, _ := change.Old.(*unstructured.Unstructured)
	after, _ := change.New.(*unstructured.Unstructured)
	switch {
	case change.Actor == controllerName && before != nil:
	case change.Ref.GroupKind() == Kind || switches.Changed(change):
		c.enqueueAll()
	case change.New == nil && change.Old.GetAnnotations()[madeForAnnotation] != "":
		if owner := metav1.GetControllerOf(change.Old); owner != nil {
			kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
			c.enqueue(c.catalog(), apiserver.RefIn(kind, change.Ref.Namespace, owner.Name))
		}
	case after == nil:
	case before == nil || !jsonvalue.Equal(before.Object["spec"], after.Object["spec"]):
		c.enqueue(c.catalog(), change.Ref)
	case !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) && c.catalog().For(change.Ref.GroupKind()).readsAnnotations():
		c.enqueue(c.catalog(), change.Ref)
	case !jsonvalue.Equal(before.Object["status"], after.Object["status"]):
		c.Cancel(change.Ref) // another client wrote the status, so it is acting as the operator
	}
}

func (c controller) enqueue(catalog Catalog, ref apiserver.Ref) {
	if spec := catalog.For(ref.GroupKind()); spec.HasEffect() {
		c.EnqueueAfter(ref, spec.delay())
	}
}

func (c controller) enqueueAll() {
	catalog := c.catalog()
	for _, resource := range c.API.Resources() {
		if kind := resource.Kind.GroupKind(); catalog.For(kind).HasEffect() {
			for _, object := range kube.OfType[*unstructured.Unstructured](c.API.List(kind, "")) {
				c.enqueue(catalog, apiserver.RefTo(object))
			}
		}
	}
}

func (c controller) Reconcile(ref apiserver.Ref) error {
	object, spec := kube.Get[*unstructured.Unstructured](c.Env, ref), c.catalog().For(ref.GroupKind())
	if object == nil || object.GetDeletionTimestamp() != nil || !spec.HasEffect() {
		return nil
	}
	c.Notice(ref, "its operator does not run; a stand-in acts for it")
	err := c.apply(spec, object)
	if err != nil {
		c.Notice(ref, "the stand-in for its operator failed: "+err.Error())
	}
	return err
}

// apply creates the stand-in's objects for a custom resource, deletes those that it no longer gives, and then
// writes the resource's status.
func (c controller) apply(spec *Spec, object *unstructured.Unstructured) error {
	wanted := map[apiserver.Ref]bool{}
	for _, generated := range spec.GeneratedObjects(object, c.Now()) {
		wanted[apiserver.RefTo(generated)] = true
		err := c.createOrUpdate(generated, object, spec.Keep)
		if isMalformed(err) {
			return errors.Join(err, c.reportFailure(object, err))
		} else if err != nil {
			return err
		}
	}
	for _, owned := range c.API.Owned(object.GetUID()) {
		if ref := apiserver.RefTo(owned); !wanted[ref] && owned.GetAnnotations()[madeForAnnotation] != "" {
			if err := c.API.Delete(ref, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
	}
	if spec.Status != nil {
		return c.writeStatus(object, newExpander(object, c.Now()).expand(spec.Status))
	}
	if Failure(object) != "" {
		return c.writeStatus(object, map[string]any{})
	}
	return nil
}

func (c controller) writeStatus(object *unstructured.Unstructured, status any) error {
	reported := object.DeepCopy()
	reported.Object["status"] = status
	_, err := c.API.UpdateStatus(reported.DeepCopy())
	if apierrors.IsNotFound(err) { // the kind has no status subresource
		_, err = c.API.Update(reported)
	}
	return err
}

// createOrUpdate writes a generated object. It leaves an existing object of that name alone, unless that
// object was created for the same custom resource.
func (c controller) createOrUpdate(generated, source *unstructured.Unstructured, keep bool) error {
	sourceRef := apiserver.RefTo(source).String()
	existing := c.API.Get(apiserver.RefTo(generated))
	if existing != nil && existing.GetAnnotations()[madeForAnnotation] != sourceRef {
		return nil
	}
	if err := unstructured.SetNestedField(generated.Object, sourceRef, "metadata", "annotations", madeForAnnotation); err != nil {
		return err
	}
	if !keep {
		generated.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(source, source.GroupVersionKind())})
	}
	if existing == nil {
		_, err := c.API.Create(generated)
		return err
	}
	generated.SetResourceVersion(existing.GetResourceVersion())
	_, err := c.API.Update(generated)
	return err
}
