package workloads_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/sim"
)

func TestAWorkloadThatCannotFitCreatesNoPod(t *testing.T) {
	const (
		pod      = "template: {metadata: {labels: {app: big}}, spec: {containers: [{name: main, image: big}]}}"
		replicas = "replicas: 2000000000, selector: {matchLabels: {app: big}}, " + pod
		jobPod   = "template: {spec: {restartPolicy: Never, containers: [{name: main, image: big}]}}"
	)
	for name, test := range map[string]struct{ apiVersion, kind, spec string }{
		"Deployment":            {"apps/v1", "Deployment", replicas},
		"ReplicaSet":            {"apps/v1", "ReplicaSet", replicas},
		"ReplicationController": {"v1", "ReplicationController", "replicas: 2000000000, " + pod},
		"ordered StatefulSet":   {"apps/v1", "StatefulSet", replicas},
		"parallel StatefulSet":  {"apps/v1", "StatefulSet", "podManagementPolicy: Parallel, " + replicas},
		"parallelism":           {"batch/v1", "Job", "parallelism: 2000000000, " + jobPod},
		"completions":           {"batch/v1", "Job", "completions: 2000000000, " + jobPod},
		"indexed":               {"batch/v1", "Job", "completionMode: Indexed, parallelism: 100000, completions: 2000000000, " + jobPod},
		"CronJob":               {"batch/v1", "CronJob", "schedule: '* * * * *', jobTemplate: {spec: {parallelism: 2000000000, " + jobPod + "}}"},
	} {
		t.Run(name, func(t *testing.T) {
			c := sim.Start(t, sim.Options{})
			c.Apply(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: big}\nspec: {%s}", test.apiVersion, test.kind, test.spec))
			c.Advance(90 * time.Second)
			c.Play("- expect: [{apiVersion: v1, kind: Event, metadata: {namespace: default}, reason: FailedCreate, message: ...limit of 250000 objects...}]")
			if pods := c.Cluster.Timeline(sim.Filter{Kind: "Pod", Namespace: "default"}); len(pods) > 0 {
				t.Errorf("got %s", pods[0].Text)
			}
			if notices := strings.Join(c.Cluster.Notices(), "\n"); !strings.Contains(notices, "limit of 250000 objects before it had 2000000000 pods") {
				t.Errorf("got the notices %q", notices)
			}
		})
	}
}

func TestARolloutThatCannotFitKeepsItsPods(t *testing.T) {
	c := sim.Start(t, sim.Options{MaxObjects: 1000})
	c.Apply(fmt.Sprintf(web, 2))
	c.Settle()
	c.Apply(strings.Replace(fmt.Sprintf(web, 1001), "image: web", "image: next", 1))
	c.Advance(time.Minute)
	c.Expect("default", "deployment/web", "status: {replicas: 2, availableReplicas: 2}")
}

func TestAJobThatNeedsFewPodsIgnoresItsHugeNumbers(t *testing.T) {
	for _, spec := range []string{
		"parallelism: 2000000000, completions: 2",
		"parallelism: 2, completions: 2000000000, completionMode: Indexed, successPolicy: {rules: [{succeededCount: 2}]}",
	} {
		c := sim.Start(t, sim.Options{})
		c.Apply("apiVersion: batch/v1\nkind: Job\nmetadata: {name: few}\nspec: {" + spec + ", template: {spec: {restartPolicy: Never, containers: [{name: main, image: few}]}}}")
		c.Advance(time.Minute)
		c.Expect("default", "job/few", "status: {succeeded: 2, completionTime: ...}")
	}
}
