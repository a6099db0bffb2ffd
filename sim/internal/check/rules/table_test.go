package rules

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualHasEveryRule(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/check-rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range Table() {
		verdict := string(rule.Verdict)
		if rule.Harmful {
			verdict = "fails the run"
		} else if verdict == "" {
			verdict = "warning"
		}
		if row := "| `" + string(rule.Name) + "` | " + verdict + " | " + rule.Explanation + " |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/check-rules.md lacks the row %s", row)
		}
	}
}
