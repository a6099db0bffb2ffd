package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/report"
	"github.com/gitopsim/gitopsim/sim/internal/check/rules"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// conclude judges each environment, and joins the results in one report.
func (p *Plan) conclude(seed uint64, environments []Environment) (*Rehearsal, error) {
	r := &report.Report{Seed: seed, Files: []report.File{}, Apps: []report.App{}}
	masker := maskerFor(environments)
	change := rules.Change{Masker: masker, HeadFiles: p.head.files, Config: p.config, FailOnUnknown: p.options.FailOnUnknown}
	if p.base != nil {
		r.Base, change.BaseFiles, change.Files = p.base.files.Commit.String(), p.base.files, p.head.files.Changed(p.base.files)
		change.Unread = p.unreadManifests(change.Files, environments)
	}
	var results []rules.Result
	for _, e := range environments {
		own := change
		own.Base, own.Head, own.Writes, own.Lacks = e.Base, e.Head, &e.Writes, e.Lacks
		result := rules.Judge(&own, p.selects)
		for _, app := range result.Apps {
			app.Environment = e.Name
			r.Apps = append(r.Apps, app)
		}
		if results = append(results, result); e.Name != "" {
			r.Environments = append(r.Environments, e.Name)
		}
	}
	r.Roots = p.rootPaths(environments)
	switch {
	case len(r.Apps) == 0 && p.options.App != "":
		return nil, fmt.Errorf("no app matches %q; leave --app out to see them all", p.options.App)
	case len(r.Apps) == 0:
		return nil, fmt.Errorf("there is nothing to check: %s gave no Application, Kustomization or HelmRelease; name the roots with --root, and a chart by one of its values files", strings.Join(r.Roots, ", "))
	}
	slices.SortStableFunc(r.Apps, func(a, b report.App) int { return strings.Compare(a.Name, b.Name) })
	for i, file := range change.Files {
		if joined := p.joinFile(results, i); len(joined.Apps) > 0 || p.options.App == "" && discover.Within(file, p.checkout.Scope) {
			r.Files = append(r.Files, joined)
		}
	}
	p.addFiltered(r, environments)
	p.addEditedFacts(r)
	r.Impact = joinImpacts(results)
	r.Outcome, r.Passed = p.outcomeOf(r.Apps)
	r.Assumptions = p.assumptions(environments, r.Apps)
	redact(r, masker)
	return &Rehearsal{Report: r, Environments: environments, Masker: masker}, nil
}

// unreadManifests returns the manifests among some files that no app reads, in the base or in the change.
func (p *Plan) unreadManifests(files []string, environments []Environment) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		isManifest := p.head.found.Layout.IsManifest(file) || p.base.found.Layout.IsManifest(file)
		return !isManifest || p.head.found.Layout.UndeployedFolder(file) != "" ||
			slices.ContainsFunc(environments, func(e Environment) bool { return isRead(e.Base, file) || isRead(e.Head, file) })
	})
}

// isRead reports whether an app of a snapshot reads a file. The snapshot may be nil.
func isRead(s *state.Snapshot, file string) bool {
	return s != nil && slices.ContainsFunc(s.Apps, func(app *state.App) bool { return app.ReadsFile(file) })
}

// selects reports whether an app belongs in the report. A root that cannot be read always does, since it may
// hold any app.
func (p *Plan) selects(app *state.App) bool {
	return p.options.App == "" || glob.MustCompile(p.options.App).Match(app.Name) || app.Role == state.Root && app.Error != nil && !app.Error.Missing
}

func (p *Plan) rootPaths(environments []Environment) []string {
	var paths []string
	for _, e := range environments {
		for _, app := range e.Head.Apps {
			if root := p.head.found.Root(app.Ref.Name); app.Role == state.Root && root != nil {
				paths = append(paths, root.Path)
			} else if app.Role == state.Root {
				paths = append(paths, app.Name)
			}
		}
	}
	return sortedSet(paths)
}

func (p *Plan) joinFile(results []rules.Result, i int) report.File {
	file := report.File{Path: results[0].Files[i].Path, Checked: true}
	for _, result := range results {
		if own := result.Files[i]; len(own.Apps) > 0 {
			file.Apps, file.Checked = append(file.Apps, own.Apps...), file.Checked && own.Checked
		}
	}
	file.Apps = sortedSet(file.Apps)
	file.Checked, file.Manifest = file.Checked && len(file.Apps) > 0, p.head.found.Layout.IsManifest(file.Path)
	return file
}

// addFiltered accounts for the edits that git would pass through a filter, such as git-crypt, before it committed
// them. No filter is run, so the rehearsal saw those files as the index has them.
func (p *Plan) addFiltered(r *report.Report, environments []Environment) {
	for _, file := range p.checkout.Filtered {
		hasReader := slices.ContainsFunc(environments, func(e Environment) bool { return isRead(e.Head, file.Path) })
		if !hasReader && !(discover.IsDocument(file.Path) && discover.Within(file.Path, p.checkout.Scope)) {
			continue
		}
		f := report.Finding{
			Rule: string(state.NotJudged), Verdict: report.Unknown, Place: report.Place{File: file.Path}, New: true, Incomplete: true,
			Cause:  fmt.Sprintf("the edit of this file is not rehearsed, because git would pass it through the filter %s, which is never run", file.Filter),
			Remedy: "run git add on the file", Accepted: p.config.Accepts(file.Path, string(state.NotJudged), ""),
		}
		f.Fails = p.options.FailOnUnknown && f.Accepted == ""
		r.Apps = append(r.Apps, report.App{Name: file.Path, Kind: "Root", Verdict: report.Unknown, Changed: true, Findings: []report.Finding{f}})
		r.Files = append(slices.DeleteFunc(r.Files, func(other report.File) bool { return other.Path == file.Path }), report.File{Path: file.Path, Apps: []string{file.Path}})
	}
}

func joinImpacts(results []rules.Result) report.Impact {
	join := func(list func(report.Impact) []string) []string {
		var names []string
		for _, result := range results {
			names = append(names, list(result.Impact)...)
		}
		return sortedSet(names)
	}
	return report.Impact{
		AppsAdded:   join(func(i report.Impact) []string { return i.AppsAdded }),
		AppsRemoved: join(func(i report.Impact) []string { return i.AppsRemoved }),
		AppsChanged: join(func(i report.Impact) []string { return i.AppsChanged }),
		Deleted:     join(func(i report.Impact) []string { return i.Deleted }),
		Recreated:   join(func(i report.Impact) []string { return i.Recreated }),
		Outages:     join(func(i report.Impact) []string { return i.Outages }),
	}
}

// sortedSet never returns nil, so that JSON shows an empty list.
func sortedSet(names []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

func (p *Plan) outcomeOf(apps []report.App) (outcome report.Outcome, passed bool) {
	outcome, passed = report.Pass, true
	for _, app := range apps {
		for _, f := range app.Findings {
			if f.Fails {
				return report.Fail, false
			}
			if f.Incomplete {
				outcome, passed = report.Incomplete, passed && (p.options.AllowIncomplete || f.Accepted != "")
			}
		}
	}
	return outcome, passed
}
