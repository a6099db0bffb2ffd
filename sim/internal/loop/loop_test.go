package loop_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/sim/internal/loop"
	"github.com/gitopsim/gitopsim/store"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// testLoop is a loop that logs each task as "key@time", and then passes the task to onTask.
type testLoop struct {
	*loop.Loop
	t      *testing.T
	ran    []string
	onTask func(loop.Task)
}

func newTestLoop(t *testing.T, s *store.Store) *testLoop {
	r := &testLoop{t: t, onTask: func(loop.Task) {}}
	r.Loop = loop.New(s, 1, start, func(task loop.Task) {
		r.ran = append(r.ran, fmt.Sprintf("%s@%s", task.Key, r.Now().Sub(start)))
		r.onTask(task)
	})
	return r
}

func task(key string) loop.Task { return loop.Task{Controller: "test", Key: key} }

func (r *testLoop) advance(d time.Duration, want ...string) {
	r.t.Helper()
	r.ran = nil
	if err := r.Advance(r.t.Context(), d); err != nil {
		r.t.Fatal(err)
	}
	if diff := cmp.Diff(want, r.ran); diff != "" {
		r.t.Errorf("tasks run (-want +got):\n%s", diff)
	}
}

func TestTimersRunByTimeAndThenInTheOrderSet(t *testing.T) {
	r := newTestLoop(t, store.New())
	r.Schedule(task("late"), time.Hour)
	r.Schedule(task("z"), time.Second)
	r.Schedule(task("a"), time.Second)
	r.Schedule(task("cancelled"), time.Second)
	r.Cancel(task("cancelled"))
	r.advance(time.Minute, "z@1s", "a@1s")
	r.advance(59*time.Minute, "late@1h0m0s")
}

func TestATaskKeepsItsEarliestTimer(t *testing.T) {
	r := newTestLoop(t, store.New())
	for _, after := range []time.Duration{5 * time.Second, 2 * time.Second, 9 * time.Second} {
		r.Schedule(task("a"), after)
	}
	r.advance(time.Minute, "a@2s")
}

func TestARoutineTimerIsPendingOnlyOnceItsTaskIsScheduled(t *testing.T) {
	r := newTestLoop(t, store.New())
	r.SchedulePeriodic(task("a"), time.Second)
	if pending := r.Pending(5); len(pending) != 0 {
		t.Errorf("a poll is pending: %v", pending)
	}
	r.Schedule(task("a"), time.Minute)
	if pending := r.Pending(5); len(pending) != 1 || !pending[0].Due.Equal(start.Add(time.Second)) {
		t.Errorf("got %v, want the poll's timer", pending)
	}
}

// A snapshot taken while a task has released the world lock is what a crash at that moment would leave.
func TestACopyRerunsTheRunningTask(t *testing.T) {
	r := newTestLoop(t, store.New())
	var copied *store.View
	r.onTask = func(loop.Task) {
		r.Unlocked(func() {
			_ = r.Do(func() {
				if copied == nil {
					copied = r.Snapshot()
				}
			})
		})
	}
	r.Schedule(task("a"), time.Second)
	r.Schedule(task("b"), 2*time.Second)
	r.advance(time.Minute, "a@1s", "b@2s")
	newTestLoop(t, store.From(copied)).advance(time.Minute, "a@1s", "b@2s")
}

func TestAPanicSkipsOnlyItsTask(t *testing.T) {
	r := newTestLoop(t, store.New())
	r.onTask = func(task loop.Task) {
		if task.Key == "bad" {
			panic("boom")
		}
	}
	r.Schedule(task("bad"), time.Second)
	r.Schedule(task("good"), 2*time.Second)
	if err := r.Advance(t.Context(), time.Minute); !errors.Is(err, loop.ErrPanic) {
		t.Errorf("got %v, want ErrPanic", err)
	}
	r.advance(time.Minute, "good@2s")
}

func TestRandIsIndependentForEachSubject(t *testing.T) {
	quiet, busy := newTestLoop(t, store.New()), newTestLoop(t, store.New())
	busy.Rand("name", "other")
	first := quiet.Rand("name", "web")
	if got := busy.Rand("name", "web"); got != first {
		t.Errorf("got %d after a call for another subject, want %d", got, first)
	}
	if quiet.Rand("name", "web") == first {
		t.Error("the second call returned the same number")
	}
}
