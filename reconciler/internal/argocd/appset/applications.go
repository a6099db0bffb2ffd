package appset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
)

// ownedObjects returns the stored Applications that the set controls, sorted by name.
func (p *reconcilePass) ownedObjects() []apiserver.Object {
	return slices.DeleteFunc(p.client.Owned(p.set.UID), func(object apiserver.Object) bool {
		return apiserver.RefTo(object).GroupKind() != api.ApplicationKind ||
			object.GetNamespace() != p.set.Namespace || !metav1.IsControlledBy(object, p.set)
	})
}

// ownedApplications returns the decoded ownedObjects, and skips any that are malformed.
func (p *reconcilePass) ownedApplications() []*api.Application {
	var apps []*api.Application
	for _, object := range p.ownedObjects() {
		if app, err := api.Decode[api.Application](object); err == nil {
			apps = append(apps, app)
		}
	}
	return apps
}

func byName(apps []*api.Application) map[string]*api.Application {
	index := make(map[string]*api.Application, len(apps))
	for _, app := range apps {
		index[app.Name] = app
	}
	return index
}

func refTo(app *api.Application) apiserver.Ref {
	return apiserver.RefIn(api.ApplicationKind, app.Namespace, app.Name)
}

// createOrUpdateAll writes the desired Applications. It continues after an error, and returns the first one.
func (p *reconcilePass) createOrUpdateAll(live, desired []*api.Application) error {
	current := byName(live)
	var first error
	for _, app := range desired {
		app.Spec = app.Spec.Normalized()
		if existing := current[app.Name]; existing == nil {
			first = cmp.Or(first, p.create(app))
		} else if p.policy().Updates() {
			first = cmp.Or(first, p.update(existing, app))
		}
	}
	return first
}

func (p *reconcilePass) ownerReference() metav1.OwnerReference {
	return *metav1.NewControllerRef(p.set, p.set.GroupVersionKind())
}

// create creates an Application. If one of the same name exists and has no other controller, the set adopts
// it.
func (p *reconcilePass) create(app *api.Application) error {
	if stored := p.client.Get(refTo(app)); stored != nil {
		// A reference to an earlier ApplicationSet with this name does not count as another controller.
		if owner := metav1.GetControllerOf(stored); owner != nil && (owner.Kind != api.ApplicationSetKind.Kind || owner.Name != p.set.Name) {
			return fmt.Errorf("error while wrapping using MutateFn: Object %s is already owned by another %s controller %s", app.QualifiedName(), owner.Kind, owner.Name)
		}
		existing, err := api.Decode[api.Application](stored)
		if err != nil {
			return err
		}
		return p.update(existing, app)
	}
	object, err := api.Encode(p.withPreservedFields(&api.Application{}, app))
	if err != nil {
		return err
	}
	if _, err = p.client.Create(object); err == nil {
		p.recordEvent("created", "created Application %q", app.Name)
	}
	return err
}

func (p *reconcilePass) update(live, desired *api.Application) error {
	live.Spec = live.Spec.Normalized()
	patch, err := p.mergePatch(managedPart(live), p.withPreservedFields(live, desired))
	if patch == nil {
		return err
	}
	before := p.client.Get(refTo(live))
	after, err := p.client.Patch(refTo(live), apiserver.Patch{Type: types.MergePatchType, Data: patch})
	if err == nil && after != before {
		p.recordEvent("updated", "updated Application %q", live.Name)
	}
	return err
}

// managedPart returns the fields of an Application that its ApplicationSet controls.
func managedPart(app *api.Application) *api.Application {
	return &api.Application{
		TypeMeta: metav1.TypeMeta{APIVersion: api.APIVersion, Kind: api.ApplicationKind.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: app.Namespace, Name: app.Name, Labels: app.Labels, Annotations: app.Annotations,
			Finalizers: app.Finalizers, OwnerReferences: app.OwnerReferences,
		},
		Spec:      app.Spec,
		Operation: app.Operation,
	}
}

