package reconciler

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// Report is what lies behind an Application's status. It is empty for one whose
// spec is not valid. Its objects may be shared: copy one before changing it.
type Report struct {
	// Server is the address of the destination cluster.
	Server string `json:"server,omitempty"`
	// Fault is set if the sources gave no manifests.
	Fault *SourceFault `json:"fault,omitempty"`
	// Resources are those of status.resources, and then the hooks that do not exist.
	Resources []Resource `json:"resources,omitempty"`
	// Tree has the live resources with their descendants, down to pods.
	Tree []Node `json:"tree,omitempty"`
	// Orphans are listed if the project watches for them.
	Orphans []Node `json:"orphans,omitempty"`
	// Plan has, in order, the tasks of the running operation or, if there is none, of a full sync.
	Plan []Task `json:"plan,omitempty"`
}

// SourceFault is why an Application's sources could not be rendered.
type SourceFault struct {
	Message string `json:"message"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	// Missing says why an input could not be had. If it is set, the source itself may be sound.
	Missing string `json:"missing,omitempty"`
}

// Resource is one managed object. A Secret's values are masked throughout.
type Resource struct {
	Ref apiserver.Ref `json:"ref"`
	// Desired is nil for an extra object, and Live for one that does not exist.
	Desired *unstructured.Unstructured `json:"desired,omitempty"`
	Live    *unstructured.Unstructured `json:"live,omitempty"`
	// Predicted and Normalized are the two sides of the diff, without the ignored
	// fields: the live object as a sync would leave it, and as it is. Hooks have neither.
	Predicted  *unstructured.Unstructured `json:"predicted,omitempty"`
	Normalized *unstructured.Unstructured `json:"normalized,omitempty"`
	// Differs is set if both sides exist and differ, and Fields then has the JSON pointers of where.
	Differs bool     `json:"differs,omitempty"`
	Fields  []string `json:"fields,omitempty"`
	// Sync is empty for a hook and for a skipped object.
	Sync            api.SyncStatusCode `json:"sync,omitempty"`
	RequiresPruning bool               `json:"requiresPruning,omitempty"`
	// Health has no status for a kind that has none.
	Health api.HealthStatus `json:"health,omitzero"`
	Hook   bool             `json:"hook,omitempty"`
	// Phases are when a hook is created.
	Phases []api.HookType `json:"phases,omitempty"`
	Wave   int            `json:"wave,omitempty"`
	// File, from the repository's root, and Line are where the manifest was written, if that is known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Node is a live object and what it owns.
type Node struct {
	Ref      apiserver.Ref    `json:"ref"`
	Health   api.HealthStatus `json:"health,omitzero"`
	Children []Node           `json:"children,omitempty"`
}

// Task is one object that a sync applies or prunes.
type Task struct {
	Ref   apiserver.Ref `json:"ref"`
	Phase api.SyncPhase `json:"phase"`
	Wave  int           `json:"wave"`
	Hook  bool          `json:"hook,omitempty"`
	// Prune marks an extra object, which goes only if the sync prunes.
	Prune bool `json:"prune,omitempty"`
	// State is empty until the task has run.
	State   api.OperationPhase `json:"state,omitempty"`
	Result  api.ResultCode     `json:"result,omitempty"`
	Message string             `json:"message,omitempty"`
	// Awaited marks what the operation is waiting for: to be healthy, to finish, to disappear or to be approved.
	Awaited bool `json:"awaited,omitempty"`
}

// Inspect reports on an Application, against the cluster as it is now and at the
// given revisions, one for each source, or else those of its last refresh. It
// changes nothing in the simulation, but may give up the turn while it renders.
func (r *Reconciler) Inspect(app apiserver.Ref, revisions ...string) (*Report, error) {
	seen, err := r.apps.Inspect(app, revisions)
	if err != nil {
		return nil, err
	}
	scope := seen.Scope
	report := &Report{Server: scope.Cluster.Server, Fault: faultOf(seen.Unloaded), Tree: nodes(scope, seen.Tree), Orphans: nodes(scope, seen.Orphans)}
	if seen.Comparison != nil {
		if report.Resources, err = resources(scope, seen.Comparison); err != nil {
			return nil, err
		}
	}
	for _, task := range seen.Plan {
		report.Plan = append(report.Plan, taskOf(task, slices.Contains(seen.Awaited, task)))
	}
	return report, nil
}

func faultOf(err error) *SourceFault {
	if err == nil {
		return nil
	}
	fault := &SourceFault{Message: err.Error()}
	if located, ok := errors.AsType[*source.Error](err); ok {
		fault.File, fault.Line = located.File, located.Line
	}
	if missing := source.Missing(err); missing != nil {
		fault.Missing = string(missing.Reason)
	}
	return fault
}

func resources(scope compare.Scope, result *compare.Result) ([]Resource, error) {
	managed := result.Resources
	place := make(map[apiserver.Ref]int, len(managed))
	for i := range managed {
		place[managed[i].Ref] = i
	}
	for _, hook := range result.Hooks {
		if i, live := place[hook.Ref]; live {
			managed[i].Desired = hook
		} else {
			managed = append(managed, compare.Resource{Ref: hook.Ref, Desired: hook})
		}
	}
	reports := make([]Resource, len(managed))
	for i := range managed {
		var err error
		if reports[i], err = resourceOf(scope, &managed[i]); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func resourceOf(scope compare.Scope, r *compare.Resource) (Resource, error) {
	own, sensitive := r.Marks(), scope.Settings.SensitiveAnnotations
	report := Resource{
		Ref: r.Ref, Differs: r.Differs, Sync: r.Status.Status, RequiresPruning: r.Status.RequiresPruning && !own.IsHook,
		Hook: own.IsHook, Phases: slices.Concat(own.SyncHooks, own.DeleteHooks), Wave: own.Wave,
	}
	desired, live, err := scope.Sides(r)
	if err != nil {
		return report, err
	}
	report.Desired, report.Live = diff.MaskSecret(desired, live, sensitive)
	if r.Desired != nil {
		report.File, report.Line = r.Desired.File, r.Desired.Line
	}
	if r.Live != nil {
		report.Health, _ = scope.Health(r.Live) // a failed check is Unknown, with its error as the message
	} else if r.Health != nil {
		report.Health = *r.Health
	}
	// A diff that cannot be made is told of by the Application's ComparisonError.
	if compared, err := scope.Diff(r); err == nil && !own.IsHook {
		masked := compared.Masked(sensitive)
		report.Predicted, report.Normalized, report.Fields = masked.Predicted, masked.Live, compared.Paths()
	}
	return report, nil
}

func nodes(scope compare.Scope, grown []tree.Node) []Node {
	var reports []Node
	for _, node := range grown {
		health, _ := scope.Health(node.Object)
		reports = append(reports, Node{Ref: apiserver.RefTo(node.Object), Health: health, Children: nodes(scope, node.Children)})
	}
	return reports
}

func taskOf(task *sync.Task, awaited bool) Task {
	return Task{
		Ref: task.Ref, Phase: task.Phase, Wave: task.Wave, Hook: task.Marks.IsHook, Prune: task.Desired == nil,
		State: task.Result.HookPhase, Result: task.Result.Status, Message: task.Result.Message, Awaited: awaited,
	}
}
