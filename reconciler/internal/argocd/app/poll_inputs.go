package app

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/internal/jsonvalue"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// This file tells the fast path of a poll which changes could alter the result of an Application's refresh.

// input is a set of objects, in any cluster, that a refresh may read: one Application, everything else in one namespace,
// or one cluster-scoped kind.
type input struct{ kind, namespace, name string }

// everyRefresh stands for the objects that every refresh may read: Argo CD's settings, projects and Secrets, and the CRDs.
var everyRefresh = input{namespace: api.Namespace}

// everySummary stands for the objects that may show in a status.summary, or join a resource tree below its roots.
var everySummary = input{name: "summary"}

func inputOf(ref apiserver.Ref) input {
	switch {
	case ref.GroupKind() == api.ApplicationKind:
		return input{ref.Kind, ref.Namespace, ref.Name}
	case ref.GroupKind() == compare.CRDKind:
		return everyRefresh
	case ref.Namespace == "":
		return input{kind: ref.Kind}
	}
	return input{namespace: ref.Namespace}
}

// inputsOf returns what the refresh that has just finished has read, or would have if it existed.
func inputsOf(app *application, scope compare.Scope) []input {
	inputs := map[input]bool{everyRefresh: true, inputOf(app.ref): true, {namespace: app.Spec.Destination.Namespace}: true}
	for _, resource := range app.Status.Resources {
		inputs[inputOf(refOf(resource))] = true
	}
	for _, hook := range app.comparison.Hooks {
		inputs[inputOf(hook.Ref)] = true
	}
	tree.Each(resourceTree(scope), func(object apiserver.Object) { inputs[inputOf(apiserver.RefTo(object))] = true })
	return slices.Collect(maps.Keys(inputs))
}

// changeLog counts the observed writes, except those of idle polls, and keeps the count of the last write to each input.
type changeLog struct {
	count uint64
	last  map[input]uint64
}

// add records a change. The managers are the instance names of the Applications that manage the object before and after it.
func (l *changeLog) add(change apiserver.Change, managers ...string) {
	if onlyReconciledAtChanged(change) {
		return
	}
	l.count++
	l.last[inputOf(change.Ref)] = l.count
	// An object also joins an Application, from any namespace, by its tracking ID or by a reference to a cluster-scoped owner.
	for _, instance := range managers {
		if instance != "" {
			l.last[inputOf(instanceRef(instance))] = l.count
		}
	}
	for _, owner := range change.Latest().GetOwnerReferences() {
		l.last[input{kind: owner.Kind}] = l.count
	}
	if affectsAnyApplication(change) {
		l.last[everyRefresh] = l.count
	}
	if change.New == nil || tree.MayAffectSummary(change.New) || change.Old != nil && tree.MayAffectSummary(change.Old) {
		l.last[everySummary] = l.count
	}
}

// affectsAnyApplication reports whether a change matters beyond its own input. The set of Applications, and
// their parents, decide which objects are orphans and how deeply apps are nested. And when a StatefulSet is deleted, its
// PersistentVolumeClaims are tracked again.
func affectsAnyApplication(change apiserver.Change) bool {
	if change.Ref.GroupKind() == api.ApplicationKind {
		return change.New == nil || change.Actor != statusManager
	}
	return change.New == nil && change.Ref.Kind == "StatefulSet"
}

func (l *changeLog) anySince(count uint64, inputs []input) bool {
	return slices.ContainsFunc(inputs, func(i input) bool { return l.last[i] > count })
}

// onlyReconciledAtChanged reports whether a change is this controller's write of nothing but an Application's
// status.reconciledAt.
func onlyReconciledAtChanged(change apiserver.Change) bool {
	before, _ := change.Old.(*unstructured.Unstructured)
	after, _ := change.New.(*unstructured.Unstructured)
	if change.Actor != statusManager || change.Ref.GroupKind() != api.ApplicationKind || before == nil || after == nil {
		return false
	}
	a, b := before.Object, after.Object
	return nestedMap(a, "status")["reconciledAt"] != nil &&
		jsonvalue.EqualExcept(a, b, "metadata", "status") &&
		jsonvalue.EqualExcept(nestedMap(a, "status"), nestedMap(b, "status"), "reconciledAt") &&
		jsonvalue.EqualExcept(nestedMap(a, "metadata"), nestedMap(b, "metadata"), "resourceVersion", "generation", "managedFields")
}
