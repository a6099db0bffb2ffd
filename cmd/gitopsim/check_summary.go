package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

// This file has what the formats of a check's report have in common: its order, and its opening lines.

// namesShown is how many names a line of the impact or of the unread files gives.
const namesShown = 6

// urgency orders apps and findings in a report.
type urgency int

const (
	failing urgency = iota
	notJudged
	// noteworthy is a new warning, or an app that the change reaches.
	noteworthy
	// unaffected is what the change leaves alone.
	unaffected
)

func urgencyOf(f sim.Finding) urgency {
	switch {
	case f.Fails:
		return failing
	case f.Incomplete:
		return notJudged
	case f.New:
		return noteworthy
	}
	return unaffected
}

// blocks reports whether a finding keeps the exit status from being 0.
func blocks(r *sim.Report, f sim.Finding) bool {
	return f.Fails || f.Incomplete && f.Accepted == "" && !r.Passed
}

// harmfulRules are the rules about a change's effects, worst first. They outrank every verdict.
var harmfulRules = []string{"outage", "deletion", "generates-nothing", "broken-reference", "dropped-port", "ciphertext", "chart-version"}

func compareFindings(a, b sim.Finding) int {
	severity := func(f sim.Finding) int {
		if i := slices.Index(harmfulRules, f.Rule); i >= 0 && f.Verdict == "" {
			return i - len(harmfulRules)
		}
		return f.Verdict.Rank()
	}
	return cmp.Or(cmp.Compare(urgencyOf(a), urgencyOf(b)), cmp.Compare(severity(a), severity(b)))
}

func urgencyOfApp(app sim.AppReport) urgency {
	most := unaffected
	if app.Changed {
		most = noteworthy
	}
	for _, f := range app.Findings {
		most = min(most, urgencyOf(f))
	}
	return most
}

// worstFirst returns the apps, and the findings of each, in the order in which a reviewer should read them.
func worstFirst(r *sim.Report) []sim.AppReport {
	apps := slices.Clone(r.Apps)
	for i := range apps {
		apps[i].Findings = slices.SortedStableFunc(slices.Values(apps[i].Findings), compareFindings)
	}
	slices.SortStableFunc(apps, func(a, b sim.AppReport) int {
		if order := cmp.Compare(urgencyOfApp(a), urgencyOfApp(b)); order != 0 || urgencyOfApp(a) != failing {
			return order
		}
		return compareFindings(a.Findings[0], b.Findings[0])
	})
	return apps
}

// appFinding is a finding with its app.
type appFinding struct {
	sim.Finding
	app sim.AppReport
}

// newFindings returns, worst first, the findings that the change is responsible for.
func newFindings(r *sim.Report) (all []appFinding) {
	for _, app := range r.Apps {
		for _, f := range app.Findings {
			if urgencyOf(f) != unaffected {
				all = append(all, appFinding{f, app})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b appFinding) int { return compareFindings(a.Finding, b.Finding) })
	return all
}

// outcomeLine returns "FAIL: 1 new problem". It holds no text from the repository.
func outcomeLine(r *sim.Report) string {
	problems, unjudged := 0, 0
	for _, app := range r.Apps {
		for _, f := range app.Findings {
			if f.Fails && !f.Incomplete {
				problems++
			}
		}
		if slices.ContainsFunc(app.Findings, func(f sim.Finding) bool { return f.Incomplete }) {
			unjudged++
		}
	}
	noun := "new problem"
	if r.Base == "" {
		noun = "problem"
	}
	gap := count(unjudged, "app") + " could not be judged"
	switch {
	case r.Outcome == sim.OutcomePass:
		return "PASS: no " + noun
	case r.Outcome == sim.OutcomeFail && problems == 0:
		return "FAIL: " + gap
	case r.Outcome == sim.OutcomeFail && unjudged > 0:
		return "FAIL: " + count(problems, noun) + ", and " + gap
	case r.Outcome == sim.OutcomeFail:
		return "FAIL: " + count(problems, noun)
	case r.Passed:
		return "INCOMPLETE: " + gap + ", which is allowed; no " + noun + " in the rest"
	}
	return "INCOMPLETE: " + gap + "; no " + noun + " in the rest"
}

// impactLine says what the change does, with each name passed through quote. It is empty if there is no base.
func impactLine(r *sim.Report, quote func(string) string) string {
	if r.Base == "" {
		return ""
	}
	var parts []string
	for _, part := range []struct {
		verb, noun string
		names      []string
	}{
		{"takes down", "workload", r.Impact.Outages}, {"removes", "app", r.Impact.AppsRemoved}, {"deletes", "object", r.Impact.Deleted},
		{"recreates", "object", r.Impact.Recreated}, {"adds", "app", r.Impact.AppsAdded}, {"changes", "app", r.Impact.AppsChanged},
	} {
		if len(part.names) > 0 {
			parts = append(parts, fmt.Sprintf("%s %s (%s)", part.verb, count(len(part.names), part.noun), someOf(part.names, quote)))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "none, no app's objects change")
}

func someOf(names []string, quote func(string) string) string {
	var shown []string
	for _, name := range names[:min(len(names), namesShown)] {
		shown = append(shown, quote(name))
	}
	if more := len(names) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

const unreadFileText = "no app reads this file, so the change to it has no effect and was not judged"

// unreadManifests returns the changed manifests that no app reads.
func unreadManifests(r *sim.Report) (paths []string) {
	for _, file := range r.Files {
		if file.Manifest && len(file.Apps) == 0 {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// tally returns "3 apps: converges (2), stalls (1)", with what after the number of apps.
func tally(apps []sim.AppReport, what string) string {
	counts := map[sim.Verdict]int{}
	for _, app := range apps {
		counts[app.Verdict]++
	}
	var parts []string
	for _, verdict := range []sim.Verdict{sim.Converges, sim.Invalid, sim.Refused, sim.Stalls, sim.Degraded, sim.Drifts, sim.Fights, sim.Unknown} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%s (%d)", verdict, counts[verdict]))
		}
	}
	return count(len(apps), "app") + what + ": " + strings.Join(parts, ", ")
}

// fullName is an app's name with its remarks: "web (in prod, synced by hand)".
func fullName(app sim.AppReport) string {
	var remarks []string
	add := func(applies bool, text string) {
		if applies {
			remarks = append(remarks, text)
		}
	}
	add(app.Environment != "", "in "+app.Environment)
	add(app.Kind != "Application", app.Kind)
	add(app.Removed, "removed")
	add(app.Manual, "synced by hand")
	add(app.Pinned != "", "pinned to "+app.Pinned)
	add(app.BaseVerdict != "" && app.BaseVerdict != sim.Converges && app.BaseVerdict != app.Verdict, "the base: "+string(app.BaseVerdict))
	if len(remarks) == 0 {
		return app.Name
	}
	return app.Name + " (" + strings.Join(remarks, ", ") + ")"
}

// headline is the one word for a finding: its verdict or, if it has none, its rule.
func headline(f sim.Finding) string { return cmp.Or(string(f.Verdict), f.Rule) }

// findingLine returns "app/web.yaml:3: the cause [rule: apply]".
func findingLine(f sim.Finding) string {
	label := "rule: " + f.Rule
	switch {
	case f.Accepted != "":
		label += ", accepted: " + f.Accepted
	case !f.New:
		label += ", already in the base"
	}
	return strings.TrimPrefix(f.Location()+": ", ": ") + f.Cause + " [" + label + "]"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
