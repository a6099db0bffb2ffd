package scenario

import (
	"testing"
	"time"
)

func TestAViolationNamesTheFieldsThatMatched(t *testing.T) {
	got := value(t, `{kind: Deployment, metadata: {name: web}, spec: {paused: true},
  status: {availableReplicas: 1, conditions: [{type: Available, status: "False"}]}}`)
	for forbidden, facts := range map[string]string{
		`{kind: Deployment, metadata: {name: web}}`:             "it existed",
		`{metadata: {}, spec: {}}`:                              "spec was set",
		`{status: {availableReplicas: "<2"}}`:                   "status.availableReplicas was 1",
		`{spec: {paused: true}, status: {readyReplicas: "<1"}}`: "spec.paused was true and status.readyReplicas was not set",
		`{status: {conditions: [{type: Available}]}}`:           `status.conditions matched [{"type":"Available"}]`,
	} {
		want := "at 8m8s " + facts + ", which a `never` step forbids"
		if text := describeViolation(8*time.Minute+8460*time.Millisecond, value(t, forbidden), got); text != want {
			t.Errorf("%s:\ngot  %s\nwant %s", forbidden, text, want)
		}
	}
}
