package workloads_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/sim"
)

const web = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: web, resources: {requests: {cpu: 100m}}}]
`

const autoscaler = `
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: default}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 10
  targetCPUUtilizationPercentage: 50
`

func behavior(name, spec string) string {
	return fmt.Sprintf("{apiVersion: gitopsim.dev/v1alpha1, kind: PodBehavior, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func TestHugeReplicaCountStopsAtTheObjectLimit(t *testing.T) {
	c := sim.Start(t, sim.Options{MaxObjects: 400})
	c.Apply(fmt.Sprintf(web, 2147483647))
	c.Advance(time.Second)
	c.Play(`
- expect:
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default}
    reason: FailedCreate
    message: ...reached its limit of 400 objects...
- scale: {resource: deployment/web, namespace: default, replicas: 2}
`)
	c.Settle()
	c.Expect("default", "deployment/web", "status: {replicas: 2, availableReplicas: 2, conditions: [{type: Available}, {type: Progressing}]}")
}

func TestSettlingWaitsForTheStabilizationWindow(t *testing.T) {
	c := sim.Start(t, sim.Options{})
	c.Apply(fmt.Sprintf(web, 4))
	c.Apply(autoscaler)
	c.Settle()
	c.Expect("default", "deployment/web", "status: {replicas: 1}")
}

// A PodBehavior with load steps, anywhere in the cluster, stops every HPA from being parked. That run gives
// the statuses to compare with.
func TestParkingAnHPADoesNotChangeItsStatus(t *testing.T) {
	statuses := func(unrelatedSpec string) []any {
		c := sim.Start(t, sim.Options{})
		c.Apply(behavior("unrelated", unrelatedSpec))
		c.Apply(fmt.Sprintf(web, 1))
		c.Apply(autoscaler)
		var seen []any
		for _, load := range []string{"300m", "100m", "400m", "50m"} {
			c.Apply(behavior("load", "image: web, cpu: "+load))
			for range 150 {
				c.Advance(7 * time.Second)
				seen = append(seen, c.Get("default", "hpa/web").Object["status"])
			}
		}
		c.Expect("default", "deployment/web", "status: {replicas: 1}")
		return seen
	}
	if diff := cmp.Diff(statuses("image: none, load: [{after: 1s, cpu: 1m}]"), statuses("image: none")); diff != "" {
		t.Errorf("(-polling +parked):\n%s", diff)
	}
}
