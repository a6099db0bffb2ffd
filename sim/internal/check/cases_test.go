package check_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// requirement is a small repository with what a check must say of it.
type requirement struct {
	Description string `json:"description"`
	Origin      string `json:"origin"`
	// Commits has each commit's files; null removes one. If there are two commits, the first is the base.
	Commits []map[string]*string `json:"commits"`
	Args    []string             `json:"args"`

	// Exit is the exit status, or a list of those that are right.
	Exit json.RawMessage `json:"exit"`
	// Verdicts gives, by name, the verdict that some app must have.
	Verdicts map[string]report.Verdict `json:"verdicts"`
	// Rules are those of findings that must fail the run, and Findings are texts that some finding must hold.
	Rules    []string `json:"rules"`
	Findings []string `json:"findings"`
	// Assumptions are texts that some assumption must hold.
	Assumptions []string `json:"assumptions"`
	// Report is a part of the JSON report.
	Report map[string]any `json:"report"`
}

func TestRequirements(t *testing.T) {
	names, err := filepath.Glob("testdata/cases/*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".yaml"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(name)
			must(t, err)
			var want requirement
			must(t, yaml.UnmarshalStrict(text, &want))
			got := want.run(t)
			for _, problem := range want.problemsWith(t, got) {
				t.Errorf("%s\n%s\n%s", want.Description, problem, digest(got))
			}
		})
	}
}

func (want requirement) run(t *testing.T) *report.Report {
	r := newRepository(t, want.Origin)
	for _, commit := range want.Commits {
		r.commit(filesOf(commit))
	}
	var options check.Options
	if len(want.Commits) > 1 {
		options.Base = "HEAD~1"
	}
	flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
	flags.BoolVar(&options.FailOnUnknown, "fail-on-unknown", false, "")
	flags.StringArrayVar(&options.Roots, "root", nil, "")
	flags.StringVar(&options.KubeVersion, "kube-version", "", "")
	must(t, flags.Parse(want.Args))
	return r.check(options)
}

func (want requirement) problemsWith(t *testing.T, got *report.Report) (problems []string) {
	exits := []int{0}
	if json.Unmarshal(want.Exit, &exits[0]) != nil {
		must(t, json.Unmarshal(want.Exit, &exits))
	}
	if exit := map[report.Outcome]int{report.Pass: 0, report.Fail: 1, report.Incomplete: 3}[got.Outcome]; !slices.Contains(exits, exit) {
		problems = append(problems, fmt.Sprintf("the exit status is %d, want one of %v", exit, exits))
	}
	var findings []report.Finding
	for _, app := range got.Apps {
		findings = append(findings, app.Findings...)
	}
	for name, verdict := range want.Verdicts {
		if !slices.ContainsFunc(got.Apps, func(app report.App) bool { return app.Name == name && app.Verdict == verdict }) {
			problems = append(problems, fmt.Sprintf("no app %s has the verdict %s", name, verdict))
		}
	}
	for _, rule := range want.Rules {
		if !slices.ContainsFunc(findings, func(f report.Finding) bool { return f.Rule == rule && f.Fails }) {
			problems = append(problems, "no failing finding has the rule "+rule)
		}
	}
	for _, text := range want.Findings {
		if !strings.Contains(asJSON(t, findings), text) {
			problems = append(problems, "no finding mentions "+text)
		}
	}
	for _, text := range want.Assumptions {
		if !strings.Contains(strings.Join(got.Assumptions, "\n"), text) {
			problems = append(problems, fmt.Sprintf("no assumption mentions %s: %q", text, got.Assumptions))
		}
	}
	var whole any
	must(t, json.Unmarshal([]byte(asJSON(t, got)), &whole))
	if !isPartOf(want.Report, whole) {
		problems = append(problems, fmt.Sprintf("want %s, with the impact %s and the files %s", asJSON(t, want.Report), asJSON(t, got.Impact), asJSON(t, got.Files)))
	}
	return problems
}

func asJSON(t testing.TB, value any) string {
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// isPartOf reports whether a JSON value has the keys of a part. A list must have the same items in the same
// order, and null stands for an empty list.
func isPartOf(part, whole any) bool {
	switch part := part.(type) {
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for key, value := range part {
			if !isPartOf(value, fields[key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return slices.EqualFunc(part, items, isPartOf)
	case nil:
		items, isList := whole.([]any)
		return isList && len(items) == 0
	}
	return part == whole
}
