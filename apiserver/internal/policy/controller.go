package policy

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ControllerSpec describes an engine's controller, which does what happens outside admission: it writes the status
// of policies, makes CRDs, audits and generates.
type ControllerSpec struct {
	// Name is the controller's actor in the journal and the source of its Events. It names its stored timers.
	Name         string
	FieldManager string
	// User is the user name that admission sees for the controller's writes.
	User string
	// New is called when the API server starts, whether or not the engine is on.
	New func(Env) Controller
}

// Controller is a level-triggered controller, which is called only while its engine is on. Anything that it keeps
// in memory must be a cache, whose loss changes no result.
type Controller interface {
	// Observe is called for each change to any object, as the change is stored. It must be cheap. It may read and
	// enqueue objects, but must not write them.
	Observe(Change)
	// Reconcile takes one step for an object, which need not exist. If it returns an error, it is retried with
	// exponential backoff.
	Reconcile(Ref) error
}

// Change is one stored write. Old is nil for a creation, and New is nil for a deletion.
type Change struct {
	Ref         Ref
	Old, New    Object
	Actor       string
	Subresource string
}

// Env is a controller's handle on its cluster.
type Env interface {
	Cluster
	Writer
	// Policies returns the current result of the engine's Load.
	Policies() Policies

	// Enqueue schedules a Reconcile after the usual reaction time of a controller.
	Enqueue(Ref)
	// EnqueueAfter schedules a Reconcile after a delay. Only the earliest timer for a Ref is kept.
	EnqueueAfter(Ref, time.Duration)
	// EnqueuePeriodic is like EnqueueAfter, but the timer does not keep the world from being settled.
	EnqueuePeriodic(Ref, time.Duration)
	// Event records a Kubernetes Event.
	Event(about Object, eventType, reason, message string)
}

// Writer writes objects through the whole write pipeline, admission included. It accepts typed and unstructured
// objects, does not change them, and returns what was stored.
type Writer interface {
	Create(Object) (Object, error)
	Update(Object) (Object, error)
	UpdateStatus(Object) (Object, error)
	Delete(Ref, metav1.DeleteOptions) error
}
