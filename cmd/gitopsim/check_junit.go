package main

import (
	"strings"

	"github.com/gitopsim/gitopsim/sim"
)

// checkJUnit makes a test case of each app. An app that could not be judged fails too, unless that is allowed,
// so that the suite is green exactly when the exit status is 0.
func checkJUnit(r *sim.Report) junitSuite {
	suite := junitSuite{Name: "gitopsim check"}
	for _, app := range worstFirst(r) {
		text := checkText{verbose: true}
		text.findings(app)
		text.plan(app)
		test := junitCase{Name: plain(app.Name), Class: plain(strings.TrimPrefix(app.Environment+"."+app.Kind, ".")), Output: text.out.String()}
		if len(app.Findings) > 0 {
			worst := app.Findings[0]
			summary := plain(headline(worst) + ": " + worst.Cause)
			if blocks(r, worst) {
				test.Failure, test.Output = &junitMessage{Summary: summary, Text: test.Output}, ""
			} else if app.Verdict != sim.Converges {
				test.Skipped = &junitMessage{Summary: summary}
			}
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Output = plainLines(outcomeLine(r) + "\nAssumed:\n" + strings.Join(r.Assumptions, "\n"))
	return suite
}
