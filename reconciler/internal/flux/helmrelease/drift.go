package helmrelease

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/wI2L/jsondiff"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/health"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/helmrelease/action"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/ssa"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/target"
)

// difference is how one live object differs from the stored manifest.
type difference struct {
	desired ssa.Manifest
	kind    driftKind
	// patch turns a changed object into the desired one.
	patch jsondiff.Patch
}

// driftKind has the words of Flux's messages.
type driftKind string

const (
	unchanged driftKind = ""
	removed   driftKind = "removed"
	changed   driftKind = "changed"
	excluded  driftKind = "excluded"
)

// detectDrift compares each object of a manifest with the cluster. It goes on past an object that it cannot compare.
func detectDrift(helm action.Helm, manifest string) ([]difference, error) {
	var given []ssa.IgnoreRule
	for _, rule := range helm.Object.GetDriftDetection().Ignore {
		given = append(given, ssa.IgnoreRule(rule))
	}
	rules, err := ssa.CompileIgnoreRules(given)
	if err != nil {
		return nil, err
	}
	objects, err := action.Parse(manifest)
	if err != nil {
		return nil, fmt.Errorf("failed to read objects from release manifest: %w", err)
	}
	var drift []difference
	var problems []error
	for _, object := range objects {
		_ = helm.Resolve(object) // the comparison reports an unknown kind
		helm.Mark(object)
		found, err := compare(helm.Client, ssa.NewManifest(ssa.Normalize(object)), rules.Paths(object))
		if err != nil {
			problems = append(problems, err)
		} else if found.kind != unchanged {
			drift = append(drift, found)
		}
	}
	return drift, utilerrors.NewAggregate(problems)
}

// compare asks the API server what applying the manifest would change. So a field that was added is no drift.
func compare(cluster target.Client, desired ssa.Manifest, ignored []string) (difference, error) {
	if isExcluded(desired.Object) || slices.Contains(ignored, "") {
		return difference{desired: desired, kind: excluded}, nil
	}
	live, err := cluster.Stored(desired.Ref, desired.Object.GetAPIVersion())
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return difference{}, err
	case live != nil && isExcluded(live):
		return difference{desired: desired, kind: excluded}, nil
	}
	predicted, err := ssa.DryRun(cluster, desired)
	switch {
	case err != nil || predicted == live:
		return difference{}, err
	case live == nil:
		return difference{desired: desired, kind: removed}, nil
	}
	var compared [2]map[string]any
	for i, stored := range []apiserver.Object{live, predicted} {
		object, err := cluster.Unstructured(stored, desired.Object.GetAPIVersion())
		if err == nil {
			object, err = ssa.WithoutPaths(object, ignored)
		}
		if err != nil {
			return difference{}, err
		}
		compared[i] = object.Object
	}
	patch, err := patchBetween(compared[0], compared[1])
	if len(patch) == 0 {
		return difference{}, err
	}
	return difference{desired, changed, patch}, err
}

func isExcluded(object metav1.Object) bool {
	isSet := func(metadata map[string]string) bool {
		return strings.EqualFold(metadata[helmv2.DriftDetectionMetadataKey], helmv2.DriftDetectionDisabledValue)
	}
	return isSet(object.GetLabels()) || isSet(object.GetAnnotations())
}

// patchBetween leaves out the status. Of the metadata it only adds and replaces labels and annotations.
func patchBetween(live, desired map[string]any) (jsondiff.Patch, error) {
	split := func(object map[string]any) (metadata, rest map[string]any) {
		metadata, _ = object["metadata"].(map[string]any)
		metadata, rest = maps.Clone(metadata), maps.Clone(object)
		maps.DeleteFunc(metadata, func(key string, _ any) bool { return key != "name" && key != "labels" && key != "annotations" })
		maps.DeleteFunc(rest, func(key string, _ any) bool { return key == "metadata" || key == "status" })
		return map[string]any{"metadata": metadata}, rest
	}
	liveMetadata, liveRest := split(live)
	desiredMetadata, desiredRest := split(desired)
	ofMetadata, metadataErr := jsondiff.Compare(liveMetadata, desiredMetadata, jsondiff.Rationalize())
	ofRest, restErr := jsondiff.Compare(liveRest, desiredRest, jsondiff.Rationalize())
	ofMetadata = slices.DeleteFunc(ofMetadata, func(operation jsondiff.Operation) bool { return operation.Type == jsondiff.OperationRemove })
	return append(ofMetadata, ofRest...), cmp.Or(metadataErr, restErr)
}

