// Package diff decides whether a live object differs from its manifest, by
// predicting what applying the manifest would make of it. It makes Argo CD's
// mistakes too, since those false drifts are what users come to find.
//
// Nothing here changes an object that it is given, and results may share parts
// with their inputs: copy one before changing it.
package diff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

// applyManager is the field manager that Argo CD applies as.
const applyManager = "argocd-controller"

// Options say how one Application's objects are compared.
type Options struct {
	Settings *settings.Settings
	// Ignore is the Application's ignoreDifferences.
	Ignore []api.ResourceIgnoreDifferences
	// ServerSideApply is the Application's sync option. An object's own annotation is read here.
	ServerSideApply bool
	// Types gives a kind's schema of field ownership, as apiserver.Reader.Types does.
	Types func(schema.GroupVersionKind) (managedfields.TypeConverter, error)
	// DryRun, if set, chooses the server-side diff. It is kubectl.Preview as argocd-controller.
	DryRun func(target *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// IncludeMutationWebhook makes a server-side diff count what admission changes.
	IncludeMutationWebhook bool
}

// Differ compares the objects of one Application.
type Differ struct {
	options Options
	rules   []rule
}

// New fails if an ignored jq path does not compile.
func New(options Options) (*Differ, error) {
	rules, err := compileRules(options.Ignore, options.Settings)
	if err != nil {
		return nil, fmt.Errorf("failed to create diff normalizer: %w", err)
	}
	return &Differ{options: options, rules: rules}, nil
}

// Result is one comparison. Neither object has the ignored fields, and a
// Secret's are not masked: see [MaskSecret].
type Result struct {
	// Modified is true for an absent object, and false for one that has no manifest.
	Modified bool
	// Live is nil for an absent object, Predicted for one that has no manifest.
	Live, Predicted *unstructured.Unstructured
}

// Compare compares a manifest with the live object, as the API serves it in the
// manifest's version. Either may be nil.
func (d *Differ) Compare(target, live *unstructured.Unstructured) (Result, error) {
	switch {
	case target == nil && live == nil:
		return Result{}, nil
	case target == nil:
		return Result{Live: wrap(d.normalize(live.Object))}, nil
	case live == nil:
		return Result{Modified: true, Predicted: wrap(d.normalize(canonical(target.Object)))}, nil
	}
	current, predicted, err := d.predict(target, live)
	if err != nil {
		return Result{}, fmt.Errorf("failed to calculate diff: %w", err)
	}
	return Result{Modified: !equal(current, predicted), Live: wrap(current), Predicted: wrap(predicted)}, nil
}

// predict chooses the mode, and returns the live object in the form that the prediction has.
func (d *Differ) predict(target, live *unstructured.Unstructured) (current, predicted object, err error) {
	desired, current := d.reconcileOwnership(target.Object, live.Object)
	desired = canonical(desired)
	if d.options.DryRun != nil {
		if current, predicted, err = d.serverSide(desired, current); err != nil {
			err = fmt.Errorf("error calculating server side diff: serverSideDiff error: %w", err)
		}
		return current, predicted, err
	}
	desired, current = d.normalize(desired), d.normalize(current)
	if d.options.ServerSideApply || asksForServerSideApply(desired) {
		if current, predicted, err = d.structuredMerge(desired, current); err != nil {
			err = fmt.Errorf("error calculating structured merge diff: %w", err)
		}
		return current, predicted, err
	}
	if original := lastApplied(current); original != nil {
		if current, predicted, err := threeWay(d.normalize(original), desired, current); err == nil {
			return current, predicted, nil
		}
	}
	return threeWay(desired, desired, current)
}

func asksForServerSideApply(manifest object) bool {
	options := strings.Split(annotation(manifest, api.AnnotationSyncOptions), ",")
	return slices.ContainsFunc(options, func(option string) bool { return strings.TrimSpace(option) == "ServerSideApply=true" })
}
