// Package sync runs sync operations.
//
// [Plan] is a pure function that decides which tasks a sync has, and in what order. [Step] makes one pass
// over those tasks and runs at most one wave. The only state that one pass hands to the next is in
// [Progress].
package sync

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/annotations"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
)

// Request holds a sync operation and the comparison that it starts from.
type Request struct {
	Sync      api.SyncOperation
	StartedAt time.Time
	// Revision is empty for an Application with several sources.
	Revision string

	Resources []compare.Resource
	Hooks     []*compare.Manifest

	// Namespace is the destination namespace. LiveNamespace is its object, or nil if it does not exist.
	Namespace         string
	LiveNamespace     apiserver.Object
	NamespaceMetadata *api.ManagedNamespaceMetadata

	// PruneApproved allows the pruning of objects that have Prune=confirm.
	PruneApproved bool
	// MigrateFrom is the field manager whose fields a server-side apply takes over.
	MigrateFrom string
	// RefuseUnknown fails the sync before anything is applied if a manifest has a field that the cluster does not
	// know.
	RefuseUnknown bool
	// ShuffleKey, if set, gives the sort key for objects of the same kind in a wave. Otherwise they are applied
	// by name.
	ShuffleKey func(apiserver.Ref) uint64
}

func (r *Request) options() annotations.Options { return annotations.Options(r.Sync.SyncOptions) }

func (r *Request) skipsHooks() bool {
	return len(r.Sync.Resources) > 0 || r.Sync.SyncStrategy != nil && r.Sync.SyncStrategy.Apply != nil
}

func (r *Request) selects(ref apiserver.Ref) bool {
	return len(r.Sync.Resources) == 0 || slices.ContainsFunc(r.Sync.Resources, func(s api.SyncOperationResource) bool {
		return s.Group == ref.Group && s.Kind == ref.Kind && s.Name == ref.Name &&
			(s.Namespace == "" || s.Namespace == ref.Namespace)
	})
}

// Task is one object to apply or prune.
type Task struct {
	Ref   apiserver.Ref
	Phase api.SyncPhase
	Wave  int
	// Desired is nil for a prune.
	Desired *unstructured.Unstructured
	// Live is nil if the object does not exist.
	Live apiserver.Object
	// Annotations are those of the desired object or, for a prune, of the live object.
	Annotations annotations.Parsed
	// Result is the task's entry in status.operationState.syncResult.resources. Its HookPhase is empty until the
	// task has run.
	Result api.ResourceResult

	liveOptions annotations.Options
	unchanged   bool // the comparison found no difference
	kindMissing bool // the kind is not served yet, but is expected to be installed during the sync
}

func (t *Task) isPrune() bool    { return t.Desired == nil }
func (t *Task) isHook() bool     { return t.Annotations.IsHook }
func (t *Task) pending() bool    { return t.Result.HookPhase == "" }
func (t *Task) running() bool    { return t.Result.HookPhase == api.OperationRunning }
func (t *Task) syncFailed() bool { return t.Result.Status == api.ResultSyncFailed }
func (t *Task) done() bool       { return !t.pending() && !t.running() }
func (t *Task) failed() bool     { return t.done() && t.Result.HookPhase != api.OperationSucceeded }

func (t *Task) kind() schema.GroupVersionKind { return t.Ref.GroupKind().WithVersion(t.Result.Version) }

func (t *Task) sameWave(other *Task) bool { return t.Phase == other.Phase && t.Wave == other.Wave }

// Plan returns a sync's tasks in the order in which they run. Each task has its result from the earlier
// passes, if any.
func Plan(request Request, results []api.ResourceResult) []*Task {
	return plan(request, results, indexResults(results))
}

func plan(request Request, results []api.ResourceResult, index map[resultKey]int) []*Task {
	tasks, memory := make([]*Task, 0, len(request.Resources)), make([]Task, len(request.Resources))
	live := map[apiserver.Ref]apiserver.Object{}
	for i := range request.Resources {
		resource := &request.Resources[i]
		if len(request.Hooks) > 0 && resource.Live != nil {
			live[resource.Ref] = resource.Live
		}
		if parsed := resource.Annotations(); request.selects(resource.Ref) && !resource.HasCopiedID && !parsed.IsHook && !parsed.Skipped {
			tasks = append(tasks, memory[i].setResource(resource))
		}
	}
	if !request.skipsHooks() {
		for _, hook := range request.Hooks {
			for _, phase := range hook.Annotations.SyncHooks {
				task := hookTask(request, hook, api.SyncPhase(phase))
				task.Live = live[task.Ref]
				tasks = append(tasks, task)
			}
		}
	}
	for _, task := range tasks {
		// Argo CD reports even a cluster-scoped object as being in the destination namespace.
		if task.Result.Namespace = task.Ref.Namespace; task.Ref.Namespace == "" && !task.isPrune() {
			task.Result.Namespace = request.Namespace
		}
	}
	if task := namespaceTask(request); task != nil {
		tasks = append(tasks, task)
	}
	sortTasks(tasks, request.options().Has("PruneLast=true"))
	restoreResults(tasks, results, index)
	return tasks
}