func only(drift []difference, kind driftKind) []difference {
	return slices.DeleteFunc(slices.Clone(drift), func(d difference) bool { return d.kind != kind })
}

func hasDrift(drift []difference) bool { return len(only(drift, excluded)) < len(drift) }

func countDrift(drift []difference) string {
	return fmt.Sprintf("removed: %d, changed: %d, excluded: %d", len(only(drift, removed)), len(only(drift, changed)), len(only(drift, excluded)))
}

// describeDrift has a line for each object. It counts the changes, and never shows a value.
func describeDrift(drift []difference) string {
	lines := make([]string, len(drift))
	for i, d := range drift {
		lines[i] = health.Name(d.desired.Ref) + " " + string(d.kind)
		if d.kind == changed {
			counts := map[string]int{}
			for _, operation := range d.patch {
				counts[operation.Type]++
			}
			lines[i] += fmt.Sprintf(" (%d additions, %d changes, %d removals)", counts[jsondiff.OperationAdd], counts[jsondiff.OperationReplace], counts[jsondiff.OperationRemove])
		}
	}
	return strings.Join(lines, "\n")
}

// correctDrift creates what was removed, and then patches what was changed. It makes no revision.
func (p *pass) correctDrift(drift []difference) {
	p.MarkUnknown(meta.ReadyCondition, meta.ProgressingReason, "correcting cluster drift")
	drift = slices.SortedFunc(slices.Values(drift), func(a, b difference) int { return ssa.Compare(a.desired.Ref, b.desired.Ref) })
	var corrected, failures []string
	for _, d := range slices.Concat(only(drift, removed), only(drift, changed)) {
		if result, err := correct(p.cluster, d); err != nil {
			failures = append(failures, health.Name(d.desired.Ref)+" "+err.Error())
		} else {
			corrected = append(corrected, health.Name(d.desired.Ref)+" "+result)
		}
	}
	current, done, notDone := p.status.History.Latest(), strings.Join(corrected, "\n"), strings.Join(failures, "\n")
	switch name := current.FullReleaseName(); {
	case notDone == "":
		p.eventAbout(current, corev1.EventTypeNormal, "DriftCorrected", fmt.Sprintf("Cluster state of release %s has been corrected:\n%s", name, done))
	case done == "":
		p.eventAbout(current, corev1.EventTypeWarning, "DriftCorrectionFailed", fmt.Sprintf("Failed to correct cluster state of release %s:\n%s", name, notDone))
	default:
		message := fmt.Sprintf("Failed to partially correct cluster state of release %s:\n%s\n\nSuccessful corrections:\n%s", name, notDone, done)
		p.eventAbout(current, corev1.EventTypeWarning, "DriftCorrectionFailed", message)
	}
}

func correct(cluster target.Client, d difference) (result string, err error) {
	if d.kind == removed {
		if _, err := cluster.Create(d.desired.Object); err != nil {
			return "", fmt.Errorf("creation failure: %w", err)
		}
		return "created", nil
	}
	patch, err := json.Marshal(d.patch)
	if err == nil {
		_, err = cluster.Patch(d.desired.Ref, apiserver.Patch{Type: types.JSONPatchType, Data: patch, APIVersion: d.desired.Object.GetAPIVersion()})
	}
	if apierrors.IsInvalid(err) && d.desired.Ref.Kind == "Secret" {
		// All but the end of such a message may quote the Secret.
		err = errors.New(strings.TrimSpace(err.Error()[strings.LastIndex(err.Error(), ":")+1:]))
	}
	if err != nil {
		return "", fmt.Errorf("patch failure: %w", err)
	}
	return "configured", nil
}
