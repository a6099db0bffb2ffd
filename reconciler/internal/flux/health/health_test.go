package health

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func assess(t *testing.T, checker Checker, text string, year int) Result {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return checker.Of(object, time.Date(year, 1, 1, 0, 0, 15, 0, time.UTC))
}

func TestBuiltInRules(t *testing.T) {
	const widget = "apiVersion: example.com/v1, kind: Widget"
	for text, want := range map[string]Status{
		"{" + widget + "}": Current,
		"{" + widget + ", status: {conditions: [{type: Ready, status: Unknown}]}}":           InProgress,
		"{" + widget + ", status: {conditions: [{type: Stalled, status: 'True'}]}}":          Failed,
		"{" + widget + ", metadata: {generation: 2}, status: {observedGeneration: 1}}":       InProgress,
		"{" + widget + ", metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}":            Terminating,
		"{" + widget + ", status: {conditions: ready}}":                                      Unknown,
		"{apiVersion: batch/v1, kind: Job, status: {startTime: '2026-01-01T00:00:00Z'}}":     InProgress,
		"{apiVersion: apps/v1, kind: StatefulSet, spec: {updateStrategy: {type: OnDelete}}}": Current,
		"{apiVersion: v1, kind: Pod, status: {phase: Failed}}":                               Current,
	} {
		if got := assess(t, Checker{}, text, 2026); got.Status != want {
			t.Errorf("%s: want %s, got %+v", text, want, got)
		}
	}
}

func TestAnUnschedulablePodFailsByTheVirtualClock(t *testing.T) {
	pod := func(created string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {creationTimestamp: '" + created + "'}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}}"
	}
	if got := assess(t, Checker{}, pod("2001-01-01T00:00:01Z"), 2001); got.Status != InProgress {
		t.Errorf("after 14 s: %+v", got)
	}
	if got := assess(t, Checker{}, pod("2101-01-01T00:00:00Z"), 2101); got.Status != Failed {
		t.Errorf("after 15 s: %+v", got)
	}
}

func TestAnExpressionCannotRunForEver(t *testing.T) {
	loops := strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(i, ", 12) + "kind != ''" + strings.Repeat(")", 12)
	checker, err := NewChecker([]kustomize.CustomHealthCheck{{APIVersion: "v1", Kind: "Pod", HealthCheckExpressions: kustomize.HealthCheckExpressions{Current: loops}}})
	if err != nil {
		t.Fatal(err)
	}
	if got := assess(t, checker, "{apiVersion: v1, kind: Pod}", 2026); got.Status != Unknown || !strings.Contains(got.Error, "cost limit exceeded") {
		t.Errorf("got %+v", got)
	}
}
