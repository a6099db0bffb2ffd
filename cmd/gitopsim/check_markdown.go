package main

import (
	"fmt"
	"html"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

const (
	// commentLimit leaves room for the last two blocks within the 65,536 characters of a comment on GitHub.
	commentLimit = 48_000
	longestBlock = 7000
)

// checkMarkdown writes a pull request comment. All text from the repository is put in code, where it can be no
// link, mention or markup.
func checkMarkdown(r *sim.Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### gitopsim check: %s\n\n", outcomeLine(r))
	if impact := impactLine(r, codeSpan); impact != "" {
		fmt.Fprintf(&out, "**Impact:** %s\n\n", impact)
	}
	findings := newFindings(r)
	for i, f := range findings {
		if out.Len() > commentLimit/2 {
			fmt.Fprintf(&out, "- There is no room for %s; the text and JSON reports have them all.\n", count(len(findings)-i, "more finding"))
			break
		}
		markdownFinding(&out, f)
	}
	if unread := unreadManifests(r); len(unread) > 0 {
		fmt.Fprintf(&out, "- **No app reads** %s\n", someOf(unread, codeSpan))
	}
	if !strings.HasSuffix(out.String(), "\n\n") {
		out.WriteString("\n")
	}
	var leftAlone []sim.AppReport
	var names []string
	left := 0
	for _, app := range worstFirst(r) {
		switch {
		case urgencyOfApp(app) == unaffected:
			leftAlone, names = append(leftAlone, app), append(names, fmt.Sprintf("%-9s  %s", app.Verdict, fullName(app)))
		case out.Len() > commentLimit-longestBlock:
			left++
		default:
			markdownApp(&out, app, r.Base != "")
		}
	}
	if left > 0 {
		fmt.Fprintf(&out, "There is no room for the details of %s; the text and JSON reports have them all.\n\n", count(left, "more app"))
	}
	what := " that the change leaves alone"
	if r.Base == "" {
		what = " with nothing to report"
	}
	markdownFold(&out, tally(leftAlone, what), "text", names)
	markdownFold(&out, count(len(r.Assumptions), "assumption"), "text", r.Assumptions)
	return out.String()
}

func markdownFinding(out *strings.Builder, f appFinding) {
	word := headline(f.Finding)
	switch urgencyOf(f.Finding) {
	case notJudged:
		word = "not judged"
	case noteworthy:
		if word = "warning"; f.Accepted != "" {
			word = "accepted"
		}
	}
	fmt.Fprintf(out, "- **%s** %s: %s\n", word, codeSpan(fullName(f.app)), codeSpan(findingLine(f.Finding)))
	if f.Remedy != "" {
		fmt.Fprintf(out, "  - Fix: %s\n", codeSpan(f.Remedy))
	}
}

// markdownApp folds away what led to an app's findings, and its plan.
func markdownApp(out *strings.Builder, app sim.AppReport, withPlan bool) {
	var lines []string
	for _, f := range app.Findings {
		if len(f.Events) > 0 && f.Fails || urgencyOf(f) == unaffected {
			lines = append(lines, "# "+findingLine(f))
			for _, event := range f.Events {
				lines = append(lines, "#   "+event)
			}
		}
	}
	if withPlan {
		for _, disruption := range disruptions(app) {
			lines = append(lines, "# "+disruption)
		}
		for _, step := range app.Plan {
			lines = append(lines, "# "+stepLine(app, step))
			for line := range strings.Lines(step.Diff) {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	// A summary is HTML, in which a code span has no effect.
	markdownFold(out, fmt.Sprintf("<code>%s</code>: %s", html.EscapeString(plain(fullName(app))), app.Verdict), "diff", lines)
}

func markdownFold(out *strings.Builder, title, language string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "<details><summary>%s</summary>\n\n", title)
		markdownBlock(out, language, lines)
		out.WriteString("</details>\n\n")
	}
}

func markdownBlock(out *strings.Builder, language string, lines []string) {
	var body strings.Builder
	for i, line := range lines {
		if body.Len() > longestBlock {
			fmt.Fprintf(&body, "… and %s\n", count(len(lines)-i, "more line"))
			break
		}
		body.WriteString(plain(line) + "\n")
	}
	fence := fenceFor(body.String(), 3)
	fmt.Fprintf(out, "%s%s\n%s%s\n\n", fence, language, body.String(), fence)
}

func codeSpan(text string) string {
	fence := fenceFor(text, 1)
	return fence + " " + plain(text) + " " + fence
}

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	longest, run := least-1, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
