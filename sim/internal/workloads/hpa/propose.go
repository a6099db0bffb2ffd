package hpa

import (
	"errors"
	"math"
)

// sampleState says whether a pod's usage can be relied on.
type sampleState int

const (
	measured sampleState = iota
	unready              // the pod is starting, so its usage is not representative
	missing              // the pod is running, but reports no usage
)

// sample is one pod's usage and request of a resource, in milli-units.
type sample struct {
	state          sampleState
	usage, request int64
}

// metricTarget is a metric's target: either a percentage of the pods' requests, or an average in milli-units.
type metricTarget struct {
	utilization int32
	average     int64
}

// tolerance is how far below and above its target a metric may be without causing scaling, as fractions of
// the target.
type tolerance struct{ down, up float64 }

func (t tolerance) covers(ratio float64) bool { return 1-t.down <= ratio && ratio <= 1+t.up }

// measurement is the value of a metric across the measured pods.
type measurement struct {
	pods        int64
	average     int64
	utilization int32
	ratio       float64 // the value divided by the target
}

func (target metricTarget) measure(samples []sample) measurement {
	var m measurement
	var usage, requests float64
	for _, s := range samples {
		if s.state == measured {
			m.pods, usage, requests = m.pods+1, usage+float64(s.usage), requests+float64(s.request)
		}
	}
	if m.pods == 0 {
		return m
	}
	m.average = int64(usage / float64(m.pods))
	if target.utilization == 0 {
		m.ratio = float64(m.average) / float64(target.average)
	} else if requests > 0 {
		m.utilization = int32(min(usage*100/requests, math.MaxInt32))
		m.ratio = float64(m.utilization) / float64(target.utilization)
	}
	return m
}

func (m measurement) replicas() int32 {
	return int32(min(math.Ceil(m.ratio*float64(m.pods)), math.MaxInt32))
}

// proposeReplicas returns the replica count that would bring a metric to its target.
//
// Pods with no reliable usage are given the usage that most opposes the change. Two pods at 100% with a
// target of 50% ask for 4 replicas. If two more pods are still starting, they are assumed to use nothing, so
// the average is 50% and the count does not change.
func proposeReplicas(samples []sample, target metricTarget, tol tolerance, current int32) (int32, measurement, error) {
	actual := target.measure(samples)
	if actual.pods == 0 {
		return 0, actual, errors.New("did not receive metrics for targeted pods (pods might be unready)")
	}
	adjusted, assumed := make([]sample, len(samples)), false
	for i, s := range samples {
		switch {
		case s.state == measured:
		case actual.ratio > 1:
			s, assumed = sample{request: s.request}, true
		case s.state == missing:
			s, assumed = sample{usage: target.fallbackUsage(s.request), request: s.request}, true
		}
		adjusted[i] = s
	}
	conservative := target.measure(adjusted)
	proposal := conservative.replicas()
	up := actual.ratio > 1
	reversed := up != (conservative.ratio > 1) || up != (proposal > current) || actual.ratio == 1
	if tol.covers(conservative.ratio) || assumed && reversed {
		return current, actual, nil
	}
	return proposal, actual, nil
}

// fallbackUsage returns the usage that is assumed for an unmeasured pod when scaling down.
func (target metricTarget) fallbackUsage(request int64) int64 {
	if target.utilization == 0 {
		return target.average
	}
	return request * int64(max(100, target.utilization)) / 100
}
