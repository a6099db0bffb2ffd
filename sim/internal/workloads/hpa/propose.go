package hpa

import (
	"errors"
	"math"
)

// sampleState says whether a pod's usage can be relied on.
type standing int

const (
	measured standing = iota
	unready           // the pod is starting, so its usage is not representative
	missing           // the pod is running, but reports no usage
)

// sample is one pod's usage and request of a resource, in milli-units.
type sample struct {
	standing       standing
	usage, request int64
}

// metricTarget is a metric's target: either a percentage of the pods' requests, or an average in milli-units.
type goal struct {
	utilization int32
	average     int64
}

// tolerance is how far below and above its target a metric may be without causing scaling, as fractions of
// the target.
type tolerance struct{ down, up float64 }

func (t tolerance) covers(ratio float64) bool { return 1-t.down <= ratio && ratio <= 1+t.up }

// measurement is the value of a metric across the measured pods.
type reading struct {
	pods        int64
	average     int64
	utilization int32
	ratio       float64 // the value divided by the target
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

// proposeReplicas returns the replica count that would bring a metric to its target.
//
// Pods with no reliable usage are given the usage that most opposes the change. Two pods at 100% with a
// target of 50% ask for 4 replicas. If two more pods are still starting, they are assumed to use nothing, so
// the average is 50% and the count does not change.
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

// fallbackUsage returns the usage that is assumed for an unmeasured pod when scaling down.
func (g goal) busy(request int64) int64 {
	if g.utilization == 0 {
		return g.average
	}
	return request * int64(max(100, g.utilization)) / 100
}
