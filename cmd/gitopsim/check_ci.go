package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

func checkJUnit(r *sim.Report) junitSuite {
	suite := junitSuite{Name: "gitopsim check"}
	for _, app := range r.Apps {
		text := checkText{verbose: true}
		text.details(app, true)
		test := junitCase{Name: plain(app.Name), Class: app.Kind, Output: text.out.String()}
		if i := slices.IndexFunc(app.Findings, func(f sim.Finding) bool { return f.Fails }); i >= 0 {
			test.Failure, test.Output = &junitMessage{Summary: plain(headline(app.Findings[i]) + ": " + app.Findings[i].Cause), Text: test.Output}, ""
		} else if app.Verdict != sim.Converges {
			test.Skipped = &junitMessage{Summary: plain(fmt.Sprintf("%s [%s]: %s", app.Verdict, label(app.Findings[0]), app.Findings[0].Cause))}
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Output = plainLines("Assumed:\n" + strings.Join(r.Assumptions, "\n"))
	return suite
}

func headline(f sim.Finding) string {
	if f.Verdict == "" {
		return f.Rule
	}
	return string(f.Verdict)
}

// checkGitHub gives an annotation for each finding, and then the text.
func checkGitHub(r *sim.Report) string {
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var out strings.Builder
	for _, app := range r.Apps {
		for _, f := range app.Findings {
			level := "notice"
			if f.Fails {
				level = "error"
			} else if f.New && f.Accepted == "" {
				level = "warning"
			}
			fmt.Fprintf(&out, "::%s ", level)
			if f.File != "" {
				fmt.Fprintf(&out, "file=%s,", property.Replace(plain(f.File)))
			}
			if f.Line > 0 {
				fmt.Fprintf(&out, "line=%d,", f.Line)
			}
			lines := slices.Concat([]string{f.Cause + " [" + label(f) + "]"}, f.Events)
			if f.Remedy != "" {
				lines = append(lines, "fix: "+f.Remedy)
			}
			for i := range lines {
				lines[i] = plain(lines[i])
			}
			fmt.Fprintf(&out, "title=%s::%s\n", property.Replace(plain(app.Name+" "+headline(f))), message.Replace(strings.Join(lines, "\n")))
		}
	}
	return out.String() + new(checkText).report(r)
}

// commentLimit leaves room within the 65,536 characters of a comment on GitHub.
const commentLimit = 50_000

// checkMarkdown puts all that comes from the repository in code, where it can be no link, mention or markup.
func checkMarkdown(r *sim.Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### gitopsim check\n\n**%s**\n\n", summary(r))
	apps := slices.Clone(r.Apps)
	slices.SortStableFunc(apps, func(a, b sim.AppReport) int { return weight(b) - weight(a) })
	var quiet []string
	left := 0
	for _, app := range apps {
		var section strings.Builder
		if markdownApp(&section, app, r.Base != ""); section.Len() == 0 {
			quiet = append(quiet, app.Name+remarks(app))
		} else if out.Len()+section.Len() > commentLimit {
			left++
		} else {
			out.WriteString(section.String())
		}
	}
	if left > 0 {
		fmt.Fprintf(&out, "There is no room for %s; the text and JSON reports have all.\n\n", count(left, "more app"))
	}
	markdownFold(&out, "Converging with nothing to report: "+count(len(quiet), "app"), "text", quiet)
	markdownFold(&out, count(len(r.Assumptions), "assumption"), "text", r.Assumptions)
	return out.String()
}

func markdownApp(out *strings.Builder, app sim.AppReport, withPlan bool) {
	if len(app.Findings) == 0 && (!withPlan || len(app.Plan) == 0) {
		return
	}
	fmt.Fprintf(out, "#### %s: %s\n\n", app.Verdict, codeSpan(app.Name+remarks(app)))
	if len(app.Findings) > 0 {
		var text checkText
		text.details(app, false)
		markdownBlock(out, "text", strings.Split(strings.TrimSuffix(text.out.String(), "\n"), "\n"))
	}
	var plan []string
	for _, step := range app.Plan {
		plan = append(plan, "# "+stepLine(step))
		if step.Diff != "" {
			plan = append(plan, strings.Split(strings.TrimSuffix(step.Diff, "\n"), "\n")...)
		}
	}
	if withPlan {
		markdownFold(out, "Plan and diff: "+count(len(app.Plan), "object"), "diff", slices.Concat(upheavals(app), plan))
	}
}

func markdownFold(out *strings.Builder, title, language string, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "<details><summary>%s</summary>\n\n", title)
		markdownBlock(out, language, lines)
		out.WriteString("</details>\n\n")
	}
}

func markdownBlock(out *strings.Builder, language string, lines []string) {
	const longest = 7000
	var body strings.Builder
	for i, line := range lines {
		if body.Len() > longest {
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
