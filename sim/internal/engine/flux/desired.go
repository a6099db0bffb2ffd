package flux

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/flux"
	"github.com/gitopsim/gitopsim/sim/internal/engine"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

// DesiredObjects gives what the next pass would apply. For a HelmRelease that includes the hooks and the CRDs.
func (e *Engine) DesiredObjects(app apiserver.Ref) ([]engine.DesiredObject, error) {
	object := e.config.Home.Get(app)
	if object == nil {
		return nil, fmt.Errorf("%s does not exist", app)
	}
	if app.GroupKind() == flux.Kustomization {
		return e.desiredByKustomization(app)
	}
	d, err := declarationOf(object)
	if err != nil {
		return nil, err
	}
	return e.desiredByRelease(app, d.namespace)
}

func (e *Engine) desiredByKustomization(app apiserver.Ref) (objects []engine.DesiredObject, err error) {
	desired := e.Reconciler.Kustomizations().Desired(app)
	if failed := desired.Failure; failed != nil {
		return nil, &engine.Failure{Reason: engine.SourceFailed, Message: failed.Message, File: failed.File, Line: failed.Line}
	}
	for _, o := range desired.Objects {
		objects = append(objects, engine.DesiredObject{Ref: apiserver.RefTo(o.Sent), Object: maskSecret(o.Sent), File: o.File, Line: o.Line})
	}
	return objects, nil
}

func (e *Engine) desiredByRelease(app apiserver.Ref, namespace string) (objects []engine.DesiredObject, err error) {
	desired := e.Reconciler.HelmReleases().Desired(app)
	if failed := desired.Failure; failed != nil {
		failure := &engine.Failure{Reason: engine.SourceFailed, Message: failed.Message}
		if failed.Render != nil {
			failure.File, failure.Line = failed.Render.File, failed.Render.Line
		}
		return nil, failure
	}
	for _, o := range desired.Objects {
		ref := apiserver.RefTo(o.Object)
		if resource, served := e.config.Home.Resource(o.Object.GroupVersionKind()); !served || resource.Namespaced {
			ref.Namespace = cmp.Or(ref.Namespace, namespace)
		}
		objects = append(objects, engine.DesiredObject{Ref: ref, Object: maskSecret(o.Object), File: o.File})
	}
	return objects, nil
}

// maskSecret returns a copy of a Secret that has none of its values, and any other object as it is.
func maskSecret(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object.GetKind() != "Secret" {
		return object
	}
	masked := object.DeepCopy()
	for field, content := range masked.Object {
		if secrets.IsPublicField(field) {
			continue
		}
		if values, isMap := content.(map[string]any); isMap {
			for key := range values {
				values[key] = secrets.Hidden
			}
		} else {
			masked.Object[field] = secrets.Hidden
		}
	}
	return masked
}
