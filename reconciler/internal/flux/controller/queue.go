package controller

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/store"
)

const (
	// reactionDelay is the time from a change to the pass that it causes.
	reactionDelay = 10 * time.Millisecond

	minBackoff = 750 * time.Millisecond
	maxBackoff = 15 * time.Minute
)

// workQueue runs the passes of one kind of object. An object has one timer for its next pass, so a wake-up replaces
// the timer of its interval.
type workQueue[T Object, S any] struct {
	Kind[T, S]
	env *Env
	// waiting has the passes that hold a worker, and backoffs has how many passes in a row have ended in a backoff.
	// Both are keyed by namespace and name.
	waiting  store.Records[waitingPass[T]]
	backoffs store.Records[int]
	// queued has one record: the objects that are waiting for a worker, first to last.
	queued store.Records[[]apiserver.Ref]
}

// waitingPass is a [Pass] between two calls.
type waitingPass[T Object] struct {
	Object  T               `json:"object"`
	State   json.RawMessage `json:"state"`
	Began   time.Time       `json:"began"`
	Due     time.Time       `json:"due"`
	Failure *Failure        `json:"failure,omitempty"`
	// Woken is set if another pass must follow this one at once.
	Woken bool `json:"woken,omitempty"`
}

func newWorkQueue[T Object, S any](env *Env, kind Kind[T, S]) *workQueue[T, S] {
	prefix := "flux/" + kind.GroupKind.Kind
	return &workQueue[T, S]{
		Kind: kind, env: env,
		waiting:  store.RecordsIn[waitingPass[T]](env.Store, prefix+"/waiting"),
		backoffs: store.RecordsIn[int](env.Store, prefix+"/backoffs"),
		queued:   store.RecordsIn[[]apiserver.Ref](env.Store, prefix+"/queue"),
	}
}

func (q *workQueue[T, S]) wake(ref apiserver.Ref) {
	q.env.Host.Schedule(taskFor(reconcileVerb, ref), reactionDelay)
}

func (q *workQueue[T, S]) run(t task) {
	if t.kind != q.GroupKind.Kind {
		return
	}
	switch ref := apiserver.RefIn(q.GroupKind, t.namespace, t.name); t.verb {
	case reconcileVerb:
		q.enqueue(ref)
	case resumeVerb:
		q.resume(ref)
	case dequeueVerb:
		q.dequeue()
	}
	if len(q.queue()) > 0 && q.hasFreeWorker() {
		q.env.Host.Schedule(taskFor(dequeueVerb, apiserver.RefIn(q.GroupKind, "", "")), 0)
	}
}

func (q *workQueue[T, S]) queue() []apiserver.Ref {
	refs, _ := q.queued.Get("", "")
	return refs
}

func (q *workQueue[T, S]) hasFreeWorker() bool {
	return q.env.UnlimitedWorkers || q.waiting.Len() < q.Workers
}

// enqueue starts a pass now if it can, and otherwise as soon as it can.
func (q *workQueue[T, S]) enqueue(ref apiserver.Ref) {
	if pass, ok := q.waiting.Get(ref.Namespace, ref.Name); ok {
		pass.Woken = true
		q.waiting.Put(ref.Namespace, ref.Name, pass)
		return
	}
	switch queue := q.queue(); {
	case len(queue) == 0 && q.hasFreeWorker():
		q.start(ref)
	case !slices.Contains(queue, ref):
		q.queued.Put("", "", append(slices.Clip(queue), ref))
	}
}

func (q *workQueue[T, S]) dequeue() {
	if queue := q.queue(); len(queue) > 0 && q.hasFreeWorker() {
		q.queued.Put("", "", queue[1:])
		q.start(queue[0])
	}
}

// start begins a pass.
func (q *workQueue[T, S]) start(ref apiserver.Ref) {
	if q.env.Home.Get(ref) == nil {
		q.forget(ref)
		return
	}
	object, err := Get[T](q.env, ref)
	if err != nil {
		q.env.Host.Notice(ref, "Flux cannot read it: "+err.Error())
		q.env.setFailure(ref, FailureOf(err))
		return
	}
	q.step(q.newPass(ref, object, q.env.Now()), false)
}

