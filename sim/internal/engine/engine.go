// Package engine defines what the world asks of a GitOps engine, and the engine-neutral [App].
//
// Settling, "why", the seed search and the dashboard's list use this package and know no particular engine.
// Each engine has an adapter in a folder below this one, and is added to the world in world/engines.go.
package engine

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/journal"
)

// Engine is one GitOps engine, installed in the home cluster.
type Engine interface {
	Controller
	AppReader
	AppOperator
}

// Controller is the part of an engine that the world drives. The caller must hold the world lock.
type Controller interface {
	// Name is the controller name of the engine's timers. It is stored, so it must never change.
	Name() string
	// Namespace is where the engine's own pods run.
	Namespace() string
	// FieldManagers lists the field managers under which the engine applies an app's objects.
	FieldManagers() []string
	// LongestPoll is the longest time that a commit or drift can go unnoticed when no webhook is sent.
	LongestPoll() time.Duration
	// IsRoutine reports whether a change is one that the engine goes on making in a settled world, such as the
	// record of a poll. It must be cheap, since it is called for every write.
	IsRoutine(change apiserver.Change) bool
	// IsRoutineTask reports whether a world can be settled while a task is scheduled, although the task is no poll.
	IsRoutineTask(task string) bool

	// Observe is called for each change in the cluster whose address is server. It may schedule tasks,
	// but must not write objects.
	Observe(server string, change apiserver.Change)
	// Run runs a task that the engine scheduled with its [Host].
	Run(task string)
	// DescribeTask says what a task will do: "Argo CD refreshes Application argocd/shop".
	DescribeTask(task string) string
	// NotifyPush does what the engine does when a git server sends it a webhook.
	NotifyPush(push Push) error

	// Restart drops the state that the real engine keeps only in memory, as a restart of its pods would.
	Restart()
	// Reload drops everything that the engine has read from the store. The world calls it after it has
	// replaced the store's contents with a snapshot. It must not change the simulation.
	Reload() error
	// PodLog returns the engine's log, if the pod is the placeholder for one of its controllers.
	PodLog(pod *corev1.Pod) (lines []apiserver.LogLine, ok bool)
}

// AppReader interprets the objects that declare apps, such as Argo CD's Applications. Its methods depend
// only on their arguments and on published objects, so they do not need the world lock.
type AppReader interface {
	// AppKinds lists the kinds of object that declare an app. The other methods take objects of these kinds.
	AppKinds() []schema.GroupKind
	// App converts an object to its engine-neutral form. It fails if the object is malformed.
	App(object apiserver.Object) (App, error)
	// Status returns only the app's status. It is cheap enough to call on every write.
	Status(object apiserver.Object) Status
	// ManagedObjects lists the objects that the app manages in its destination cluster. Some may not exist yet.
	ManagedObjects(object apiserver.Object) []apiserver.Ref
	// IsSignificantChange reports whether a changed field of an app is one that "why" should explain,
	// as opposed to a routine status update.
	IsSignificantChange(field journal.Field) bool
}

// AppOperator does to an app what a user of the engine's own tools can. The caller must hold the world lock.
// No method lets virtual time pass, so none waits for the result.
type AppOperator interface {
	// WaitingFor explains what the app that an object declares is waiting for, one reason to a line.
	WaitingFor(object apiserver.Object) []string
	// DesiredObjects returns what the app's sources render to at the app's current revision, with Secret
	// values masked. If the sources cannot be fetched or rendered, the error is a *[Failure]. It does not
	// change the simulation, but may release the world lock while it renders.
	DesiredObjects(app apiserver.Ref) ([]DesiredObject, error)
	// Refresh asks the engine to look for a new revision now. A hard refresh also discards cached manifests.
	Refresh(app apiserver.Ref, hard bool) error
	// Sync asks the engine to apply the desired objects now, even if the app is not synced automatically.
	Sync(app apiserver.Ref, options SyncOptions) error
	// Terminate asks the engine to stop the sync that is running.
	Terminate(app apiserver.Ref) error
}

// SyncOptions adjusts a sync that a user requests.
type SyncOptions struct {
	// Prune deletes the objects that are no longer desired.
	Prune bool
	// DefaultRetries is how many times a failed sync is retried if the app has no retry policy of its own.
	DefaultRetries int64
}

// Push describes a git ref that has moved.
type Push struct {
	// MatchesURL reports whether a URL names the repository that was pushed to.
	MatchesURL func(url string) bool
	// Ref is the full name of the ref, such as "refs/heads/main".
	Ref string
	// DefaultBranch is true if Ref is the repository's default branch.
	DefaultBranch bool
}
