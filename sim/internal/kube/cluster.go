package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// A failed Reconcile is retried after 10 ms, 20 ms, 40 ms and so on, as by a controller's work queue. Once
// the delay reaches routineRetryDelay, the retry no longer keeps the world from being settled.
const (
	routineRetryDelay = time.Minute
	maxRetryDelay     = 1000 * time.Second
)

// Cluster runs a set of controllers against one API server.
type Cluster struct {
	Name     string
	Store    *store.Store
	Loop     *loop.Loop
	Server   *apiserver.Server
	Pods     apiserver.Pods
	OnNotice func(about apiserver.Ref, text string)

	controllers []runningController
	observers   map[schema.GroupKind][]Controller // the controllers that watch each kind that has changed so far
}

type runningController struct {
	ControllerSpec
	Controller
	env      *Env
	failures store.Records[int] // how many times in a row each key has failed
}

// Env returns the handle for the named controller. The controller need not have been added.
func (c *Cluster) Env(name, fieldManager string) *Env {
	client := c.Server.Client(cmp.Or(fieldManager, "kube-controller-manager"))
	client.Actor = name
	client.User = ControllerUser(name)
	return &Env{
		API: client, name: name, timerName: c.Name + "/" + name, cluster: c,
		correlators: store.RecordsIn[eventCorrelator](c.Store, c.Name+"/event-ledgers"),
	}
}

// ControllerUser returns the user name under which one of Kubernetes' controllers writes.
func ControllerUser(name string) string { return "system:serviceaccount:kube-system:" + name }

// Add starts controllers. It returns the handlers for their timers, keyed by timer name.
func (c *Cluster) Add(specs ...ControllerSpec) map[string]loop.Handler {
	handlers := map[string]loop.Handler{}
	c.observers = map[schema.GroupKind][]Controller{}
	for _, spec := range specs {
		env := c.Env(spec.Name, spec.FieldManager)
		r := runningController{ControllerSpec: spec, Controller: spec.New(env), env: env, failures: StateTable[int](env, "failures")}
		c.controllers = append(c.controllers, r)
		handlers[env.timerName] = r.run
	}
	return handlers
}

// Observe passes a change to the controllers that watch its kind.
func (c *Cluster) Observe(change apiserver.Change) {
	kind := change.Ref.GroupKind()
	observers, known := c.observers[kind]
	if !known {
		for _, r := range c.controllers {
			if r.Watches == nil || slices.Contains(r.Watches, kind) {
				observers = append(observers, r.Controller)
			}
		}
		c.observers[kind] = observers
	}
	for _, observer := range observers {
		observer.Observe(change)
	}
}

// run reconciles the object that a timer names, and schedules a retry if that fails.
func (r runningController) run(task loop.Task) {
	ref := decodeRef(task.Key)
	count, failedBefore := r.failures.Get("", task.Key)
	if r.Reconcile(ref) == nil {
		if failedBefore {
			r.failures.Delete("", task.Key)
		}
		return
	}
	r.failures.Put("", task.Key, count+1)
	if delay := min(ReactionDelay<<min(count, 20), maxRetryDelay); delay < routineRetryDelay {
		r.env.EnqueueAfter(ref, delay)
	} else {
		r.env.EnqueuePeriodic(ref, delay)
	}
}

func encodeRef(ref apiserver.Ref) string {
	return ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

func decodeRef(key string) (ref apiserver.Ref) {
	ref.Group, key, _ = strings.Cut(key, "/")
	ref.Kind, key, _ = strings.Cut(key, "/")
	ref.Namespace, ref.Name, _ = strings.Cut(key, "/")
	return ref
}
