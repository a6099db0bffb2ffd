package sim

import (
	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// CheckOptions says what [Check] rehearses. The zero value is the current folder, with no base.
type CheckOptions = check.Options

type (
	// Report is what [Check] finds. Its JSON form is the output of "gitopsim check -o json".
	Report = report.Report
	// AppReport is what became of one Application.
	AppReport = report.App
	// Finding is a problem, with where it was written and how to mend it.
	Finding = report.Finding
	// PlanStep is something that the change does to an object.
	PlanStep = report.Step
	// Verdict sums up an [AppReport].
	Verdict = report.Verdict
)

// The verdicts.
const (
	Converges = report.Converges
	Invalid   = report.Invalid
	Refused   = report.Refused
	Stalls    = report.Stalls
	Degraded  = report.Degraded
	Drifts    = report.Drifts
	Fights    = report.Fights
	Unknown   = report.Unknown
)
