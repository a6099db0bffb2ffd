package celguard

import (
	"fmt"
	"strings"
	"testing"
)

func evaluate(expression string) string {
	env := Environment().StoredExpressionsEnv()
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return issues.Err().Error()
	}
	program, err := env.Program(checked)
	if err != nil {
		return err.Error()
	}
	value, _, err := program.Eval(map[string]any{})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value.Value())
}

func TestResults(t *testing.T) {
	for expression, want := range map[string]string{
		`{'d': 1, 'b': 1, 'e': 1, 'a': 1, 'c': 1}.map(k, k).join()`:                   "abcde",
		`{'d': 1, 'b': 2, 'a': 3, 'c': 4}.transformList(k, v, k + string(v)).join()`:  "a3b2c4d1",
		`[[1], [2]].all(a, a in [[1], [2]] && a != [a[0] + 1] && a == a)`:             "true",
		`['a'].all(a, a.contains(a) && a.indexOf(a) == 0 && sets.contains([a], [a]))`: "true",
		`lists.range(500).distinct().size()`:                                          "500",
	} {
		if got := evaluate(expression); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestWhatWouldStallExceedsTheCostLimit(t *testing.T) {
	doubled := func(step string) string {
		return "[dyn([lists.range(999).map(i, 'text').join()])]" + strings.Repeat(".map(a, dyn("+step+"))", 40)
	}
	for _, expression := range []string{
		doubled("[a, a]") + ".all(a, a == a)",
		doubled("{'x': a, 'y': a}") + ".all(a, a in [a])",
		doubled("[a, a]") + ".all(a, '%s'.format([a]) != '')",
		doubled("a + a") + ".all(a, a.isSorted())",
		"lists.range(99999).distinct().size() > 0",
		"sets.intersects(lists.range(99999), lists.range(99999).map(i, -i - 1))",
		"lists.range(9999999999).size() > 0",
	} {
		if got := evaluate(expression); !strings.Contains(got, "exceed") {
			t.Errorf("...%s: got %.200s", expression[max(0, len(expression)-60):], got)
		}
	}
}
