package app

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/settings"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) *metav1.Time { return new(metav1.NewTime(noon.Add(-d))) }

// drifted returns an Application with selfHeal that was synced to revision abc a second ago, and is now
// OutOfSync.
func drifted() *api.Application {
	source := api.ApplicationSource{RepoURL: "https://git.example.com/shop.git", Path: "."}
	return &api.Application{
		Spec: api.ApplicationSpec{Source: &source, SyncPolicy: &api.SyncPolicy{Automated: &api.SyncPolicyAutomated{SelfHeal: new(true)}}},
		Status: api.ApplicationStatus{
			ReconciledAt: ago(time.Second),
			Sync:         api.SyncStatus{Status: api.OutOfSync, Revision: "abc", ComparedTo: api.ComparedTo{Source: source}},
			Resources:    []api.ResourceStatus{{Name: "web", Status: api.OutOfSync}, {Name: "settings", Status: api.Synced}},
			OperationState: &api.OperationState{
				Phase: api.OperationSucceeded, Message: "boom", FinishedAt: ago(time.Second),
				Operation:  api.Operation{Sync: &api.SyncOperation{}},
				SyncResult: &api.SyncOperationResult{Revision: "abc", Source: source},
			},
		},
	}
}

func TestDecideAutoSync(t *testing.T) {
	type app = *api.Application
	onlyExtras := func(a app) { a.Status.Resources = []api.ResourceStatus{{Status: api.OutOfSync, RequiresPruning: true}} }
	for name, test := range map[string]struct {
		edit func(app)
		want string
	}{
		"drift is healed in part":      {func(app) {}, "heal 1 of 1 resources"},
		"a new commit is synced whole": {func(a app) { a.Status.Sync.Revision = "def" }, "sync"},
		"so is a changed source":       {func(a app) { a.Spec.Source.Path = "web" }, "sync"},
		"not without selfHeal":         {func(a app) { a.Spec.SyncPolicy.Automated.SelfHeal = nil }, ""},
		"not when disabled":            {func(a app) { a.Spec.SyncPolicy.Automated.Enabled = new(false) }, ""},
		"not during an operation":      {func(a app) { a.Operation = &api.Operation{} }, ""},
		"not during deletion":          {func(a app) { a.DeletionTimestamp = ago(0) }, ""},
		"not when Unknown":             {func(a app) { a.Status.Sync.Status = api.SyncUnknown }, ""},
		"not just for extras":          {onlyExtras, ""},
		"the backoff counts from the last finish": {
			func(a app) { a.Status.OperationState.Operation.Sync.SelfHealAttemptsCount = 3 }, "wait 17s",
		},
		"time does not reset the count": {func(a app) {
			a.Status.OperationState.Operation.Sync.SelfHealAttemptsCount, a.Status.OperationState.FinishedAt = 9, ago(24*time.Hour)
		}, "heal 10 of 1 resources"},
		"a failure stops even selfHeal": {
			func(a app) { a.Status.OperationState.Phase = api.OperationFailed }, "Failed last sync attempt to [abc]: boom",
		},
		"no result counts for every revision": {
			func(a app) {
				a.Status.OperationState.Phase, a.Status.OperationState.SyncResult = api.OperationError, nil
			},
			"Failed last sync attempt to []: boom",
		},
		"nothing would survive": {
			func(a app) { onlyExtras(a); a.Spec.SyncPolicy.Automated.Prune = new(true) },
			"Skipping sync attempt to [abc]: auto-sync will wipe out all resources",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := drifted()
			test.edit(a)
			decision := decideAutoSync(a, settings.Defaults(settings.Stock).SelfHeal, noon)
			got := decision.Error
			switch {
			case decision.Wait > 0:
				got = fmt.Sprint("wait ", decision.Wait)
			case decision.Start != nil && decision.Start.Sync.Resources != nil:
				got = fmt.Sprintf("heal %d of %d resources", decision.Start.Sync.SelfHealAttemptsCount, len(decision.Start.Sync.Resources))
			case decision.Start != nil:
				got = "sync"
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTriggerFor(t *testing.T) {
	type app = *api.Application
	annotate := func(kind string) func(app) {
		return func(a app) { a.Annotations = map[string]string{api.AnnotationRefresh: kind} }
	}
	for name, test := range map[string]struct {
		edit      func(app)
		requested level
		want      level
		hard      bool
	}{
		"nothing":                {edit: func(app) {}, want: levelNone},
		"an internal request":    {edit: func(app) {}, requested: levelRecent, want: levelRecent},
		"a refresh":              {edit: annotate("normal"), requested: levelTree, want: levelFresh},
		"a hard refresh":         {edit: annotate("hard"), want: levelFresh, hard: true},
		"another source":         {edit: func(a app) { a.Spec.Source.TargetRevision = "v2" }, want: levelFresh},
		"another destination":    {edit: func(a app) { a.Spec.Destination.Namespace = "shop" }, want: levelLatest},
		"a young comparison":     {edit: func(a app) { a.Status.ReconciledAt = ago(120 * time.Second) }, want: levelNone},
		"an old one":             {edit: func(a app) { a.Status.ReconciledAt = ago(121 * time.Second) }, want: levelLatest},
		"one past hard's expiry": {edit: func(a app) { a.Status.ReconciledAt = ago(2 * time.Hour) }, want: levelLatest, hard: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := drifted()
			test.edit(a)
			got := triggerFor(a, test.requested, settings.Timers{Poll: 2 * time.Minute, HardRefresh: time.Hour}, noon)
			if got.level != test.want || got.hard != test.hard {
				t.Errorf("got %+v, want level %d, hard %t", got, test.want, test.hard)
			}
		})
	}
}

func TestBackoffWait(t *testing.T) {
	for name, test := range map[string]struct {
		backoff  *api.Backoff
		exponent int64
		want     time.Duration
	}{
		"the first by default":  {nil, 1, 10 * time.Second},
		"the default maximum":   {nil, 6, 3 * time.Minute},
		"bare numbers":          {&api.Backoff{Duration: "7", Factor: new(int64(3)), MaxDuration: "600"}, 2, 63 * time.Second},
		"no maximum":            {&api.Backoff{MaxDuration: "0"}, 5000, longestWait},
		"no duration, for ever": {&api.Backoff{Duration: "0"}, 5000, 0},
	} {
		if got, err := backoffWait(test.backoff, test.exponent); got != test.want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, test.want)
		}
	}
}

func TestAfterFailure(t *testing.T) {
	for name, test := range map[string]struct {
		retry      api.RetryStrategy
		count      int64
		terminated bool
		phase      api.OperationPhase
		message    string
	}{
		"no retries":     {phase: api.OperationFailed, message: "boom"},
		"one more":       {api.RetryStrategy{Limit: 5}, 4, false, api.OperationRunning, "boom. Retrying attempt #5 at 12:01PM."},
		"the last":       {api.RetryStrategy{Limit: 5}, 5, false, api.OperationFailed, "boom (retried 5 times)."},
		"without an end": {api.RetryStrategy{Limit: -1}, 99, false, api.OperationRunning, "boom. Retrying attempt #100 at 12:03PM."},
		"terminated":     {api.RetryStrategy{Limit: -1}, 0, true, api.OperationFailed, "boom"},
		"a bad duration": {
			api.RetryStrategy{Limit: 1, Backoff: &api.Backoff{Duration: "soon"}}, 0, false,
			api.OperationError, "boom (failed to retry: unable to parse soon as a duration)",
		},
	} {
		state := api.OperationState{Phase: api.OperationFailed, Message: "boom", RetryCount: test.count, Operation: api.Operation{Retry: test.retry}}
		if got := afterFailure(state, test.terminated, *ago(0)); got.Phase != test.phase || got.Message != test.message {
			t.Errorf("%s: got %s %q, want %s %q", name, got.Phase, got.Message, test.phase, test.message)
		}
	}
}

func TestReplaceConditions(t *testing.T) {
	earlier, now := ago(time.Hour), ago(0)
	got := replaceConditions([]api.ApplicationCondition{
		{Type: api.SyncError, Message: "another evaluator's", LastTransitionTime: earlier},
		{Type: api.ComparisonError, Message: "still so", LastTransitionTime: earlier},
		{Type: api.ComparisonError, Message: "gone", LastTransitionTime: earlier},
	}, []api.ApplicationCondition{
		{Type: api.ComparisonError, Message: "still so"},
		{Type: api.ComparisonError, Message: "new"},
	}, *now, api.ComparisonError)
	want := []api.ApplicationCondition{
		{Type: api.ComparisonError, Message: "new", LastTransitionTime: now},
		{Type: api.ComparisonError, Message: "still so", LastTransitionTime: earlier},
		{Type: api.SyncError, Message: "another evaluator's", LastTransitionTime: earlier},
	}
	if !same(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
