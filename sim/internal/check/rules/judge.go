package rules

import (
	"cmp"
	"slices"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// Result is one environment's share of a report.
type Result struct {
	Apps []report.App
	// Files has an entry for each of [Change.Files], in the same order.
	Files  []report.File
	Impact report.Impact
}

// Judge applies every rule to a change. The result covers only the apps for which selected is true.
func Judge(c *Change, selected func(*state.App) bool) Result {
	c.problems, c.edits, c.edited = map[apiserver.Ref][]state.Problem{}, map[apiserver.Ref]*appEdits{}, map[string][]editedLine{}
	for _, rule := range Table() {
		if rule.Find == nil {
			continue
		}
		for _, found := range rule.Find(c) {
			c.problems[found.App.Ref] = append(c.problems[found.App.Ref], found.Problem)
		}
	}
	var result Result
	for _, app := range c.apps() {
		if entry := c.reportOn(app); selected(app) && (app.Role == state.Deployer && !(app.Absent && entry.Removed) || len(entry.Findings) > 0) {
			result.Apps = append(result.Apps, entry)
		}
	}
	for _, file := range c.Files {
		result.Files = append(result.Files, c.account(file, selected))
	}
	if c.BaseFiles != nil {
		result.Impact = c.impact(selected)
	}
	return result
}

func (c *Change) reportOn(app *state.App) report.App {
	entry := report.App{Name: app.Name, Kind: app.Ref.Kind, Manual: app.Manual, Pinned: app.Pinned, Place: placeOf(app)}
	entry.Removed = c.isRemoved(app) || app.Deleting
	entry.Changed = c.BaseFiles != nil && (entry.Removed || c.editsOf(app.Ref).reached())
	if before := c.Base.App(app.Ref); before != nil {
		entry.BaseVerdict = VerdictOf(before.Problems)
	}
	for _, p := range c.problemsOf(app) {
		entry.Findings = append(entry.Findings, c.findingOf(app, p))
	}
	entry.Decide()
	if app.Role == state.Deployer {
		c.describePlan(app, &entry)
	}
	return entry
}

// placeOf returns where an app is written. A generated app is written in its generator.
func placeOf(app *state.App) report.Place {
	for ; app != nil; app = app.Parent {
		if app.Manifest.File != "" {
			return app.Manifest.Place
		}
	}
	return report.Place{}
}

func (c *Change) findingOf(app *state.App, p state.Problem) report.Finding {
	f := report.Finding{
		Rule: string(p.Rule), Verdict: verdictOf(p), Cause: p.Cause, Place: cmp.Or(p.Place, placeOf(app)), Events: p.Events, Remedy: p.Remedy,
		New: c.isNew(app, p), Incomplete: c.leavesUnjudged(app, p),
	}
	if p.Object.Kind != "" {
		f.Object = p.Object.String()
	}
	c.namePolicies(app, p, &f)
	if c.BaseFiles != nil && (f.New || f.Incomplete) {
		f.Place = c.blame(app, p, f.Place)
	} else if p.Field != "" {
		f.Place = c.lineOfField(app, f.Place, p.Field)
	}
	if isFailure(p) || f.Verdict == report.Unknown {
		f.Accepted = c.Config.Accepts(app.Name, f.Rule, f.Object)
	}
	f.Fails = f.Accepted == "" && (isFailure(p) && f.New || f.Incomplete && c.FailOnUnknown)
	f.New = f.New || c.Base.App(app.Ref) == nil // with nothing before it, not even an inherited problem is old
	return f
}

func (c *Change) impact(selected func(*state.App) bool) (impact report.Impact) {
	for _, app := range c.apps() {
		before := c.Base.App(app.Ref)
		switch {
		case !selected(app) || app.Role != state.Deployer:
		case c.isRemoved(app) && app.Absent:
		case c.isRemoved(app) || app.Deleting:
			impact.AppsRemoved = append(impact.AppsRemoved, app.Name)
		case before == nil:
			impact.AppsAdded = append(impact.AppsAdded, app.Name)
		case c.editsOf(app.Ref).reached() || c.wasDeleted(before):
			impact.AppsChanged = append(impact.AppsChanged, app.Name)
		}
		for _, p := range c.problems[app.Ref] {
			if p.Rule == state.Outage && selected(app) {
				impact.Outages = append(impact.Outages, p.Object.String())
			}
		}
	}
	for _, key := range c.Writes.Deleted {
		desired := c.Base.Desired(key)
		ofSelected := slices.ContainsFunc(desired, func(d state.Desired) bool {
			return selected(d.App) && (d.Hook == "" || c.holdsData(key, d.Unstructured))
		})
		if old := c.Base.Live(key); !ofSelected && (len(desired) > 0 || old == nil || !c.holdsData(key, old)) {
			continue // such as a pod
		}
		if live := c.Head.Live(key); live != nil && live.GetDeletionTimestamp() == nil {
			impact.Recreated = append(impact.Recreated, key.Ref.String())
		} else if c.Base.App(key.Ref) == nil { // AppsRemoved has the apps
			impact.Deleted = append(impact.Deleted, key.Ref.String())
		}
	}
	for _, pending := range c.pendingPrunes() {
		if selected(pending.App) {
			impact.Deleted = append(impact.Deleted, pending.Ref.String())
		}
	}
	return impact
}
