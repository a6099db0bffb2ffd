package sim

import (
	"context"

	"github.com/gitopsim/gitopsim/sim/internal/check"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
)

// CheckOptions says what [Check] rehearses. The zero value is the current folder, with no base.
type CheckOptions = check.Options

// What [Check] finds. The JSON form of a Report is the output of "gitopsim check -o json".
type (
	Report     = report.Report
	AppReport  = report.App
	Finding    = report.Finding
	PlanStep   = report.Step
	ReplicaDip = report.Dip
	Verdict    = report.Verdict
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

// Check rehearses a repository, or the change from a base revision to its working
// tree, and never writes to it. An error means that the rehearsal could not be
// held; what is wrong with the repository's apps is in the report.
func Check(ctx context.Context, options CheckOptions) (*Report, error) {
	plan, err := check.Prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	return plan.Rehearse(ctx, options.Seed, nil)
}
