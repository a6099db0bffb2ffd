package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

// How much the text shows without --verbose.
const (
	findingsShown  = 5
	stepsShown     = 12
	diffLinesShown = 14
	alikeShown     = 5
	// linesInSight is how long a report can be before its first line has scrolled out of a terminal.
	linesInSight = 24
)

// Colours, as the parameters of a terminal's escape sequence.
const (
	red    = "31"
	green  = "32"
	yellow = "33"
	faint  = "2"
)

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

// gap writes an empty line, unless there is one already.
func (t *checkText) gap() {
	if !strings.HasSuffix(t.out.String(), "\n\n") {
		t.out.WriteString("\n")
	}
}

func (t *checkText) report(r *sim.Report) string {
	colour := map[sim.CheckOutcome]string{sim.OutcomePass: green, sim.OutcomeFail: red, sim.OutcomeIncomplete: yellow}[r.Outcome]
	t.line(0, colour, outcomeLine(r))
	if impact := impactLine(r, plain); impact != "" {
		t.line(0, "", "Impact: "+impact)
	}
	if unread := unreadManifests(r); len(unread) > 0 {
		t.line(0, yellow, "No app reads: "+someOf(unread, plain))
	}
	t.gap()
	var leftAlone []sim.AppReport
	for _, app := range worstFirst(r) {
		if r.Base != "" && urgencyOfApp(app) == unaffected && !t.verbose {
			leftAlone = append(leftAlone, app)
		} else {
			t.app(app, r.Base != "" || t.verbose)
		}
	}
	t.gap()
	if len(leftAlone) > 0 {
		t.line(0, faint, tally(leftAlone, " that the change leaves alone")+"; --verbose lists them")
	} else if r.Base == "" {
		t.line(0, faint, tally(r.Apps, ""))
	}
	t.line(0, faint, "Assumed:")
	t.assumptions(r.Assumptions)
	if strings.Count(t.out.String(), "\n") > linesInSight {
		t.gap()
		t.line(0, colour, outcomeLine(r))
	}
	return t.out.String()
}

func (t *checkText) app(app sim.AppReport, withPlan bool) {
	detailed := len(app.Findings) > 0 || withPlan && len(app.Plan) > 0
	if detailed {
		t.gap()
	}
	colour := green
	if app.Fails() {
		colour = red
	} else if app.Verdict != sim.Converges {
		colour = yellow
	}
	fmt.Fprintf(&t.out, "%s  %s\n", t.paint(colour, fmt.Sprintf("%-9s", app.Verdict)), plain(fullName(app)))
	if detailed {
		if t.findings(app); withPlan {
			t.plan(app)
		}
		t.gap()
	}
}

func (t *checkText) findings(app sim.AppReport) {
	shown := app.Findings
	if !t.verbose {
		// Every harmful effect is shown, however many there are.
		harmful := len(slices.DeleteFunc(slices.Clone(shown), func(f sim.Finding) bool { return !f.Fails || f.Verdict != "" }))
		shown = shown[:min(len(shown), findingsShown+harmful)]
	}
	for i, f := range shown {
		t.line(1, "", findingLine(f))
		if f.Remedy != "" && (i == 0 || f.Remedy != shown[i-1].Remedy) && (t.verbose || urgencyOf(f) != unaffected) {
			t.line(2, "", "fix: "+f.Remedy)
		}
		if t.verbose || f.Fails {
			for _, event := range f.Events {
				t.line(2, faint, event)
			}
		}
	}
	if len(shown) < len(app.Findings) {
		t.line(1, faint, "… --verbose shows all "+count(len(app.Findings), "finding"))
	}
}

func (t *checkText) plan(app sim.AppReport) {
	for i, step := range app.Plan {
		if i == stepsShown && !t.verbose {
			t.line(1, faint, "… --verbose shows all "+count(len(app.Plan), "step"))
			break
		}
		t.line(1, "", stepLine(app, step))
		if whole := strings.HasPrefix(step.Diff, "@@ -0,0 ") || strings.Contains(step.Diff, " +0,0 @@"); step.Diff != "" && (t.verbose || !whole) {
			t.diff(step.Diff)
		}
	}
	for _, line := range disruptions(app) {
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

func stepLine(app sim.AppReport, step sim.PlanStep) string {
	line := fmt.Sprintf("%s %s", step.Action, step.Object)
	if app.Kind == "Application" {
		line = fmt.Sprintf("%s wave %d: %s", step.Phase, step.Wave, line)
	} else if step.Phase != "Sync" { // Flux has no waves, and only a chart's hooks have phases
		line = step.Phase + ": " + line
	}
	if step.Note != "" {
		line += " (" + step.Note + ")"
	}
	return line
}

func disruptions(app sim.AppReport) (lines []string) {
	for _, workload := range app.Restarts {
		lines = append(lines, "restarts "+workload)
	}
	for _, dip := range app.Dips {
		lines = append(lines, fmt.Sprintf("%s dips from %d available to %d, and ends at %d", dip.Object, dip.Before, dip.Lowest, dip.After))
	}
	return lines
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
