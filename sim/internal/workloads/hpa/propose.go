package hpa

import (
	"errors"
	"math"
)

// standing is how far a pod's usage can be believed.
type standing int

const (
	measured standing = iota
	unready           // starting up, so its usage says little
	missing           // running, but with no usage reported
)

// sample is one pod's usage and request of a resource, in thousandths.
type sample struct {
	standing       standing
	usage, request int64
}

// goal is what a metric should be: a percentage of the pods' requests, or else an average in thousandths.
type goal struct {
	utilization int32
	average     int64
}

// tolerance is how far below and above its goal a metric may be without scaling.
type tolerance struct{ down, up float64 }

func (t tolerance) covers(ratio float64) bool { return 1-t.down <= ratio && ratio <= 1+t.up }

// reading is a metric over a number of pods.
type reading struct {
	pods        int64
	average     int64
	utilization int32
	ratio       float64 // to the goal
}

func (g goal) read(samples []sample) reading {
	var r reading
	var usage, requests float64
	for _, s := range samples {
		if s.standing == measured {
			r.pods, usage, requests = r.pods+1, usage+float64(s.usage), requests+float64(s.request)
		}
	}
	if r.pods == 0 {
		return r
	}
	r.average = int64(usage / float64(r.pods))
	if g.utilization == 0 {
		r.ratio = float64(r.average) / float64(g.average)
	} else if requests > 0 {
		r.utilization = int32(min(usage*100/requests, math.MaxInt32))
		r.ratio = float64(r.utilization) / float64(g.utilization)
	}
	return r
}

func (r reading) replicas() int32 {
	return int32(min(math.Ceil(r.ratio*float64(r.pods)), math.MaxInt32))
}

// propose returns the replica count that would bring a metric to its goal.
//
// Pods without a believable usage are assumed to argue against the move. Two
// pods at 100% of a goal of 50% ask for 4; with two more still starting, which
// are taken to use nothing, the average is 50% and the count stays.
func propose(samples []sample, g goal, slack tolerance, current int32) (int32, reading, error) {
	seen := g.read(samples)
	if seen.pods == 0 {
		return 0, seen, errors.New("did not receive metrics for targeted pods (pods might be unready)")
	}
	guesses, guessed := make([]sample, len(samples)), false
	for i, s := range samples {
		switch {
		case s.standing == measured:
		case seen.ratio > 1:
			s, guessed = sample{request: s.request}, true
		case s.standing == missing:
			s, guessed = sample{usage: g.busy(s.request), request: s.request}, true
		}
		guesses[i] = s
	}
	cautious := g.read(guesses)
	proposal := cautious.replicas()
	up := seen.ratio > 1
	reversed := up != (cautious.ratio > 1) || up != (proposal > current) || seen.ratio == 1
	if slack.covers(cautious.ratio) || guessed && reversed {
		return current, seen, nil
	}
	return proposal, seen, nil
}

// busy is the usage assumed of an unmeasured pod when scaling down.
func (g goal) busy(request int64) int64 {
	if g.utilization == 0 {
		return g.average
	}
	return request * int64(max(100, g.utilization)) / 100
}
