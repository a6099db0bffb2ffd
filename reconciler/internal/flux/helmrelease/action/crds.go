package action

import (
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const crdTimeout = time.Minute

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// OriginLabels returns the labels that name a HelmRelease on everything that it applies.
func OriginLabels(hr *helmv2.HelmRelease) labels.Set {
	group := helmv2.GroupVersion.Group
	return labels.Set{group + "/name": hr.Name, group + "/namespace": hr.Namespace}
}

// SkipsCRDs reports whether an install or upgrade leaves the chart's crds folder alone.
func SkipsCRDs(kind Kind, hr *helmv2.HelmRelease) bool {
	return optionsOf(kind, hr).crds == helmv2.Skip
}

// IsCRD reports whether an object of a crds folder is applied. Flux ignores objects of other kinds there.
func IsCRD(object Object) bool { return object.GroupVersionKind().GroupKind() == crdKind }

// applyCRDs is the first step of an install or upgrade, so it also decides how the action applies objects.
func (r *run) applyCRDs() error {
	last, _ := r.Storage.Last() // the next step reports an error
	r.ServerSide = r.options.appliesServerSide(last)
	if r.options.crds == helmv2.Skip {
		return nil
	}
	crds, err := r.crds()
	if err != nil {
		return err
	}
	if r.options.crds == helmv2.CreateReplace {
		err = r.replaceCRDs(crds)
	} else {
		err = r.createCRDs(crds)
	}
	if err == nil && len(crds) > 0 && !r.options.disableWait {
		r.then(step{Operation: awaitCRDs, Wait: r.waitFor(crds, crdTimeout)})
	}
	return err
}

func (r *run) crds() ([]Object, error) {
	files, err := r.Chart.CRDs()
	if err != nil {
		return nil, Describe(StepRender, err)
	}
	var crds []Object
	for _, file := range files {
		objects, err := r.build(file.Text)
		if err != nil {
			return nil, fmt.Errorf("failed to parse CustomResourceDefinitions from %s: %w", file.Source, err)
		}
		crds = append(crds, slices.DeleteFunc(objects, func(object Object) bool { return !IsCRD(object) })...)
	}
	for _, crd := range crds {
		crd.SetLabels(labels.Merge(crd.GetLabels(), OriginLabels(r.Object)))
	}
	return crds, nil
}

// createCRDs changes the CRDs that exist too, unless it applies client-side.
func (r *run) createCRDs(crds []Object) error {
	for _, crd := range crds {
		if err := r.create(crd, true); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("failed to create CustomResourceDefinition %s: %w", crd.GetName(), err)
		}
	}
	return nil
}

func (r *run) replaceCRDs(crds []Object) error {
	// The copy keeps new CRDs out of the objects that cleanupOnFail deletes.
	replacing := *r
	replacing.options.force, replacing.Created = true, nil
	if err := replacing.updateAll(crds, nil, false); err != nil {
		return fmt.Errorf("failed to update CustomResourceDefinition(s): %w", err)
	}
	return nil
}
