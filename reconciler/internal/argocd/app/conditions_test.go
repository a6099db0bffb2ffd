package app

import (
	"testing"
	"time"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func TestReplaceConditions(t *testing.T) {
	earlier, now := ago(time.Hour), ago(0)
	got := replaceConditions([]api.ApplicationCondition{
		{Type: api.SyncError, Message: "not evaluated", LastTransitionTime: earlier},
		{Type: api.ComparisonError, Message: "unchanged", LastTransitionTime: earlier},
		{Type: api.ComparisonError, Message: "gone", LastTransitionTime: earlier},
	}, []api.ApplicationCondition{
		{Type: api.ComparisonError, Message: "unchanged"},
		{Type: api.ComparisonError, Message: "new"},
	}, *now, api.ComparisonError)
	want := []api.ApplicationCondition{
		{Type: api.ComparisonError, Message: "new", LastTransitionTime: now},
		{Type: api.ComparisonError, Message: "unchanged", LastTransitionTime: earlier},
		{Type: api.SyncError, Message: "not evaluated", LastTransitionTime: earlier},
	}
	if !semanticEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
