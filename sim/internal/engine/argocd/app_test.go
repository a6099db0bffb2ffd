package argocd

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/engine"
)

func TestStatusAndFailure(t *testing.T) {
	const green = "sync: {status: Synced}, health: {status: Healthy}"
	for _, test := range []struct {
		fields  string
		state   engine.State
		message string
		failure engine.FailureReason
	}{
		{"", engine.NotReady, "is Unknown and Unknown", ""},
		{"status: {" + green + "}", engine.Ready, "is Synced and Healthy", ""},
		{"operation: {sync: {}}, status: {" + green + "}", engine.Busy, "has a requested sync that has not started", ""},
		{"status: {" + green + ", operationState: {phase: Running, message: waiting}}", engine.Busy, "is syncing: waiting", ""},
		{"status: {operationState: {phase: Terminating, message: stopping}}", engine.Busy, "is syncing: stopping", ""},
		{"status: {health: {status: Progressing}}", engine.Busy, "is Progressing", ""},
		{"metadata: {deletionTimestamp: '2026-01-01T12:00:00Z'}, status: {conditions: [{type: DeletionError}]}", engine.Busy, "is being deleted", engine.DeletionFailed},
		{"status: {sync: {status: Synced}, health: {status: Suspended}}", engine.Suspended, "is Synced and Suspended", ""},
		{"status: {sync: {status: Synced}, health: {status: Degraded}}", engine.NotReady, "is Synced and Degraded", engine.Unhealthy},
		{"status: {" + green + ", operationState: {phase: Failed, message: hook}}", engine.Ready, "is Synced and Healthy; its last sync ended as Failed: hook", engine.SyncFailed},
		{"status: {conditions: [{type: ComparisonError}, {type: InvalidSpecError}]}", engine.NotReady, "is Unknown and Unknown", engine.InvalidSpec},
		{"status: {" + green + ", conditions: [{type: SharedResourceWarning}]}", engine.Ready, "is Synced and Healthy", ""},
	} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: argoproj.io/v1alpha1, kind: Application, "+test.fields+"}"), object); err != nil {
			t.Fatal(err)
		}
		app, err := new(Engine).App(object)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(engine.Status{State: test.state, Message: test.message}, app.Status); diff != "" {
			t.Errorf("%s:\n%s", test.fields, diff)
		}
		var failure engine.FailureReason
		if app.Failure != nil {
			failure = app.Failure.Reason
		}
		if failure != test.failure {
			t.Errorf("%s: the failure is %q, want %q", test.fields, failure, test.failure)
		}
	}
}
