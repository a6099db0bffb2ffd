package rollout

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func step(operator string, envs ...string) api.RolloutStep {
	return api.RolloutStep{MatchExpressions: []api.MatchExpression{{Key: "env", Operator: operator, Values: envs}}}
}

// app returns an Application whose env label is the part of its name before the first dash.
func app(name string) *api.Application {
	env, _, _ := strings.Cut(name, "-")
	return &api.Application{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"env": env}}}
}

func TestMaxUpdate(t *testing.T) {
	for limit, want := range map[string]int{"2": 2, "0": 0, "0%": 0, "10%": 1, "50%": 2, "100%": 5, "many": 1} {
		if got := maxUpdate(api.RolloutStep{MaxUpdate: new(intstr.Parse(limit))}, 5); got != want {
			t.Errorf("maxUpdate %s of 5 = %d, want %d", limit, got, want)
		}
	}
}

func TestStepSelection(t *testing.T) {
	steps := Steps{step("In", "dev"), step("NotIn", "dev", "lab"), step("Exists", "lab")}
	for name, want := range map[string]int{"dev": 0, "prod": 1, "lab": -1} {
		if got := steps.indexOf(app(name)); got != want {
			t.Errorf("%s is in step %d, want %d", name, got, want)
		}
	}
	if got := steps.indexOf(&api.Application{}); got != 1 {
		t.Errorf("an Application without the label is in step %d, want that of NotIn", got)
	}
	if got := steps.NextToDelete([]*api.Application{app("dev"), app("lab"), app("prod-a"), app("prod-b")}); got.Name != "prod-a" {
		t.Errorf("%s is deleted first, want prod-a", got.Name)
	}
}

func TestRollout(t *testing.T) {
	dev, prodA, prodB, lab := app("dev"), app("prod-a"), app("prod-b"), app("stray")
	apps := []*api.Application{dev, prodA, prodB, lab}
	s := State{Steps: Steps{step("In", "dev"), step("In", "prod")}, Live: apps, Desired: apps}
	s.Steps[1].MaxUpdate = new(intstr.FromInt32(1))
	synced := func(a *api.Application, health api.HealthStatusCode) {
		a.Status.OperationState = &api.OperationState{Phase: api.OperationSucceeded, StartedAt: s.Now}
		a.Status.Sync.Status, a.Status.Health.Status = api.Synced, health
	}
	for i, round := range []struct {
		change func()
		want   string // "*" marks a requested sync
		step   int
	}{
		{func() {}, "Pending* Waiting Waiting Waiting", 1},
		{func() {
			dev.Status.OperationState = &api.OperationState{Phase: api.OperationRunning, StartedAt: s.Now}
		}, "Pending Waiting Waiting Waiting", 1},
		{func() { synced(dev, api.Degraded) }, "Progressing Waiting Waiting Waiting", 1},
		{func() { synced(dev, api.Healthy) }, "Healthy Pending* Waiting Waiting", 2},
		{func() { synced(prodA, api.Healthy) }, "Healthy Progressing Waiting Waiting", 2},
		{func() {}, "Healthy Healthy Pending* Waiting", 2},
		{func() { prodB.Status.Conditions = []api.ApplicationCondition{{Type: api.InvalidSpecError}} }, "Healthy Healthy Progressing Waiting", 2},
		{func() { synced(prodB, api.Healthy) }, "Healthy Healthy Healthy Waiting", 0},
		{func() { dev.Status.Sync.Status = api.OutOfSync }, "Healthy Healthy Healthy Waiting", 0},
		{func() { dev.Status.Sync.Revision = "next" }, "Pending* Healthy Healthy Waiting", 1},
	} {
		s.Now = metav1.NewTime(s.Now.Add(time.Second))
		round.change()
		decision := Decide(s)
		var got []string
		for _, status := range decision.Statuses {
			got = append(got, string(status.Status)+map[bool]string{true: "*"}[decision.Sync[status.Application]])
		}
		if strings.Join(got, " ") != round.want || decision.Step != round.step {
			t.Fatalf("round %d: %v at step %d, want %s at step %d", i, got, decision.Step, round.want, round.step)
		}
		s.Previous = decision.Statuses
	}
}

func TestDisableAutoSync(t *testing.T) {
	a := app("dev")
	a.Spec.SyncPolicy = &api.SyncPolicy{Automated: &api.SyncPolicyAutomated{Prune: new(true)}, SyncOptions: api.SyncOptions{"PruneLast=true"}}
	operation := DisableAutoSync(a)
	if a.Spec.SyncPolicy.IsAutomated() || !operation.Sync.Prune || !operation.Sync.SyncOptions.Has("PruneLast=true") || operation.Retry.Limit != 5 {
		t.Errorf("policy %+v, sync %+v, retry %+v", a.Spec.SyncPolicy.Automated, operation.Sync, operation.Retry)
	}
}