// resume continues a waiting pass.
func (q *workQueue[T, S]) resume(ref apiserver.Ref) {
	waiting, ok := q.waiting.Get(ref.Namespace, ref.Name)
	if !ok {
		return
	}
	if left := waiting.Due.Sub(q.env.Now()); left > 0 { // the timer belongs to a pass from before a restart
		q.env.Host.Schedule(taskFor(resumeVerb, ref), left)
		return
	}
	pass := q.newPass(ref, waiting.Object, waiting.Began)
	pass.Resumed, pass.failure = true, waiting.Failure
	if pass.stored() == nil || json.Unmarshal(waiting.State, &pass.State) != nil {
		q.waiting.Delete(ref.Namespace, ref.Name)
		q.wake(ref)
		return
	}
	q.step(pass, waiting.Woken)
}

// step runs a pass until it waits or ends.
func (q *workQueue[T, S]) step(p *Pass[T, S], woken bool) {
	result := q.call(p)
	if result.next == stillWaiting {
		state, err := json.Marshal(p.State)
		if err == nil {
			_ = p.WriteStatus() // the next call writes it again
			q.waiting.Put(p.Ref.Namespace, p.Ref.Name, waitingPass[T]{
				Object: p.Object, State: state, Began: p.Began, Due: q.env.Now().Add(result.after), Failure: p.failure, Woken: woken,
			})
			q.env.Host.Schedule(taskFor(resumeVerb, p.Ref), result.after)
			return
		}
		result = Backoff(err)
	}
	q.waiting.Delete(p.Ref.Namespace, p.Ref.Name)
	q.scheduleNext(p.Ref, q.finish(p, result))
	if woken {
		q.wake(p.Ref)
	}
}

// scheduleNext sets the timer of the pass that follows one with the given result.
func (q *workQueue[T, S]) scheduleNext(ref apiserver.Ref, result Result) {
	host, task := q.env.Host, taskFor(reconcileVerb, ref)
	if result.next == afterBackoff {
		count, _ := q.backoffs.Get(ref.Namespace, ref.Name)
		q.backoffs.Put(ref.Namespace, ref.Name, count+1)
		if result.err == nil && count == 0 {
			host.Schedule(task, minBackoff) // the work goes on, as it does after the first pass
		} else {
			host.SchedulePoll(task, backoffDelay(count))
		}
		return
	}
	if result.next != afterTerminalError {
		q.backoffs.Delete(ref.Namespace, ref.Name)
	}
	switch {
	case result.after <= 0: // an interval of 0s means no timer
	case result.next == afterHold:
		host.Schedule(task, result.after)
	case result.next == afterInterval:
		host.SchedulePoll(task, max(withJitter(result.after, host.Rand("flux-interval", task)), reactionDelay))
	default:
		host.SchedulePoll(task, max(result.after, reactionDelay))
	}
}

// backoffDelay returns the delay after a number of earlier backoffs in a row.
func backoffDelay(earlier int) time.Duration { return min(minBackoff<<min(earlier, 20), maxBackoff) }

// withJitter adds up to 5 % to an interval, or subtracts it, in whole milliseconds.
func withJitter(interval time.Duration, random uint64) time.Duration {
	spread := (interval / 20).Milliseconds()
	return interval + time.Duration(int64(random%uint64(2*spread+1))-spread)*time.Millisecond
}

// forget drops what is remembered about an object that is gone.
func (q *workQueue[T, S]) forget(ref apiserver.Ref) {
	q.backoffs.Delete(ref.Namespace, ref.Name)
	q.env.setFailure(ref, nil)
}

func (q *workQueue[T, S]) restart() {
	q.waiting.Clear("")
	q.backoffs.Clear("")
	q.queued.Clear("")
	for _, object := range q.env.Home.List(q.GroupKind, "") {
		q.wake(apiserver.RefTo(object))
	}
}

func (q *workQueue[T, S]) running(ref apiserver.Ref) bool {
	if ref.GroupKind() != q.GroupKind {
		return false
	}
	_, waiting := q.waiting.Get(ref.Namespace, ref.Name)
	return waiting || slices.Contains(q.queue(), ref)
}
