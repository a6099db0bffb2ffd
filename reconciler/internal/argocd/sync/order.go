package sync

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

var phaseOrder = []api.SyncPhase{api.PhasePreSync, api.PhaseSync, api.PhasePostSync, api.PhaseSyncFail}

// kindOrder is the order in which kinds are applied within a wave. Kinds that are not listed come last.
var kindOrder = []string{
	"Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy", "PodDisruptionBudget",
	"ServiceAccount", "Secret", "SecretList", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim",
	"CustomResourceDefinition", "ClusterRole", "ClusterRoleList", "ClusterRoleBinding", "ClusterRoleBindingList",
	"Role", "RoleList", "RoleBinding", "RoleBindingList", "Service", "DaemonSet", "Pod", "ReplicationController",
	"ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob", "IngressClass", "Ingress",
	"APIService",
}

func indexOrLast[T comparable](list []T, value T) int {
	if i := slices.Index(list, value); i >= 0 {
		return i
	}
	return len(list)
}

// sortTasks gives each task its final phase and wave, and sorts the tasks into the order in which they run.
func sortTasks(tasks []*Task, pruneLast bool) {
	prunes := filter(tasks, (*Task).isPrune)
	reversePruneWaves(prunes)
	last := 0
	for _, task := range tasks {
		if task.Phase == api.PhaseSync {
			last = max(last, task.Wave)
		}
	}
	for _, task := range prunes {
		if pruneLast || task.liveOptions.Has("PruneLast=true") {
			task.Wave = last + 1
		}
	}
	sortByRank(tasks)
	moveBeforeDependents(tasks, compare.NamespaceKind, func(namespace, dependent *Task) bool { return dependent.Result.Namespace == namespace.Ref.Name })
	moveBeforeDependents(tasks, compare.CRDKind, func(crd, dependent *Task) bool { return dependent.Ref.GroupKind() == definedKind(crd.Desired) })
}

// sortByRank sorts tasks by phase, wave, kind and name, and keeps the order of equal ones.
func sortByRank(tasks []*Task) {
	type ranked struct {
		phase, wave, kind, index int
		task                     *Task
	}
	ranks := make([]ranked, len(tasks))
	for i, task := range tasks {
		ranks[i] = ranked{indexOrLast(phaseOrder, task.Phase), task.Wave, indexOrLast(kindOrder, task.Ref.Kind), i, task}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		if order := cmp.Or(a.phase-b.phase, cmp.Compare(a.wave, b.wave), a.kind-b.kind); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.task.Ref.Name, b.task.Ref.Name), a.index-b.index)
	})
	for i := range ranks {
		tasks[i] = ranks[i].task
	}
}

// reversePruneWaves makes objects be pruned in the reverse of the order in which they were created. For
// example, the prunes of waves 1, 2 and 5 run in waves 5, 2 and 1.
func reversePruneWaves(prunes []*Task) {
	var waves []int
	for _, task := range prunes {
		waves = append(waves, task.Wave)
	}
	slices.Sort(waves)
	waves = slices.Compact(waves)
	for _, task := range prunes {
		i, _ := slices.BinarySearch(waves, task.Wave)
		task.Wave = waves[len(waves)-1-i]
	}
}

// moveBeforeDependents moves each object of a kind to just before the first task that needs it.
func moveBeforeDependents(tasks []*Task, kind schema.GroupKind, needs func(provider, dependent *Task) bool) {
	for i, provider := range tasks {
		if provider.isPrune() || provider.Ref.GroupKind() != kind {
			continue
		}
		first := slices.IndexFunc(tasks[:i], func(dependent *Task) bool { return !dependent.isPrune() && needs(provider, dependent) })
		if first >= 0 {
			provider.Phase, provider.Wave = tasks[first].Phase, tasks[first].Wave
			copy(tasks[first+1:i+1], tasks[first:i])
			tasks[first] = provider
		}
	}
}

// definedKind returns the kind that a CRD defines.
func definedKind(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}
