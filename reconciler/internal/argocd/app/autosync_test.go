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
		"drift starts a partial sync":         {func(app) {}, "heal 1 of 1 resources"},
		"a new commit starts a full sync":     {func(a app) { a.Status.Sync.Revision = "def" }, "sync"},
		"a changed source starts a full sync": {func(a app) { a.Spec.Source.Path = "web" }, "sync"},
		"no sync without selfHeal":            {func(a app) { a.Spec.SyncPolicy.Automated.SelfHeal = nil }, ""},
		"no sync when disabled":               {func(a app) { a.Spec.SyncPolicy.Automated.Enabled = new(false) }, ""},
		"no sync during an operation":         {func(a app) { a.Operation = &api.Operation{} }, ""},
		"no sync during deletion":             {func(a app) { a.DeletionTimestamp = ago(0) }, ""},
		"no sync when Unknown":                {func(a app) { a.Status.Sync.Status = api.SyncUnknown }, ""},
		"no sync if only pruning is needed":   {onlyExtras, ""},
		"the backoff counts from the last finish": {
			func(a app) { a.Status.OperationState.Operation.Sync.SelfHealAttemptsCount = 3 }, "wait 17s",
		},
		"time does not reset the count": {func(a app) {
			a.Status.OperationState.Operation.Sync.SelfHealAttemptsCount, a.Status.OperationState.FinishedAt = 9, ago(24*time.Hour)
		}, "heal 10 of 1 resources"},
		"a failure stops even selfHeal": {
			func(a app) { a.Status.OperationState.Phase = api.OperationFailed }, "Failed last sync attempt to [abc]: boom",
		},
		"a failure without a result blocks every revision": {
			func(a app) {
				a.Status.OperationState.Phase, a.Status.OperationState.SyncResult = api.OperationError, nil
			},
			"Failed last sync attempt to []: boom",
		},
		"pruning every resource is refused": {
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
