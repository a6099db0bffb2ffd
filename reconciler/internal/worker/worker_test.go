package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

type testRequest struct {
	Action string
	Value  any
}

var testPool = NewPool("test", func(r testRequest, parent *Parent) any {
	switch r.Action {
	case "pid":
		return os.Getpid()
	case "ask":
		parent.Ask(r.Value, &r.Value)
	case "spin":
		parent.Ask(os.Getpid(), &r.Value)
		for {
		}
	case "recurse":
		return recurse(0)
	case "hoard":
		for all := [][]byte{}; len(all) >= 0; {
			all = append(all, make([]byte, 1<<20))
		}
	case "litter":
		for range 500 {
			garbage = make([]byte, 1<<20)
		}
	case "panic":
		panic("oops")
	case "print":
		fmt.Println("a warning")
	}
	return r.Value
})

var garbage []byte

func recurse(n int) int {
	if n < 0 {
		return 0
	}
	return recurse(n+1) + 1
}

func init() {
	if os.Getenv(poolVariable) != "" {
		fmt.Print("another package prints while it is initialized")
	}
	testPool.ServeIfWorker()
}

var testLimits = Limits{Time: time.Minute, Memory: 64 << 20, Stack: 1 << 20}

func run(t *testing.T, action string, value any) any {
	t.Helper()
	result, err := testPool.Run(testLimits, testRequest{action, value}, func(q *Question) (echo any) {
		q.Wait(func() {
			if err := q.Decode(&echo); err != nil {
				t.Error(err)
			}
		})
		return echo
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestValuesKeepTheirTypes(t *testing.T) {
	want := map[string]any{"int": int64(1), "float": 1.0, "large": int64(1<<63 - 1), "null": nil, "list": []any{}, "map": map[string]any{}, "bytes": "\xff"}
	for _, action := range []string{"ask", "print", "litter"} {
		if got := run(t, action, want); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %#v", action, got)
		}
	}
}

func TestAWorkerIsReusedWhileItLives(t *testing.T) {
	first := run(t, "pid", nil)
	if again := run(t, "pid", nil); again != first || first == int64(os.Getpid()) {
		t.Errorf("the jobs ran in the processes %v and %v", first, again)
	}
	testPool.idle[len(testPool.idle)-1].stop()
	if run(t, "pid", nil) == first {
		t.Error("the job ran in a process that was killed")
	}
}

func TestLimits(t *testing.T) {
	for action, want := range map[string]string{
		"spin":    "took longer than the limit of 0.05 s",
		"recurse": "recursed deeper than the limit of 1 MiB of stack",
		"hoard":   "used more than the limit of 64 MiB of memory",
		"panic":   "crashed: panic: oops",
	} {
		limits := testLimits
		if action == "spin" {
			limits.Time = 50 * time.Millisecond
		}
		_, err := testPool.Run(limits, testRequest{Action: action}, func(*Question) any { return nil })
		if exceeded, ok := errors.AsType[*LimitError](err); !ok || exceeded.Error() != want {
			t.Errorf("%s: the error is %v, want %q", action, err, want)
		}
		if got := run(t, "", "next"); got != "next" {
			t.Errorf("the job after %s gives %v", action, got)
		}
	}
}

func TestAJobIsNotBlamedForAKill(t *testing.T) {
	_, err := testPool.Run(testLimits, testRequest{Action: "spin"}, func(q *Question) any {
		q.job.worker.kill()
		return nil
	})
	if _, blamed := errors.AsType[*LimitError](err); blamed || !strings.Contains(fmt.Sprint(err), "ended from outside") {
		t.Errorf("the error is %v", err)
	}
}

// The operating system closes the pipe in the same way when the parent exits or is killed.
func TestABusyWorkerExitsWithItsParent(t *testing.T) {
	worker, err := start(testPool.name)
	if err != nil {
		t.Fatal(err)
	}
	defer worker.stop()
	job, _ := encode(jobMessage, jobRequest[testRequest]{testLimits, testRequest{Action: "spin"}})
	answer, _ := encode(answerMessage, nil)
	_, err = worker.exchange(job)
	if err := errors.Join(err, answer.writeTo(worker.stdin), worker.stdin.(io.Closer).Close()); err != nil {
		t.Fatal(err)
	}
	if <-worker.exited; !worker.cmd.ProcessState.Success() {
		t.Errorf("the worker ended with %s", worker.cmd.ProcessState)
	}
}
