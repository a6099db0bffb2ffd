package controller

import (
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
)

// Kind describes the controller of one kind of object. T is the object's type. S is what a waiting pass remembers,
// and must survive a round trip through JSON.
//
// The status of the pass's object is written whenever Reconcile or Finalize returns. They, or Finish, must set its
// observedGeneration.
type Kind[T Object, S any] struct {
	GroupKind schema.GroupKind
	Component Component
	// Workers is how many passes can be under way at once.
	Workers int
	// Static, if set, reports whether an object only holds settings. Its passes just remove its status and finalizer.
	Static func(T) bool

	// Reconcile runs or continues a pass. It is not called for the first pass, which only adds the finalizer, nor for
	// an object that is suspended or being deleted.
	Reconcile func(*Pass[T, S]) Result
	// Finalize, if set, runs or continues a pass of an object that is being deleted. [Done] removes the finalizer.
	Finalize func(*Pass[T, S]) Result
	// Finish, if set, is called at the end of every pass, before the status is written.
	Finish func(*Pass[T, S], Result)

	// References, if set, lists the sources, ConfigMaps and Secrets that an object refers to. A new revision of such a
	// source wakes the object. So does a change to such a ConfigMap or Secret, if that has the watch label.
	References func(T) []apiserver.Ref
	// UpToDate, if set, reports whether an object need not be woken for its source's new artifact.
	UpToDate func(T, *meta.Artifact) bool
	// DependsOn, if set, lists an object's dependencies. The objects that one change wakes are woken in the order of
	// their dependencies. If those have a cycle, none of the objects is woken.
	DependsOn func(T) []apiserver.Ref
}

// Register adds a controller to an installation. It writes nothing.
func Register[T Object, S any](env *Env, kind Kind[T, S]) {
	env.queues = append(env.queues, newWorkQueue(env, kind))
}

// Result says how a pass has ended, or that it is waiting.
type Result struct {
	next  nextPass
	after time.Duration
	err   error
}

type nextPass int

const (
	whenWoken nextPass = iota
	afterTerminalError
	afterInterval
	afterRetry
	afterBackoff
	afterHold
	stillWaiting
)

// Done ends a pass without a timer.
func Done() Result { return Result{} }

// Terminal ends a pass without a timer, and logs an error. Unlike [Done], it does not reset the delay of the next
// [Backoff].
func Terminal(err error) Result { return Result{next: afterTerminalError, err: err} }

// Interval ends a pass. The next one starts after the interval, give or take 5 %.
func Interval(interval time.Duration) Result { return Result{next: afterInterval, after: interval} }

// Retry ends a pass. The next one starts after exactly the delay.
func Retry(delay time.Duration) Result { return Result{next: afterRetry, after: delay} }

// Backoff ends a pass. The next one starts after 0.75 s, a delay that doubles with each Backoff in a row. The error is
// logged, and may be nil.
func Backoff(err error) Result { return Result{next: afterBackoff, err: err} }

// Held ends a pass that [Config.HoldSync] holds. The next one starts after a second.
func Held() Result { return Result{next: afterHold, after: time.Second} }

// Wait keeps the pass and its worker. After the delay, the function that returned it is called again.
func Wait(delay time.Duration) Result { return Result{next: stillWaiting, after: delay} }

// Err returns the error of a [Backoff].
func (r Result) Err() error { return r.err }

// IsDone reports whether the result is [Done].
func (r Result) IsDone() bool { return r.next == whenWoken }

// IsBackoff reports whether the result is a [Backoff].
func (r Result) IsBackoff() bool { return r.next == afterBackoff }

// After returns the delay of an [Interval], a [Retry] or a [Wait], and otherwise 0.
func (r Result) After() time.Duration { return r.after }
