package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

// A failed Reconcile is retried after 10 ms, 20 ms, 40 ms and so on, as by a controller's work queue. Once
// the delay reaches routineRetryDelay, the retry no longer keeps the world from being settled.
const (
	routineRetry = time.Minute
	longestRetry = 1000 * time.Second
)

// Cluster runs a set of controllers against one API server.
type Cluster struct {
	Name     string
	Store    *store.Store
	Loop     *loop.Loop
	Server   *apiserver.Server
	Pods     apiserver.Pods
	OnNotice func(about apiserver.Ref, text string)

	running []running
}

type running struct {
	Spec
	Controller
	env *Env
}

// Env returns the handle for the named controller. The controller need not have been added.
func (c *Cluster) Env(name, manager string) *Env {
	client := c.Server.Client(cmp.Or(manager, "kube-controller-manager"))
	client.Actor = name
	client.User = "system:serviceaccount:kube-system:" + name
	return &Env{API: client, name: name, task: c.Name + "/" + name, cluster: c}
}

// Add starts controllers. It returns the handlers for their timers, keyed by timer name.
func (c *Cluster) Add(specs ...Spec) map[string]loop.Handler {
	handlers := map[string]loop.Handler{}
	for _, spec := range specs {
		env := c.Env(spec.Name, spec.Manager)
		r := running{Spec: spec, Controller: spec.New(env), env: env}
		c.running = append(c.running, r)
		handlers[env.task] = r.run
	}
	return handlers
}

// Observe passes a change to the controllers that watch its kind.
func (c *Cluster) Observe(change apiserver.Change) {
	kind := change.Ref.GroupKind()
	for _, r := range c.running {
		if r.Watches == nil || slices.Contains(r.Watches, kind) {
			r.Observe(change)
		}
	}
}

// run reconciles the object that a timer names, and schedules a retry if that fails.
func (r running) run(task loop.Task) {
	ref := decodeRef(task.Key)
	failures := Memory[int](r.env, "failures")
	count, failedBefore := failures.Get("", task.Key)
	if r.Reconcile(ref) == nil {
		if failedBefore {
			failures.Delete("", task.Key)
		}
		return
	}
	failures.Put("", task.Key, count+1)
	if delay := min(Reaction<<min(count, 20), longestRetry); delay < routineRetry {
		r.env.Wake(ref, delay)
	} else {
		r.env.Poll(ref, delay)
	}
}

func encodeRef(ref apiserver.Ref) string {
	return ref.Group + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

func decodeRef(key string) apiserver.Ref {
	parts := strings.SplitN(key, "/", 4)
	return apiserver.Ref{Group: parts[0], Kind: parts[1], Namespace: parts[2], Name: parts[3]}
}
