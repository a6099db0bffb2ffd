package reconciler

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/app"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/compare"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/diff"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/sync"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/tree"
)

// Report holds the details behind an Application's status. It is empty if the Application's spec is not valid. Its
// objects may be shared, so copy an object before changing it.
type Report struct {
	// Server is the address of the destination cluster.
	Server string `json:"server,omitempty"`
	// SourceError is set if the sources could not be fetched or rendered.
	SourceError *SourceError `json:"fault,omitempty"`
	// Resources lists the objects in status.resources, followed by the hooks that do not exist.
	Resources []Resource `json:"resources,omitempty"`
	// Tree holds the live resources and their dependents, down to pods.
	Tree []Node `json:"tree,omitempty"`
	// Orphans lists the orphaned resources, if the project monitors them.
	Orphans []Node `json:"orphans,omitempty"`
	// Plan lists, in order, the tasks of the running operation or, if none is running, of a full sync.
	Plan []Task `json:"plan,omitempty"`
}

// Resource is one managed object. A Secret's values are masked throughout its JSON.
type Resource struct {
	Ref apiserver.Ref `json:"ref"`
	// Desired is nil for an object that is no longer in git. Live is nil for an object that does not exist.
	Desired *unstructured.Unstructured `json:"desired,omitempty"`
	Live    *unstructured.Unstructured `json:"live,omitempty"`
	// Stored is the live object as its cluster stores it, or nil. Unlike the other objects, it is not masked.
	Stored apiserver.Object `json:"-"`
	// Predicted and Normalized are the two sides of the diff, without the ignored fields. Predicted is the live
	// object as a sync would leave it, and Normalized is the live object as it is. Hooks have neither.
	Predicted  *unstructured.Unstructured `json:"predicted,omitempty"`
	Normalized *unstructured.Unstructured `json:"normalized,omitempty"`
	// Differs is true if both sides exist and differ. Fields then has the JSON pointers of the differences.
	Differs bool     `json:"differs,omitempty"`
	Fields  []string `json:"fields,omitempty"`
	// DiffError says why the diff cannot be computed. Argo CD's cache of server-side diffs can hide that error from
	// the Application's status.
	DiffError string `json:"diffError,omitempty"`
	// Sync is empty for a hook and for a skipped object.
	Sync            api.SyncStatusCode `json:"sync,omitempty"`
	RequiresPruning bool               `json:"requiresPruning,omitempty"`
	// Health is empty for a kind that has no health check.
	Health api.HealthStatus `json:"health,omitzero"`
	Hook   bool             `json:"hook,omitempty"`
	// Phases lists a hook's hook types.
	Phases []api.HookType `json:"phases,omitempty"`
	Wave   int            `json:"wave,omitempty"`
	// File, relative to the repository's root, and Line locate the manifest, if they are known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Node is a live object and its dependents.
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
	// Prune is true for an object that is no longer in git. It is deleted only if the sync prunes.
	Prune bool `json:"prune,omitempty"`
	// State is empty until the task has run.
	State   api.OperationPhase `json:"state,omitempty"`
	Result  api.ResultCode     `json:"result,omitempty"`
	Message string             `json:"message,omitempty"`
	// Awaited is true if the operation is waiting for this object to become healthy, finish, disappear or be
	// approved.
	Awaited bool `json:"awaited,omitempty"`
}

// Inspect compares an Application with the current cluster. It uses the given revisions, one for each source, or
// else the revisions of the last refresh. It does not change the simulation, but may release the world lock while
// it renders.
func (r *Reconciler) Inspect(app apiserver.Ref, revisions ...string) (*Report, error) {
	return r.inspect(app, revisions, false)
}

// InspectDifferences is a faster [Reconciler.Inspect]. A resource that is known to equal its manifest has no Desired,
// Live, Predicted or Normalized.
func (r *Reconciler) InspectDifferences(app apiserver.Ref) (*Report, error) {
	return r.inspect(app, nil, true)
}

