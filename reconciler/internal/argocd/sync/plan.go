// Package sync carries out sync operations. [Plan] decides, from values alone,
// which tasks a sync has and in what order; [Step] makes one pass over them and
// runs at most one wave. All that one pass tells the next is in the [Progress].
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

// Request is a sync, and the comparison that it starts from.
type Request struct {
	Sync      api.SyncOperation
	StartedAt time.Time
	// Revision is empty for an Application with several sources.
	Revision string

	Resources []compare.Resource
	Hooks     []*compare.Manifest

	// Namespace is the destination, and LiveNamespace its object if there is one.
	Namespace         string
	LiveNamespace     apiserver.Object
	NamespaceMetadata *api.ManagedNamespaceMetadata

	// PruneApproved releases what Prune=confirm holds.
	PruneApproved bool
	// MigrateFrom is the manager whose fields a server-side apply inherits.
	MigrateFrom string
	// RefuseUnknown fails the sync, before anything is applied, on a field that the cluster does not know.
	RefuseUnknown bool
	// Rank, if set, orders the objects of one kind in a wave.
	Rank func(apiserver.Ref) uint64
}

func (r Request) options() annotations.Options { return annotations.Options(r.Sync.SyncOptions) }

func (r Request) skipsHooks() bool {
	return len(r.Sync.Resources) > 0 || r.Sync.SyncStrategy != nil && r.Sync.SyncStrategy.Apply != nil
}

func (r Request) selects(ref apiserver.Ref) bool {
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
	// Marks are the desired object's, or else the live one's.
	Marks annotations.Marks
	// Result is the task's row in the operation's state. Its HookPhase is empty until the task has run.
	Result api.ResourceResult

	liveOptions annotations.Options
	unchanged   bool // the comparison found nothing to do
	unserved    bool // its kind is expected to arrive during the sync
}

func (t *Task) isPrune() bool { return t.Desired == nil }
func (t *Task) isHook() bool  { return t.Marks.IsHook }
func (t *Task) pending() bool { return t.Result.HookPhase == "" }
func (t *Task) running() bool { return t.Result.HookPhase == api.OperationRunning }
func (t *Task) refused() bool { return t.Result.Status == api.ResultSyncFailed }
func (t *Task) done() bool    { return !t.pending() && !t.running() }
func (t *Task) failed() bool  { return t.done() && t.Result.HookPhase != api.OperationSucceeded }

func (t *Task) kind() schema.GroupVersionKind { return t.Ref.GroupKind().WithVersion(t.Result.Version) }

func (t *Task) sameStep(other *Task) bool { return t.Phase == other.Phase && t.Wave == other.Wave }

// Plan returns a sync's tasks in the order in which they run, each with its
// result from the passes so far.
func Plan(request Request, results []api.ResourceResult) []*Task {
	var tasks []*Task
	live := make(map[apiserver.Ref]apiserver.Object, len(request.Resources))
	for _, resource := range request.Resources {
		live[resource.Ref] = resource.Live
		if own := resource.Marks(); request.selects(resource.Ref) && !resource.Copy && !own.IsHook && !own.Skipped {
			tasks = append(tasks, resourceTask(resource))
		}
	}
	if !request.skipsHooks() {
		for _, hook := range request.Hooks {
			for _, phase := range hook.Marks.SyncHooks {
				task := hookTask(request, hook, api.SyncPhase(phase))
				task.Live = live[task.Ref]
				tasks = append(tasks, task)
			}
		}
	}
	for _, task := range tasks {
		// Argo CD files even a cluster-scoped object under the destination namespace.
		if task.Result.Namespace = task.Ref.Namespace; task.Ref.Namespace == "" && !task.isPrune() {
			task.Result.Namespace = request.Namespace
		}
	}
	if task := namespaceTask(request); task != nil {
		tasks = append(tasks, task)
	}
	order(tasks, request.options().Has("PruneLast=true"))
	recall(tasks, results)
	return tasks
}

func resourceTask(resource compare.Resource) *Task {
	task := &Task{
		Ref: resource.Ref, Phase: api.PhaseSync, Live: resource.Live, Marks: resource.Marks(),
		liveOptions: resource.LiveMarks.SyncOptions,
	}
	task.Wave, task.Result.Version = task.Marks.Wave, resource.Version
	if resource.Desired != nil {
		task.Desired = resource.Desired.Object
		task.unchanged = resource.Live != nil && !resource.Differs
	}
	return task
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
	task := &Task{Ref: apiserver.RefTo(object), Phase: phase, Desired: object, Marks: annotations.Of(object)}
	task.Wave, task.Result.Version = task.Marks.Wave, object.GroupVersionKind().Version
	return task
}

// namespaceTask is what CreateNamespace=true adds, unless the sources declare the namespace themselves.
func namespaceTask(request Request) *Task {
	declared := slices.ContainsFunc(request.Resources, func(r compare.Resource) bool {
		return r.Desired != nil && r.Ref == compare.NamespaceRef(request.Namespace)
	})
	needed := request.LiveNamespace == nil || request.NamespaceMetadata != nil
	if declared || !needed || request.Namespace == "" || !request.options().Has("CreateNamespace=true") {
		return nil
	}
	task := desiredTask(compare.ManagedNamespace(request.Namespace, request.NamespaceMetadata), api.PhasePreSync)
	task.Live = request.LiveNamespace
	return task
}

// rowKey is what makes a row of the results that of one task.
type rowKey struct {
	ref   apiserver.Ref
	phase api.SyncPhase
}

func keyOf(row api.ResourceResult) rowKey {
	return rowKey{apiserver.Ref{Group: row.Group, Kind: row.Kind, Namespace: row.Namespace, Name: row.Name}, row.SyncPhase}
}

func recall(tasks []*Task, results []api.ResourceResult) {
	earlier := make(map[rowKey]api.ResourceResult, len(results))
	for _, row := range results {
		earlier[keyOf(row)] = row
	}
	for _, task := range tasks {
		row := &task.Result
		row.Group, row.Kind, row.Name, row.SyncPhase = task.Ref.Group, task.Ref.Kind, task.Ref.Name, task.Phase
		if task.isHook() {
			row.HookType = api.HookType(task.Phase)
		}
		if known, ok := earlier[keyOf(*row)]; ok {
			*row = known
		}
	}
}

// where returns the tasks that pass a test, in order.
func where(tasks []*Task, test func(*Task) bool) []*Task {
	var chosen []*Task
	for _, task := range tasks {
		if test(task) {
			chosen = append(chosen, task)
		}
	}
	return chosen
}

// messages returns what the tasks' results say, sorted and without repeats.
func messages(tasks []*Task) []string {
	said := map[string]bool{}
	for _, task := range tasks {
		said[task.Result.Message] = true
	}
	return slices.Sorted(maps.Keys(said))
}
