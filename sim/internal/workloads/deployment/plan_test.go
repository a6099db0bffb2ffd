package deployment

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestBounds(t *testing.T) {
	for _, test := range []struct {
		replicas           int32
		surge, unavailable string
		want               bounds
	}{
		{10, "25%", "25%", bounds{10, 3, 2}},
		{1, "25%", "25%", bounds{1, 1, 0}},
		{2, "0", "10%", bounds{2, 0, 1}},
		{2, "1", "5", bounds{2, 1, 2}},
		{0, "25%", "25%", bounds{}},
	} {
		spec := appsv1.DeploymentSpec{Replicas: &test.replicas, Strategy: appsv1.DeploymentStrategy{
			Type:          appsv1.RollingUpdateDeploymentStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.Parse(test.surge)), MaxUnavailable: new(intstr.Parse(test.unavailable))},
		}}
		if got := boundsOf(&spec); got != test.want {
			t.Errorf("%d replicas, surge %s, unavailable %s: got %+v, want %+v", test.replicas, test.surge, test.unavailable, got, test.want)
		}
	}
}

func TestPlanRollingUpdate(t *testing.T) {
	set := func(name string, size, available int64) replicaSetSize {
		return replicaSetSize{name: name, replicas: size, available: available}
	}
	for _, test := range []struct {
		name    string
		current replicaSetSize
		old     []replicaSetSize
		want    []resize
	}{
		{"surges first", set("new", 0, 0), []replicaSetSize{set("old", 10, 10)}, []resize{{"new", 3}}},
		{"scales down by maxUnavailable", set("new", 3, 0), []replicaSetSize{set("old", 10, 10)}, []resize{{"old", 8}}},
		{"waits for new pods", set("new", 5, 0), []replicaSetSize{set("old", 8, 8)}, nil},
		{"scales down as new pods become available", set("new", 5, 2), []replicaSetSize{set("old", 8, 8)}, []resize{{"old", 6}}},
		{"waits while an available count is stale", set("new", 5, 3), []replicaSetSize{set("old", 8, 10)}, nil},
		{"removes unavailable pods first", set("new", 0, 0), []replicaSetSize{set("good", 8, 8), set("bad", 5, 0)}, []resize{{"bad", 0}}},
		{"drains the oldest first", set("new", 5, 5), []replicaSetSize{set("a", 3, 3), set("b", 5, 5)}, []resize{{"a", 0}, {"b", 3}}},
		{"shrinks an oversized set", set("new", 12, 12), nil, []resize{{"new", 10}}},
		{"does nothing when complete", set("new", 10, 10), []replicaSetSize{set("old", 0, 0)}, nil},
	} {
		if got := planRollingUpdate(bounds{10, 3, 2}, test.current, test.old); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func TestScaleProportionally(t *testing.T) {
	pair := func(older, newer, maxReplicas int64) []replicaSetSize {
		return []replicaSetSize{{name: "old", replicas: older, maxReplicas: maxReplicas}, {name: "new", replicas: newer, maxReplicas: maxReplicas}}
	}
	for _, test := range []struct {
		name   string
		bounds bounds
		active []replicaSetSize
		want   []resize
	}{
		{"up", bounds{desired: 15, maxSurge: 3}, pair(8, 5, 13), []resize{{"old", 11}, {"new", 7}}},
		{"down", bounds{desired: 4, maxSurge: 1}, pair(8, 5, 13), []resize{{"old", 3}, {"new", 2}}},
		{"to zero", bounds{maxSurge: 3}, pair(8, 5, 13), []resize{{"old", 0}, {"new", 0}}},
		{"a tie favours the newer", bounds{desired: 5}, pair(2, 2, 4), []resize{{"new", 3}, {"old", 2}}},
		{"without annotations", bounds{desired: 8}, pair(3, 1, 0), []resize{{"old", 6}, {"new", 2}}},
	} {
		if got := scaleProportionally(test.bounds, test.active); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}

func TestExtendHistoryDropsTheOldest(t *testing.T) {
	full := "1" + strings.Repeat(",2", maxHistoryLength/2-1)
	if got, want := extendHistory(full, "3"), full[2:]+",3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