func (r *Reconciler) inspect(app apiserver.Ref, revisions []string, onlyDifferences bool) (*Report, error) {
	inspection, err := r.apps.Inspect(app, revisions)
	if err != nil {
		return nil, err
	}
	scope := inspection.Scope
	report := &Report{Server: scope.Cluster.Server, SourceError: SourceErrorOf(inspection.LoadError), Tree: nodes(scope, inspection.Tree), Orphans: nodes(scope, inspection.Orphans)}
	if inspection.Comparison != nil {
		if report.Resources, err = resources(scope, inspection.Comparison, onlyDifferences); err != nil {
			return nil, err
		}
	}
	for _, task := range inspection.Plan {
		report.Plan = append(report.Plan, newTask(task, slices.Contains(inspection.Awaited, task)))
	}
	return report, nil
}

func resources(scope compare.Scope, result *compare.Result, onlyDifferences bool) ([]Resource, error) {
	managed := result.Resources
	indexOf := make(map[apiserver.Ref]int, len(managed))
	for i := range managed {
		indexOf[managed[i].Ref] = i
	}
	for _, hook := range result.Hooks {
		if i, live := indexOf[hook.Ref]; live {
			managed[i].Desired = hook
		} else {
			managed = append(managed, compare.Resource{Ref: hook.Ref, Desired: hook})
		}
	}
	reports := make([]Resource, len(managed))
	// A comparison stops at a diff that fails, and it may take a server-side diff from a cache that is out of date.
	skipsEqual := onlyDifferences && !result.DiffFailed && !scope.UsesServerSideDiff()
	for i := range managed {
		r := &managed[i]
		if reports[i] = newResource(scope, r); skipsEqual && reports[i].Sync == api.Synced && !r.Differs && !reports[i].Hook {
			continue
		}
		if err := reports[i].addDiff(scope, r); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func newResource(scope compare.Scope, r *compare.Resource) Resource {
	parsed := r.Annotations()
	report := Resource{
		Ref: r.Ref, Stored: r.Live, Differs: r.Differs, Sync: r.Status.Status, RequiresPruning: r.Status.RequiresPruning && !parsed.IsHook,
		Hook: parsed.IsHook, Phases: slices.Concat(parsed.SyncHooks, parsed.DeleteHooks), Wave: parsed.Wave,
	}
	if r.Desired != nil {
		report.File, report.Line = r.Desired.File, r.Desired.Line
	}
	if r.Live != nil {
		report.Health, _ = scope.Health(r.Live) // a failed check is Unknown, with its error as the message
	} else if r.Health != nil {
		report.Health = *r.Health
	}
	return report
}

func (report *Resource) addDiff(scope compare.Scope, r *compare.Resource) error {
	desired, live, err := scope.DesiredAndLive(r)
	if err != nil {
		return err
	}
	sensitive := scope.Settings.SensitiveAnnotations
	report.Desired, report.Live = diff.MaskSecret(desired, live, sensitive)
	switch compared, err := scope.Diff(r); {
	case report.Hook:
	case err != nil && r.Desired != nil && r.Live != nil: // a comparison computes no other diff
		report.DiffError = err.Error()
	case err == nil:
		masked := compared.Masked(sensitive)
		report.Predicted, report.Normalized, report.Fields = masked.Predicted, masked.Live, compared.Paths()
	}
	return nil
}

func nodes(scope compare.Scope, treeNodes []tree.Node) []Node {
	var reports []Node
	for _, node := range treeNodes {
		health, _ := scope.Health(node.Object)
		reports = append(reports, Node{Ref: apiserver.RefTo(node.Object), Health: health, Children: nodes(scope, node.Children)})
	}
	return reports
}

func newTask(task *sync.Task, awaited bool) Task {
	return Task{
		Ref: task.Ref, Phase: task.Phase, Wave: task.Wave, Hook: task.Annotations.IsHook, Prune: task.Desired == nil,
		State: task.Result.HookPhase, Result: task.Result.Status, Message: task.Result.Message, Awaited: awaited,
	}
}

// MaxObjectSize is the size of the largest object that a cluster stores, which limits an Application's status.
const MaxObjectSize = app.MaxObjectSize

// StatusTooLarge reports whether the controller has given up on an Application because its status would exceed
// [MaxObjectSize].
func (r *Reconciler) StatusTooLarge(app apiserver.Ref) bool { return r.apps.StatusTooLarge(app) }
