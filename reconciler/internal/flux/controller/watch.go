package controller

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
)

// A ConfigMap or Secret with this label wakes the objects that refer to it.
const (
	watchLabel   = "reconcile.fluxcd.io/watch"
	watchEnabled = "Enabled"
)

func (q *workQueue[T, S]) observe(change apiserver.Change) {
	switch {
	case change.Ref.GroupKind() == q.GroupKind:
		if requestsPass(change) {
			q.wake(change.Ref)
		}
	case q.References == nil:
	case change.Ref.Group == SourceGroup && hasNewRevision(change):
		if source, err := q.env.Source(change.Ref); err == nil {
			q.wakeReferrers(change.Ref, source.Artifact)
		}
	case isWatchedConfig(change):
		q.wakeReferrers(change.Ref, nil)
	}
}

// requestsPass reports whether a change to an object wakes that object.
func requestsPass(change apiserver.Change) bool {
	before, after := change.Old, change.New
	if before == nil || after == nil {
		return true
	}
	oldRequest, hadRequest := meta.ReconcileAnnotationValue(before.GetAnnotations())
	request, hasRequest := meta.ReconcileAnnotationValue(after.GetAnnotations())
	return before.GetGeneration() != after.GetGeneration() ||
		before.GetDeletionTimestamp() == nil && after.GetDeletionTimestamp() != nil ||
		hasRequest && (!hadRequest || request != oldRequest)
}

// hasNewRevision reports whether a source has got its first artifact, or one with another revision.
func hasNewRevision(change apiserver.Change) bool {
	revision := func(source apiserver.Object) string {
		text, _, _ := unstructured.NestedString(fieldsOf(source), "status", "artifact", "revision")
		return text
	}
	return revision(change.New) != "" && revision(change.New) != revision(change.Old)
}

func isWatchedConfig(change apiserver.Change) bool {
	return change.Ref.Group == "" && (change.Ref.Kind == "ConfigMap" || change.Ref.Kind == "Secret") &&
		change.Latest().GetLabels()[watchLabel] == watchEnabled
}

// wakeReferrers wakes the objects that refer to a changed one. The artifact is nil unless that is a source.
func (q *workQueue[T, S]) wakeReferrers(changed apiserver.Ref, artifact *meta.Artifact) {
	var woken []apiserver.Ref
	dependencies := map[apiserver.Ref][]apiserver.Ref{}
	for _, stored := range q.env.Home.List(q.GroupKind, "") {
		ref := apiserver.RefTo(stored)
		object, err := Get[T](q.env, ref)
		if err != nil || !slices.Contains(q.References(object), changed) || artifact != nil && q.UpToDate != nil && q.UpToDate(object, artifact) {
			continue
		}
		woken, dependencies[ref] = append(woken, ref), nil
		if q.DependsOn != nil {
			dependencies[ref] = q.DependsOn(object)
		}
	}
	sorted, ok := sortByDependencies(woken, dependencies)
	if !ok {
		q.env.log(q.Component, logLine{Level: errorLevel, Message: "failed to sort dependencies for revision change", Error: "circular dependency detected"})
	}
	for _, ref := range sorted {
		q.wake(ref)
	}
}

// sortByDependencies puts each object after those that it depends on. As in Flux, the result also has the direct
// dependencies that are not among the objects. If there is a cycle, it returns nil and false.
func sortByDependencies(refs []apiserver.Ref, dependencies map[apiserver.Ref][]apiserver.Ref) (sorted []apiserver.Ref, ok bool) {
	finished := map[apiserver.Ref]bool{} // false while an object's dependencies are being visited
	var closesCycle func(ref apiserver.Ref) bool
	closesCycle = func(ref apiserver.Ref) bool {
		if done, seen := finished[ref]; seen {
			return !done
		}
		finished[ref] = false
		if slices.ContainsFunc(dependencies[ref], closesCycle) {
			return true
		}
		finished[ref], sorted = true, append(sorted, ref)
		return false
	}
	if slices.ContainsFunc(refs, closesCycle) {
		return nil, false
	}
	return sorted, true
}
