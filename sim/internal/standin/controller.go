package standin

import (
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/infra/switches"
	"github.com/gitopsim/gitopsim/sim/internal/kube"
)

const (
	name = "operator-stand-in"

	// madeForAnnotation is set on each object that a stand-in creates. It names the custom resource for which the
	// object was created.
	madeFor = "gitopsim.dev/made-for"
)

// Controllers returns a single controller, which runs all the stand-ins.
func Controllers() []kube.Spec {
	return []kube.Spec{{Name: name, Manager: name, New: func(env *kube.Env) kube.Controller { return operator{env} }}}
}

type operator struct{ *kube.Env }

// catalog returns the built-in stand-ins, unless they are switched off, followed by the cluster's
// OperatorStandIns.
func (o operator) catalog() (catalog Catalog) {
	if !switches.NoStandIns.On(o.Env) {
		catalog = Builtin()
	}
	for _, standIn := range kube.Only[*unstructured.Unstructured](o.API.List(Kind, "")) {
		catalog = catalog.With(standIn)
	}
	return catalog
}

func (o operator) Observe(change apiserver.Change) {
	before, _ := change.Old.(*unstructured.Unstructured)
	after, _ := change.New.(*unstructured.Unstructured)
	switch {
	case change.Actor == name && before != nil:
	case change.Ref.GroupKind() == Kind || switches.Changed(change):
		o.wakeAll()
	case change.New == nil && change.Old.GetAnnotations()[madeFor] != "":
		if owner := metav1.GetControllerOf(change.Old); owner != nil {
			kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
			o.wake(o.catalog(), apiserver.RefIn(kind, change.Ref.Namespace, owner.Name))
		}
	case after == nil:
	case before == nil || !reflect.DeepEqual(before.Object["spec"], after.Object["spec"]):
		o.wake(o.catalog(), change.Ref)
	case !reflect.DeepEqual(before.Object["status"], after.Object["status"]):
		o.Cancel(change.Ref) // another client wrote the status, so it is acting as the operator
	}
}

func (o operator) wake(catalog Catalog, ref apiserver.Ref) {
	if spec := catalog.For(ref.GroupKind()); spec.Acts() {
		o.Wake(ref, spec.delay())
	}
}

func (o operator) wakeAll() {
	catalog := o.catalog()
	for _, spec := range catalog {
		for _, kind := range spec.Kinds {
			for _, object := range kube.Only[*unstructured.Unstructured](o.API.List(schema.GroupKind{Group: spec.Group, Kind: kind}, "")) {
				o.wake(catalog, apiserver.RefTo(object))
			}
		}
	}
}

func (o operator) Reconcile(ref apiserver.Ref) error {
	object, spec := kube.Get[*unstructured.Unstructured](o.Env, ref), o.catalog().For(ref.GroupKind())
	if object == nil || object.GetDeletionTimestamp() != nil || !spec.Acts() {
		return nil
	}
	o.Notice(ref, "its operator does not run; a stand-in acts for it")
	err := o.act(spec, object)
	if err != nil {
		o.Notice(ref, "the stand-in for its operator failed: "+err.Error())
	}
	return err
}

// apply creates the stand-in's objects for a custom resource, and then writes the resource's status.
func (o operator) act(spec *Spec, object *unstructured.Unstructured) error {
	for _, product := range spec.Products(object, o.Now()) {
		if err := o.make(product, object, spec.Keep); err != nil {
			return err
		}
	}
	if spec.Status == nil {
		return nil
	}
	reported := object.DeepCopy()
	reported.Object["status"] = newFiller(object, o.Now()).fill(spec.Status)
	_, err := o.API.UpdateStatus(reported.DeepCopy())
	if apierrors.IsNotFound(err) { // the kind has no status subresource
		_, err = o.API.Update(reported)
	}
	return err
}

// createOrUpdate writes a generated object. It leaves an existing object of that name alone, unless that
// object was created for the same custom resource.
func (o operator) make(product, maker *unstructured.Unstructured, keep bool) error {
	mark := apiserver.RefTo(maker).String()
	existing := o.API.Get(apiserver.RefTo(product))
	if existing != nil && existing.GetAnnotations()[madeFor] != mark {
		return nil
	}
	if err := unstructured.SetNestedField(product.Object, mark, "metadata", "annotations", madeFor); err != nil {
		return err
	}
	if !keep {
		product.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(maker, maker.GroupVersionKind())})
	}
	if existing == nil {
		_, err := o.API.Create(product)
		return err
	}
	product.SetResourceVersion(existing.GetResourceVersion())
	_, err := o.API.Update(product)
	return err
}
