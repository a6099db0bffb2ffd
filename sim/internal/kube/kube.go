// Package kube is the framework for the simulated Kubernetes controllers. It defines the interface that they
// implement, and gives them access to the API server, timers, Events and persistent state.
package kube

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// ReactionDelay is how long a controller takes to act on a change.
const ReactionDelay = 10 * time.Millisecond

// Controller is a level-triggered controller: a change only says which object to look at, and Reconcile works
// from the stored objects. A controller must keep all its state in a [StateTable].
type Controller interface {
	// Observe is called for each change to a watched kind, as the change is stored. It may read objects, enqueue
	// them and update its state tables, but must not write objects.
	Observe(change apiserver.Change)
	// Reconcile takes one step for an object, which may have been deleted. If it returns an error, it is retried
	// with exponential backoff.
	Reconcile(ref apiserver.Ref) error
}

// ControllerSpec describes a controller to the cluster that runs it.
type ControllerSpec struct {
	// Name is the source of the controller's Events and its actor in the journal, such as
	// "deployment-controller".
	Name string
	// FieldManager is the name under which the controller owns fields. The default is "kube-controller-manager".
	FieldManager string
	// Watches lists the kinds that the controller observes. Nil means all kinds.
	Watches []schema.GroupKind
	New     func(*Env) Controller
}

// Env is one controller's handle on its cluster.
type Env struct {
	API apiserver.Client

	name      string
	timerName string // identifies the controller's timers, and prefixes the names of its state tables
	cluster   *Cluster

	correlators store.Records[eventCorrelator]
}

// Now returns the virtual time.
func (e *Env) Now() time.Time { return e.cluster.Loop.Now() }

// Rand returns a seeded random number.
func (e *Env) Rand(purpose, key string) uint64 { return e.cluster.Loop.Rand(purpose, key) }

// Enqueue schedules a Reconcile of the object after [ReactionDelay].
func (e *Env) Enqueue(ref apiserver.Ref) { e.EnqueueAfter(ref, ReactionDelay) }

// EnqueueAfter schedules a Reconcile of the object after a delay. Only the earliest timer for an object is
// kept, so each Reconcile must schedule again any later run that it still needs.
func (e *Env) EnqueueAfter(ref apiserver.Ref, after time.Duration) {
	e.cluster.Loop.Schedule(e.taskFor(ref), after)
}

// EnqueuePeriodic is like EnqueueAfter, but the timer does not keep the world from being settled. It is for
// work that never ends, such as an HPA's periodic evaluation or a CronJob's next run.
func (e *Env) EnqueuePeriodic(ref apiserver.Ref, after time.Duration) {
	e.cluster.Loop.SchedulePeriodic(e.taskFor(ref), after)
}

// Cancel removes the object's timer, for example when a deadline no longer applies.
func (e *Env) Cancel(ref apiserver.Ref) { e.cluster.Loop.Cancel(e.taskFor(ref)) }

// Notice tells the user that an object relies on something that is not modelled.
func (e *Env) Notice(about apiserver.Ref, text string) { e.cluster.OnNotice(about, text) }

// MaxObjects returns how many objects the cluster can hold.
func (e *Env) MaxObjects() int { return e.cluster.Server.MaxObjects() }

// Pods returns the source of container logs and resource usage.
func (e *Env) Pods() apiserver.Pods { return e.cluster.Pods }

func (e *Env) taskFor(ref apiserver.Ref) loop.Task {
	return loop.Task{Controller: e.timerName, Key: encodeRef(ref)}
}

// StateTable returns a table, keyed by namespace and name, in which a controller keeps state that must
// survive restarts and forks.
func StateTable[T any](e *Env, name string) store.Records[T] {
	return store.RecordsIn[T](e.cluster.Store, e.timerName+"/"+name)
}

// Get returns the object of type T that ref names, or nil.
func Get[T apiserver.Object](e *Env, ref apiserver.Ref) T {
	object, _ := e.API.Get(ref).(T)
	return object
}

// OfType returns the objects that are of type T.
func OfType[T apiserver.Object](objects []apiserver.Object) []T {
	typed := make([]T, 0, len(objects))
	for _, object := range objects {
		if t, ok := object.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed
}
