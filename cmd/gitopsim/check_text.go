package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gitopsim/gitopsim/sim"
)

// What the text shows without --verbose.
const (
	findingsShown  = 5
	stepsShown     = 12
	diffLinesShown = 14
	alikeShown     = 5
)

// Colours, as the parameters of a terminal's escape sequence.
const (
	red    = "31"
	green  = "32"
	yellow = "33"
	faint  = "2"
)

// plain makes one line of text from a repository, which can then neither move a
// cursor, reorder what is around it, nor be read as a command by a CI runner.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", ": :", 1)
	}
	return strings.NewReplacer("##[", "# #[", "##vso[", "# #vso[").Replace(text)
}

func plainLines(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := range lines {
		lines[i] = plain(lines[i])
	}
	return strings.Join(lines, "\n")
}

// checkText writes a report for a person.
type checkText struct {
	verbose, colour bool
	out             strings.Builder
}

func (t *checkText) paint(colour, text string) string {
	if !t.colour || colour == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (t *checkText) line(depth int, colour, text string) {
	t.out.WriteString(strings.Repeat("  ", depth) + t.paint(colour, plain(text)) + "\n")
}

func (t *checkText) report(r *sim.Report) string {
	t.line(0, faint, "Assumed:")
	t.assumptions(r.Assumptions)
	t.out.WriteString("\n")
	// What matters most comes last, where a terminal leaves it in sight.
	apps, untouched, spaced := slices.Clone(r.Apps), 0, true
	slices.SortStableFunc(apps, func(a, b sim.AppReport) int { return weight(a) - weight(b) })
	for _, app := range apps {
		detailed := len(app.Findings) > 0 || len(app.Plan) > 0 && (r.Base != "" || t.verbose)
		if !detailed && !app.Removed && r.Base != "" && !t.verbose && len(apps) > stepsShown {
			untouched++
			continue
		}
		if detailed && !spaced {
			t.out.WriteString("\n")
		}
		t.heading(app)
		if spaced = detailed; detailed {
			t.details(app, r.Base != "" || t.verbose)
			t.out.WriteString("\n")
		}
	}
	if untouched > 0 {
		t.line(0, faint, fmt.Sprintf("%d more converge, untouched by the change", untouched))
	}
	if !spaced || untouched > 0 {
		t.out.WriteString("\n")
	}
	t.line(0, map[bool]string{true: green, false: red}[r.Passed], summary(r))
	return t.out.String()
}

// assumptions folds a long run of those that differ only in what they name.
func (t *checkText) assumptions(all []string) {
	for len(all) > 0 {
		run := 1
		for run < len(all) && alike(all[0], all[run]) {
			run++
		}
		shown := run
		if run > alikeShown+1 && !t.verbose {
			shown = alikeShown
		}
		for _, assumption := range all[:shown] {
			t.line(1, faint, "- "+assumption)
		}
		if shown < run {
			t.line(2, faint, fmt.Sprintf("… --verbose shows %d more like these", run-shown))
		}
		all = all[run:]
	}
}

// alike reports whether two sentences differ in one word at most.
func alike(a, b string) bool {
	first, second, differences := strings.Fields(a), strings.Fields(b), 0
	for i := range min(len(first), len(second)) {
		if first[i] != second[i] {
			differences++
		}
	}
	return len(first) == len(second) && differences <= 1
}

func weight(app sim.AppReport) int {
	switch {
	case app.Fails():
		return 3
	case app.Verdict != sim.Converges:
		return 2
	case len(app.Findings) > 0:
		return 1
	}
	return 0
}

func (t *checkText) heading(app sim.AppReport) {
	colour := []string{green, green, yellow, red}[weight(app)]
	fmt.Fprintf(&t.out, "%s  %s%s\n", t.paint(colour, fmt.Sprintf("%-9s", app.Verdict)), plain(app.Name), t.paint(faint, plain(remarks(app))))
}

// remarks is what follows an app's name.
func remarks(app sim.AppReport) string {
	var all []string
	add := func(applies bool, text string) {
		if applies {
			all = append(all, text)
		}
	}
	add(app.Kind != "Application", app.Kind)
	add(app.Removed, "removed")
	add(app.Manual, "synced by hand")
	add(app.Pinned != "", "pinned to "+app.Pinned)
	add(app.BaseVerdict != "" && app.BaseVerdict != sim.Converges && app.BaseVerdict != app.Verdict, "the base "+string(app.BaseVerdict))
	if len(all) == 0 {
		return ""
	}
	return " (" + strings.Join(all, ", ") + ")"
}

// label says how a finding counts.
func label(f sim.Finding) string {
	switch {
	case f.Accepted != "":
		return f.Rule + ", accepted: " + f.Accepted
	case !f.New:
		return f.Rule + ", already in the base"
	}
	return f.Rule
}

func (t *checkText) details(app sim.AppReport, withPlan bool) {
	for i, f := range app.Findings {
		if i >= findingsShown && !t.verbose && !(f.Fails && f.Verdict == "") {
			if i == findingsShown {
				t.line(1, faint, "… --verbose shows all "+count(len(app.Findings), "finding"))
			}
			continue
		}
		t.line(1, "", strings.TrimPrefix(f.Location()+": ", ": ")+f.Cause+" ["+label(f)+"]")
		if t.verbose || f.Fails {
			for _, event := range f.Events {
				t.line(2, faint, event)
			}
		}
		if f.Remedy != "" && (i == 0 || f.Remedy != app.Findings[i-1].Remedy) {
			t.line(2, "", "fix: "+f.Remedy)
		}
	}
	if withPlan {
		t.plan(app)
	}
}

func (t *checkText) plan(app sim.AppReport) {
	for i, step := range app.Plan {
		if i == stepsShown && !t.verbose {
			t.line(1, faint, "… --verbose shows all "+count(len(app.Plan), "step"))
			break
		}
		t.line(1, "", stepLine(step))
		if whole := strings.HasPrefix(step.Diff, "@@ -0,0 ") || strings.Contains(step.Diff, " +0,0 @@"); step.Diff != "" && (t.verbose || !whole) {
			t.diff(step.Diff)
		}
	}
	for _, line := range upheavals(app) {
		t.line(1, "", line)
	}
}

func (t *checkText) diff(diff string) {
	for i, line := range strings.Split(strings.TrimSuffix(diff, "\n"), "\n") {
		switch {
		case i > diffLinesShown && !t.verbose:
			t.line(3, faint, "…")
			return
		case strings.HasPrefix(line, "@@") && i > 0:
			t.line(3, faint, "…")
		case strings.HasPrefix(line, "+"):
			t.line(3, green, line)
		case strings.HasPrefix(line, "-"):
			t.line(3, red, line)
		case !strings.HasPrefix(line, "@@"):
			t.line(3, faint, line)
		}
	}
}

func stepLine(step sim.PlanStep) string {
	line := fmt.Sprintf("%s wave %d: %s %s", step.Phase, step.Wave, step.Action, step.Object)
	if step.Note != "" {
		line += " (" + step.Note + ")"
	}
	return line
}

func upheavals(app sim.AppReport) (lines []string) {
	for _, workload := range app.Restarts {
		lines = append(lines, "restarts "+workload)
	}
	for _, dip := range app.Dips {
		lines = append(lines, fmt.Sprintf("%s dips from %d available to %d, and ends at %d", dip.Object, dip.Before, dip.Lowest, dip.After))
	}
	return lines
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// summary gives "FAIL: 1 new problem. 3 apps: 2 converges, 1 stalls."
func summary(r *sim.Report) string {
	verdicts, problems := map[sim.Verdict]int{}, 0
	for _, app := range r.Apps {
		verdicts[app.Verdict]++
		for _, f := range app.Findings {
			if f.Fails {
				problems++
			}
		}
	}
	var parts []string
	for _, verdict := range []sim.Verdict{sim.Converges, sim.Invalid, sim.Refused, sim.Stalls, sim.Degraded, sim.Drifts, sim.Fights, sim.Unknown} {
		if verdicts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", verdict, verdicts[verdict]))
		}
	}
	noun := map[bool]string{true: "problem", false: "new problem"}[r.Base == ""]
	outcome := "PASS: no " + noun
	if !r.Passed {
		outcome = "FAIL: " + count(problems, noun)
	} else if verdicts[sim.Unknown] > 0 {
		outcome += " in what could be rehearsed"
	}
	return fmt.Sprintf("%s (%s: %s)", outcome, count(len(r.Apps), "app"), strings.Join(parts, ", "))
}
