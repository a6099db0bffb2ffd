// Package diff decides whether a live object differs from its manifest, by predicting the result of applying
// the manifest. It reproduces Argo CD's mistakes too, because users want to find the false drift that those
// cause.
//
// No function here modifies its arguments. Results may share maps and slices with the arguments, so copy a
// result before modifying it.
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
	// ServerSideApply is the Application's sync option. The Differ itself reads the same option from each
	// object's annotation.
	ServerSideApply bool
	// Types returns the structured-merge schema of a kind, as apiserver.Reader.Types does.
	Types func(schema.GroupVersionKind) (managedfields.TypeConverter, error)
	// DryRun, if set, selects the server-side diff. It must do a server-side apply as argocd-controller, as a dry
	// run.
	DryRun func(target *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// IncludeMutationWebhook makes a server-side diff include the changes of mutating admission.
	IncludeMutationWebhook bool
}

// Differ compares the objects of one Application.
type Differ struct {
	options Options
	rules   []ignoreRule
}

// New returns a Differ. It fails if one of the jqPathExpressions does not compile.
func New(options Options) (*Differ, error) {
	rules, err := compileRules(options.Ignore, options.Settings)
	if err != nil {
		return nil, fmt.Errorf("failed to create diff normalizer: %w", err)
	}
	return &Differ{options: options, rules: rules}, nil
}

// Result is the diff of one object. The ignored fields are removed from both sides. A Secret's values are not
// masked: see [MaskSecret].
type Result struct {
	// Modified is true if the live object is missing, and false if the manifest is missing.
	Modified bool
	// Live is nil if the live object is missing, and Predicted is nil if the manifest is missing.
	Live, Predicted *unstructured.Unstructured
}

// Compare compares a manifest with the live object, which must be in the manifest's API version. Either may
// be nil.
func (d *Differ) Compare(target, live *unstructured.Unstructured) (Result, error) {
	switch {
	case target == nil && live == nil:
		return Result{}, nil
	case target == nil:
		return Result{Live: asUnstructured(d.normalize(live.Object))}, nil
	case live == nil:
		return Result{Modified: true, Predicted: asUnstructured(d.normalize(canonicalize(target.Object)))}, nil
	}
	current, predicted, err := d.predict(target, live)
	if err != nil {
		return Result{}, fmt.Errorf("failed to calculate diff: %w", err)
	}
	return Result{Modified: !equal(current, predicted), Live: asUnstructured(current), Predicted: asUnstructured(predicted)}, nil
}

// predict chooses the server-side, structured-merge or three-way diff. It returns the live object and the
// predicted result of an apply, normalized in the same way.
func (d *Differ) predict(target, live *unstructured.Unstructured) (current, predicted object, err error) {
	desired, current := d.normalizePair(target.Object, live.Object)
	desired = canonicalize(desired)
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
