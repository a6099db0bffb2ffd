package controller

import (
	"strings"

	"github.com/gitopsim/gitopsim/apiserver"
)

// A task is the key of a timer: VERB/KIND/NAMESPACE/NAME. Tasks are stored, so these verbs must never change.
const (
	// reconcileVerb starts a pass, or queues the object if it cannot.
	reconcileVerb = "reconcile"
	// resumeVerb continues a waiting pass.
	resumeVerb = "resume"
	// dequeueVerb gives a free worker to the first queued object of a kind. Its namespace and name are empty.
	dequeueVerb = "dequeue"
)

type task struct{ verb, kind, namespace, name string }

func taskFor(verb string, ref apiserver.Ref) string {
	return verb + "/" + ref.Kind + "/" + ref.Namespace + "/" + ref.Name
}

func parseTask(text string) (t task) {
	t.verb, text, _ = strings.Cut(text, "/")
	t.kind, text, _ = strings.Cut(text, "/")
	t.namespace, t.name, _ = strings.Cut(text, "/")
	return t
}

// queue is a [workQueue] of any kind.
type queue interface {
	observe(change apiserver.Change)
	// run ignores the tasks of other kinds.
	run(t task)
	restart()
	running(ref apiserver.Ref) bool
}

// Run runs a task that was scheduled with the [Host].
func (e *Env) Run(text string) {
	t := parseTask(text)
	for _, q := range e.queues {
		q.run(t)
	}
}

// DescribeTask says what a task will do: "Flux reconciles Kustomization flux-system/apps".
func DescribeTask(text string) string {
	switch t := parseTask(text); t.verb {
	case reconcileVerb:
		return "Flux reconciles " + t.kind + " " + t.namespace + "/" + t.name
	case resumeVerb:
		return "Flux continues to reconcile " + t.kind + " " + t.namespace + "/" + t.name
	case dequeueVerb:
		return "Flux reconciles the next " + t.kind + " in its queue"
	}
	return "Flux runs the task " + text
}

// Observe is called for each change in the home cluster. It writes no objects.
func (e *Env) Observe(change apiserver.Change) {
	if change.New == nil {
		delete(e.decoded, change.Ref)
	}
	for _, q := range e.queues {
		q.observe(change)
	}
}

// Restart drops the waiting passes, the queues and the backoffs, and wakes every object.
func (e *Env) Restart() {
	for _, q := range e.queues {
		q.restart()
	}
}

// Running reports whether an object has a pass that is waiting, or is queued for a worker.
func (e *Env) Running(ref apiserver.Ref) bool {
	for _, q := range e.queues {
		if q.running(ref) {
			return true
		}
	}
	return false
}
