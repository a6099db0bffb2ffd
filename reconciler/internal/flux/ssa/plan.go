package ssa

import (
	"errors"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// plan is what the dry run has decided for one object.
type plan struct {
	Change
	// manifest is what is sent, if the action is Created or Configured.
	manifest Manifest
}

// errStillDeleting means that an object which is being replaced has not gone yet.
var errStillDeleting = errors.New("the object is being deleted")

// plan dry-runs one manifest. That may already delete the live object, or change its managedFields.
func (a Applier) plan(m Manifest, run *Run) (plan, error) {
	// As in Flux, an object that may not be read is treated as absent, and the dry run decides.
	live, _ := a.Client.Stored(m.Ref, m.Object.GetAPIVersion())
	p := plan{Change{Entry{m.Ref, m.Object.GroupVersionKind().Version}, Skipped}, m}
	if live != nil {
		p.Ref = apiserver.RefTo(live) // a cluster-scoped object loses the namespace that its manifest may have
	}
	if IsSkipped(m.Object, live) {
		return p, nil
	}
	predicted, err := DryRun(a.Client, m)
	if err != nil && live != nil && looksImmutable(errors.Unwrap(err)) && (a.Force || forceEnabled.on(m.Object, live)) {
		predicted, err = a.replace(m, p.Ref, run)
	}
	if apimeta.IsNoMatchError(err) && a.remembersKindOf(p.Entry) {
		return p, &DryRunError{m.Ref, newRemovedKindError(m, errors.Unwrap(err))}
	} else if err != nil {
		return p, err
	}
	tookOver := false
	if live != nil && !ssaMerge.on(m.Object, live) {
		if tookOver, err = takeOver(a.Client, live, m.Object.GetAPIVersion()); err != nil {
			return p, &ObjectError{p.Ref, "metadata.managedFields cleanup failed", err}
		}
	}
	switch p.Ref = apiserver.RefTo(predicted); {
	case a.isGone(p.Ref):
		p.Action = Created
	case live == nil:
		p.Action = Configured
	case predicted == live && !tookOver:
		p.Action = Unchanged
	default:
		return a.compare(p, predicted, tookOver)
	}
	return p, nil
}

func (a Applier) remembersKindOf(entry Entry) bool {
	return a.Client.RemembersKinds() && slices.ContainsFunc(a.Inventory, func(applied Entry) bool {
		return applied.Ref.GroupKind() == entry.Ref.GroupKind() && applied.Version == entry.Version
	})
}

var speaksOfImmutability = regexp.MustCompile(`is\simmutable|immutable\sfield`)

// looksImmutable is true for every invalid manifest, because Kubernetes has no reason of its own for an immutable field.
func looksImmutable(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsConflict(err) || speaksOfImmutability.MatchString(err.Error())
}

// replace deletes a live object, and dry-runs its manifest again if it is gone at once.
func (a Applier) replace(m Manifest, live apiserver.Ref, run *Run) (apiserver.Object, error) {
	if err := deleteInBackground(a.Client, live); err != nil && !apierrors.IsNotFound(err) {
		return nil, &ObjectError{m.Ref, "immutable field detected, failed to delete object", err}
	}
	if !slices.Contains(run.Replaced, live) {
		run.Replaced = append(run.Replaced, live)
	}
	if !a.isGone(live) {
		return nil, errStillDeleting
	}
	return DryRun(a.Client, m)
}

// compare decides for an existing object whose dry run gave a different result.
func (a Applier) compare(p plan, dryRun apiserver.Object, tookOver bool) (plan, error) {
	version := p.manifest.Object.GetAPIVersion()
	live, liveErr := a.Client.Unstructured(a.Client.Get(p.Ref), version)
	predicted, predictedErr := a.Client.Unstructured(dryRun, version)
	if err := errors.Join(liveErr, predictedErr); err != nil {
		return p, err
	}
	ignored := a.Ignore.Paths(predicted)
	if drifted, err := differ(live, predicted, ignored); err != nil || !drifted && !tookOver {
		p.Action = Unchanged
		return p, err
	}
	manifest, err := keepIgnored(p.manifest.Object, live, predicted, ignored, a.Client.Manager)
	if p.Action = Configured; err == nil && manifest != p.manifest.Object {
		p.manifest = p.manifest.With(manifest)
	}
	return p, err
}

// differ compares the labels, the annotations, and everything outside metadata and status.
func differ(a, b *unstructured.Unstructured, ignored []string) (bool, error) {
	var compared [2]map[string]any
	for i, object := range []*unstructured.Unstructured{a, b} {
		object, err := WithoutPaths(object, ignored)
		if err != nil {
			return false, err
		}
		compared[i] = maps.Clone(object.Object)
		compared[i]["metadata"], compared[i]["status"] = []map[string]string{object.GetLabels(), object.GetAnnotations()}, nil
	}
	return !equality.Semantic.DeepEqual(compared[0], compared[1]), nil
}