// withPreservedFields returns the desired Application with the set as its controller, plus what must be kept
// from the live one: preserved labels and annotations, the operation, hook finalizers and other owners.
func (p *reconcilePass) withPreservedFields(live, desired *api.Application) *api.Application {
	preserved := cmp.Or(p.set.Spec.PreservedFields, &api.PreservedFields{})
	alwaysPreserved := []string{"notified.notifications.argoproj.io", api.AnnotationRefresh, api.AnnotationHydrate}

	app := managedPart(desired)
	app.Labels = preserveKeys(app.Labels, live.Labels, preserved.Labels, p.flags.PreservedLabels)
	app.Annotations = preserveKeys(app.Annotations, live.Annotations, preserved.Annotations, p.flags.PreservedAnnotations, alwaysPreserved)
	app.Operation = cmp.Or(desired.Operation, live.Operation)
	for _, finalizer := range live.Finalizers {
		forHooks := strings.HasPrefix(finalizer, api.FinalizerPreDelete) || strings.HasPrefix(finalizer, api.FinalizerPostDelete)
		if forHooks && !slices.Contains(app.Finalizers, finalizer) {
			app.Finalizers = append(app.Finalizers, finalizer)
		}
	}
	if live.DeletionTimestamp != nil {
		app.Finalizers = live.Finalizers // the API server rejects new finalizers on an object that is being deleted
	}
	app.OwnerReferences = slices.DeleteFunc(slices.Clone(live.OwnerReferences), func(owner metav1.OwnerReference) bool {
		return owner.Kind == api.ApplicationSetKind.Kind && owner.Name == p.set.Name
	})
	app.OwnerReferences = append(app.OwnerReferences, p.ownerReference())
	return app
}

// preserveKeys copies the given keys from live to desired, and returns desired.
func preserveKeys(desired, live map[string]string, keys ...[]string) map[string]string {
	for _, key := range slices.Concat(keys...) {
		if value, ok := live[key]; ok {
			if desired == nil {
				desired = map[string]string{}
			}
			desired[key] = value
		}
	}
	return desired
}

func (p *reconcilePass) specDiffers(live, desired *api.Application) (bool, error) {
	if live == nil {
		return false, nil
	}
	before, after := managedPart(live), managedPart(live)
	before.Spec, after.Spec = live.Spec.Normalized(), desired.Spec.Normalized()
	patch, err := p.mergePatch(before, after)
	return patch != nil, err
}

// mergePatch returns the JSON merge patch from one Application to another, or nil if they are equal. A merge
// patch replaces a whole list, so a change anywhere in a list also overwrites the ignored fields in that
// list.
func (p *reconcilePass) mergePatch(from, to *api.Application) ([]byte, error) {
	before, err := p.marshalForDiff(from)
	if err != nil {
		return nil, err
	}
	after, err := p.marshalForDiff(to)
	if err != nil || bytes.Equal(before, after) {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil || string(patch) == "{}" {
		return nil, err
	}
	return patch, nil
}

// marshalForDiff returns an Application as JSON, without the fields that ignoreApplicationDifferences
// selects.
func (p *reconcilePass) marshalForDiff(app *api.Application) ([]byte, error) {
	var pointers, expressions []string
	for _, rule := range p.set.Spec.IgnoreApplicationDifferences {
		if rule.Name == "" || rule.Name == app.Name {
			pointers, expressions = append(pointers, rule.JSONPointers...), append(expressions, rule.JQPathExpressions...)
		}
	}
	if len(pointers)+len(expressions) == 0 {
		return json.Marshal(app)
	}
	object, err := api.Encode(app)
	if err == nil {
		object.Object, err = diff.Omit(object.Object, pointers, expressions)
	}
	if err == nil {
		// Decode again, so that a map that became empty on one side equals a missing map on the other.
		app, err = api.Decode[api.Application](object)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to apply ignore differences: failed to normalize application spec: %w", err)
	}
	return json.Marshal(app)
}
