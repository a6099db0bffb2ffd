package check

import (
	"context"
	"slices"

	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// This file keeps a change from passing only because it also edits the facts or the schemas that it is judged by.

// compareWithTrusted rehearses the change again with the base's facts and schemas, and returns the first rehearsal
// with a finding for whatever only the second objects to.
func (p *Plan) compareWithTrusted(ctx context.Context, first *Rehearsal) (*Rehearsal, error) {
	p.options.Progress("rehearsing with the base's facts and schemas")
	a := attempt{Plan: p, config: p.config, known: p.trustedKnown, seed: p.options.Seed}
	bases, err := a.rehearseBase(ctx)
	if err != nil {
		return nil, err
	}
	environments, err := a.rehearseHead(ctx, bases)
	if err != nil {
		return nil, err
	}
	second, err := p.conclude(a.seed, environments)
	if err != nil {
		return nil, err
	}
	p.underTrusted = second.Report.Apps
	return p.conclude(a.seed, first.Environments)
}

func countsAgainst(f report.Finding) bool { return f.Fails || f.Incomplete && f.Accepted == "" }

// addEditedFacts adds the findings that the change would have with the base's facts and schemas, and has not with its own.
func (p *Plan) addEditedFacts(r *report.Report) {
	for _, other := range p.underTrusted {
		i := slices.IndexFunc(r.Apps, func(app report.App) bool {
			return app.Name == other.Name && app.Kind == other.Kind && app.Environment == other.Environment
		})
		for _, f := range other.Findings {
			if !countsAgainst(f) || i >= 0 && slices.ContainsFunc(r.Apps[i].Findings, func(own report.Finding) bool {
				return countsAgainst(own) && own.Object == f.Object && own.Rule != string(state.EditedFacts)
			}) {
				continue
			}
			if i < 0 { // a root or a generator is listed only if it has a finding
				i, r.Apps = len(r.Apps), append(r.Apps, report.App{Name: other.Name, Kind: other.Kind, Environment: other.Environment, Place: other.Place, Changed: true})
			}
			r.Apps[i].Findings = append(r.Apps[i].Findings, p.editedFactsFinding(other.Name, f))
			r.Apps[i].Decide()
			for j, file := range r.Files {
				r.Files[j].Checked = file.Checked && !slices.Contains(file.Apps, other.Name)
			}
		}
	}
}

func (p *Plan) editedFactsFinding(app string, f report.Finding) report.Finding {
	f.Rule, f.Verdict, f.New, f.Incomplete = string(state.EditedFacts), report.Unknown, true, true
	f.Cause = "the change also edits the facts or the schemas, and with those of the base: " + f.Cause
	f.Remedy = "merge the edit of the facts or the schemas first, on its own"
	f.Accepted = p.config.Accepts(app, f.Rule, f.Object)
	f.Fails = p.options.FailOnUnknown && f.Accepted == ""
	return f
}
