// Package kube is what the simulated Kubernetes controllers have in common: the
// contract they meet, and the cluster as they see it.
package kube

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// Reaction is how long a controller takes to act on a change.
const Reaction = 10 * time.Millisecond

// Controller is level-triggered: changes only say what to look at, and
// Reconcile works from what is stored. It keeps no state outside [Memory].
type Controller interface {
	// Observe is told of each change to a watched kind as it is stored. It may
	// read, wake and remember, but must not write objects.
	Observe(change apiserver.Change)
	// Reconcile takes one step for an object, which may be gone. After an error
	// it is called again, with a growing delay.
	Reconcile(ref apiserver.Ref) error
}

// Spec describes a controller to the cluster that runs it.
type Spec struct {
	// Name is the source of its events and its actor in the journal: "deployment-controller".
	Name string
	// Manager is its field manager; empty means "kube-controller-manager".
	Manager string
	// Watches lists the kinds that it observes; nil means all.
	Watches []schema.GroupKind
	New     func(*Env) Controller
}

// Env is one controller's handle on its cluster.
type Env struct {
	API apiserver.Client

	name    string
	task    string // the name of its timers, and the prefix of its tables
	cluster *Cluster
}

// Now is the virtual time.
func (e *Env) Now() time.Time { return e.cluster.Loop.Now() }

// Rand returns a seeded random number.
func (e *Env) Rand(purpose, subject string) uint64 { return e.cluster.Loop.Rand(purpose, subject) }

// Enqueue asks for Reconcile after the usual [Reaction].
func (e *Env) Enqueue(ref apiserver.Ref) { e.Wake(ref, Reaction) }

// Wake asks for Reconcile after a delay. Only an object's earliest wake-up is
// kept, so every Reconcile asks again for the later ones that it still needs.
func (e *Env) Wake(ref apiserver.Ref, after time.Duration) {
	e.cluster.Loop.Wake(e.taskFor(ref), after)
}

// Poll is Wake for routine or endless work, such as an HPA's period or a
// CronJob's next run, which does not keep the cluster from being settled.
func (e *Env) Poll(ref apiserver.Ref, after time.Duration) {
	e.cluster.Loop.Poll(e.taskFor(ref), after)
}

// Cancel drops an object's wake-up, such as a deadline that has been met.
func (e *Env) Cancel(ref apiserver.Ref) { e.cluster.Loop.Cancel(e.taskFor(ref)) }

// Notice says aloud that an object relies on something that is not modelled.
func (e *Env) Notice(about apiserver.Ref, text string) { e.cluster.OnNotice(about, text) }

// Pods tells what containers use and print.
func (e *Env) Pods() apiserver.Pods { return e.cluster.Pods }

func (e *Env) taskFor(ref apiserver.Ref) loop.Task {
	return loop.Task{Controller: e.task, Key: encodeRef(ref)}
}

// Memory returns a table in which a controller remembers things, by namespace
// and name, across restarts and forks.
func Memory[T any](e *Env, name string) store.Records[T] {
	return store.RecordsIn[T](e.cluster.Store, e.task+"/"+name)
}

// Get returns the object of type T that ref names, or nil.
func Get[T apiserver.Object](e *Env, ref apiserver.Ref) T {
	object, _ := e.API.Get(ref).(T)
	return object
}

// Only returns those of the objects that are of type T.
func Only[T apiserver.Object](objects []apiserver.Object) []T {
	typed := make([]T, 0, len(objects))
	for _, object := range objects {
		if t, ok := object.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed
}
