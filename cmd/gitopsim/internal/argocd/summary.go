package argocd

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

const shortRevision = 7

var commitPattern = regexp.MustCompile(`^[0-9A-Fa-f]{7,}$`)

// printOptions say how an Application is printed, and which parts of it.
type view struct {
	format            *format
	operation, params bool
	// only limits the resource table to the matching resources.
	only selection
}

func (s *session) printApp(seen *sim.Inspection, v view) error {
	clock, err := s.clock()
	if err != nil {
		return err
	}
	app := seen.Application
	return v.format.print(s.out, app, func() {
		printSummary(s.out, seen, s.cluster.URL())
		if len(app.Status.Conditions) > 0 {
			conditions := table{{"CONDITION", "MESSAGE", "LAST TRANSITION"}}
			for _, condition := range app.Status.Conditions {
				conditions.add(string(condition.Type), condition.Message, fmt.Sprint(condition.LastTransitionTime))
			}
			s.section(conditions)
		}
		if v.operation && app.Status.OperationState != nil {
			fmt.Fprintln(s.out)
			printOperation(s.out, app.Status.OperationState, clock.Now)
		}
		if v.params {
			s.section(parameterTable(&app.Spec))
		}
		if rows := v.only.filter(resourceRows(app)); v.format.name == "wide" {
			s.section(resourceTable(rows))
		} else {
			s.section(treeTable(rows, seen.Report.Tree, v.format.name == detailedTree))
		}
	})
}

// printSection prints an empty line and the table, unless the table has only a header.
func (s *session) section(t table) {
	if len(t) > 1 {
		fmt.Fprintln(s.out)
		t.print(s.out)
	}
}

func printSummary(out io.Writer, seen *sim.Inspection, dashboard string) {
	app, page := seen.Application, summarySheet(out)
	page.field("Name:", app.QualifiedName())
	page.field("Project:", app.Spec.ProjectName())
	page.field("Server:", clusterOf(&app.Spec))
	page.field("Namespace:", app.Spec.Destination.Namespace)
	page.field("URL:", dashboard+"/applications/"+strings.TrimPrefix(app.QualifiedName(), api.Namespace+"/"))
	printSources(page, &app.Spec)
	page.field("SyncWindow:", windowVerdict(seen.Windows))
	page.optional("Assigned Windows:", strings.Join(each(seen.Windows.Assigned, func(w api.SyncWindow) string {
		return string(w.Kind) + ":" + w.Schedule + ":" + w.Duration
	}), ","))
	page.field("Sync Policy:", byPolicy(app.Spec.SyncPolicy, "Manual", "Automated", "Automated (Prune)"))
	page.field("Sync Status:", syncStatus(app))
	page.field("Health Status:", app.Status.Health.Status)
}

func printSources(page sheet, spec *api.ApplicationSpec) {
	heading := "Source:"
	if spec.HasMultipleSources() {
		heading = "Sources:"
	}
	page.field(heading, "")
	for _, source := range spec.AllSources() {
		page.field("- Repo:", source.RepoURL)
		page.field("  Target:", source.TargetRevision)
		page.optional("  Path:", source.Path)
		page.optional("  Ref:", source.Ref)
		if source.Helm != nil {
			page.optional("  Helm Values:", strings.Join(source.Helm.ValueFiles, ","))
		}
		if source.Kustomize != nil {
			page.optional("  Name Prefix:", source.Kustomize.NamePrefix)
		}
	}
}

func printOperation(out io.Writer, state *api.OperationState, now time.Time) {
	page := summarySheet(out)
	if result := state.SyncResult; result != nil {
		page.field("Operation:", "Sync")
		page.field("Sync Revision:", cmp.Or(strings.Join(result.Revisions, ", "), result.Revision))
	}
	if state.FinishedAt != nil {
		now = state.FinishedAt.Time
	}
	page.field("Phase:", state.Phase)
	page.field("Start:", state.StartedAt)
	page.field("Finished:", state.FinishedAt)
	page.field("Duration:", now.Sub(state.StartedAt.Time).Truncate(time.Second))
	page.optional("Message:", state.Message)
}

func parameterTable(spec *api.ApplicationSpec) table {
	parameters := table{{"NAME", "VALUE"}}
	for _, source := range spec.AllSources() {
		if source.Helm != nil {
			for _, parameter := range source.Helm.Parameters {
				parameters.add(parameter.Name, parameter.Value)
			}
		}
	}
	return parameters
}

func clusterOf(spec *api.ApplicationSpec) string {
	return cmp.Or(spec.Destination.Server, spec.Destination.Name)
}

func firstSource(spec *api.ApplicationSpec) api.ApplicationSource {
	if sources := spec.AllSources(); len(sources) > 0 {
		return sources[0]
	}
	return api.ApplicationSource{}
}

// formatSyncPolicy returns whichever of the three labels describes the policy.
func byPolicy(policy *api.SyncPolicy, manual, automated, pruning string) string {
	switch {
	case !policy.IsAutomated():
		return manual
	case policy.Automated.Prunes():
		return pruning
	}
	return automated
}

func windowVerdict(windows reconciler.Windows) string {
	switch {
	case windows.Automated:
		return "Sync Allowed"
	case windows.Manual:
		return "Manual Allowed"
	}
	return "Sync Denied"
}

// formatSyncStatus returns a text such as "Synced to main (74c916e)".
func syncStatus(app *api.Application) string {
	sync, target := app.Status.Sync, firstSource(&app.Spec).TargetRevision
	text := string(sync.Status)
	switch sync.Status {
	case api.Synced:
		text += " to " + target
	case api.OutOfSync:
		text += " from " + target
	}
	if commitPattern.MatchString(target) || !commitPattern.MatchString(sync.Revision) {
		return text
	}
	return withRevision(text, sync.Revision)
}

func withRevision(text, revision string) string {
	if len(revision) < shortRevision {
		return text
	}
	return fmt.Sprintf("%s (%s)", text, revision[:shortRevision])
}
