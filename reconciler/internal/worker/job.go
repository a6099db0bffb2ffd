package worker

import (
	"fmt"
	"time"
)

// job is the parent's side of one run.
type job struct {
	worker *process
	limits Limits
	slots  chan struct{}

	// timer kills the worker at the time limit.
	timer    *time.Timer
	deadline time.Time
	timedOut bool
	// waited is the time spent in [Question.Wait].
	waited time.Duration
}

// realTime reads the wall clock.
func realTime() time.Time {
	return time.Now() //nolint:forbidigo // the time limit is in real time
}

// run sends the job, answers the worker's questions and returns its result.
func (j *job) run(next message, answer func(*Question) any) (message, error) {
	j.startTimer(j.limits.Time)
	defer j.stopTimer()
	for {
		received, err := j.worker.exchange(next)
		if err != nil || received.kind == resultMessage {
			j.stopTimer()
			switch {
			case j.timedOut:
				return message{}, j.limits.timeError()
			case err != nil:
				return message{}, j.worker.failure(j.limits)
			}
			return received, nil
		}
		if next, err = encode(answerMessage, answer(&Question{j, received})); err != nil {
			return message{}, err
		}
		if j.waited > j.limits.Time {
			return message{}, fmt.Errorf("timeout after %s of downloading", j.limits.Time)
		}
	}
}

func (j *job) startTimer(remaining time.Duration) {
	j.timer, j.deadline = time.AfterFunc(remaining, j.worker.kill), realTime().Add(remaining)
}

func (j *job) stopTimer() {
	if j.timer != nil && !j.timer.Stop() {
		j.timedOut = true
	}
	j.timer = nil
}

// Question is what a job has passed to [Parent.Ask].
type Question struct {
	job     *job
	message message
}

// Decode copies the question into a value of the type that was asked with.
func (q *Question) Decode(into any) error { return q.message.decode(into) }

// slowDownload is about what it costs to start a worker, which another job would have to do.
const slowDownload = 100 * time.Millisecond

// Wait calls download and, if that is slow, lets another job compute in the meantime.
// A slow server is not the job's fault, so the
// time is counted separately, and too much of it is not a [*LimitError].
func (q *Question) Wait(download func()) {
	j, began := q.job, realTime()
	j.stopTimer()
	released := make(chan struct{})
	release := time.AfterFunc(slowDownload, func() {
		<-j.slots
		close(released)
	})
	defer func() {
		j.waited += realTime().Sub(began)
		if !release.Stop() {
			<-released
			j.slots <- struct{}{}
		}
		j.startTimer(j.deadline.Sub(began))
	}()
	download()
}
