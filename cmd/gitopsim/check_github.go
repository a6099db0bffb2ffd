package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// checkGitHub writes a workflow annotation for each finding that the change is responsible for, and then the
// text report. GitHub shows only ten annotations of each level, so the worst come first.
func checkGitHub(r *sim.Report) string {
	var out strings.Builder
	for _, f := range newFindings(r) {
		level := "warning"
		if f.Fails {
			level = "error"
		} else if f.Accepted != "" {
			level = "notice"
		}
		unplaced := f.Finding
		unplaced.File, unplaced.Line = "", 0
		lines := []string{findingLine(unplaced)}
		if f.Remedy != "" {
			lines = append(lines, "fix: "+f.Remedy)
		}
		annotate(&out, level, f.File, f.Line, fullName(f.app)+" "+headline(f.Finding), slices.Concat(lines, f.Events))
	}
	for _, file := range unreadManifests(r) {
		annotate(&out, "notice", file, 0, "no app reads this file", []string{unreadFileText})
	}
	return out.String() + new(checkText).report(r)
}

func annotate(out *strings.Builder, level, file string, line int, title string, lines []string) {
	fmt.Fprintf(out, "::%s ", level)
	if file != "" {
		fmt.Fprintf(out, "file=%s,", escapeProperty.Replace(plain(file)))
	}
	if line > 0 {
		fmt.Fprintf(out, "line=%d,", line)
	}
	for i := range lines {
		lines[i] = plain(lines[i])
	}
	fmt.Fprintf(out, "title=%s::%s\n", escapeProperty.Replace(plain(title)), escapeMessage.Replace(strings.Join(lines, "\n")))
}