// setResource makes a zero task the task of a resource, and returns it.
func (t *Task) setResource(resource *compare.Resource) *Task {
	t.Ref, t.Phase, t.Live = resource.Ref, api.PhaseSync, resource.Live
	t.Annotations, t.liveOptions = resource.Annotations(), resource.LiveAnnotations.SyncOptions
	t.Wave, t.Result.Version = t.Annotations.Wave, resource.Version
	if resource.Desired != nil {
		t.Desired = resource.Desired.Object
		t.unchanged = resource.Live != nil && !resource.Differs
	}
	return t
}

func hookTask(request Request, hook *compare.Manifest, phase api.SyncPhase) *Task {
	object := hook.Object.DeepCopy()
	if object.GetName() == "" {
		revision := request.Revision[:min(len(request.Revision), 7)]
		suffix := fmt.Sprintf("%s-%s-%d", revision, phase, request.StartedAt.Unix())
		object.SetName(object.GetGenerateName() + strings.ToLower(suffix))
	}
	if finalizers := object.GetFinalizers(); !slices.Contains(finalizers, api.FinalizerHook) {
		object.SetFinalizers(append(finalizers, api.FinalizerHook))
	}
	return desiredTask(object, phase)
}

func desiredTask(object *unstructured.Unstructured, phase api.SyncPhase) *Task {
	task := &Task{Ref: apiserver.RefTo(object), Phase: phase, Desired: object, Annotations: annotations.Parse(object)}
	task.Wave, task.Result.Version = task.Annotations.Wave, object.GroupVersionKind().Version
	return task
}

// namespaceTask returns the task that CreateNamespace=true adds. It returns nil if none is needed, as when
// the manifests include the namespace.
func namespaceTask(request Request) *Task {
	needed := request.LiveNamespace == nil || request.NamespaceMetadata != nil
	declares := func(r compare.Resource) bool {
		return r.Desired != nil && r.Ref == compare.NamespaceRef(request.Namespace)
	}
	if !needed || request.Namespace == "" || !request.options().Has("CreateNamespace=true") || slices.ContainsFunc(request.Resources, declares) {
		return nil
	}
	task := desiredTask(compare.ManagedNamespace(request.Namespace, request.NamespaceMetadata), api.PhasePreSync)
	task.Live = request.LiveNamespace
	return task
}

// resultKey identifies the task that a resource result belongs to.
type resultKey struct {
	ref   apiserver.Ref
	phase api.SyncPhase
}

func keyOf(result *api.ResourceResult) resultKey {
	return resultKey{apiserver.Ref{Group: result.Group, Kind: result.Kind, Namespace: result.Namespace, Name: result.Name}, result.SyncPhase}
}

func indexResults(results []api.ResourceResult) map[resultKey]int {
	index := make(map[resultKey]int, len(results))
	for i := range results {
		index[keyOf(&results[i])] = i
	}
	return index
}

// restoreResults gives each task its result from the earlier passes, or else an initial result.
func restoreResults(tasks []*Task, results []api.ResourceResult, index map[resultKey]int) {
	for _, task := range tasks {
		result := &task.Result
		result.Group, result.Kind, result.Name, result.SyncPhase = task.Ref.Group, task.Ref.Kind, task.Ref.Name, task.Phase
		if task.isHook() {
			result.HookType = api.HookType(task.Phase)
		}
		if i, ok := index[keyOf(result)]; ok {
			*result = results[i]
		}
	}
}

// filter returns the tasks for which keep is true, in order.
func filter(tasks []*Task, keep func(*Task) bool) []*Task {
	var kept []*Task
	for _, task := range tasks {
		if keep(task) {
			kept = append(kept, task)
		}
	}
	return kept
}

// messages returns the distinct messages of the tasks' results, sorted.
func messages(tasks []*Task) []string {
	distinct := map[string]bool{}
	for _, task := range tasks {
		distinct[task.Result.Message] = true
	}
	return slices.Sorted(maps.Keys(distinct))
}
