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
type printOptions struct {
	format            *outputFormat
	operation, params bool
	// only limits the resource table to the matching resources.
	only resourceFilter
}

func (s *session) printApp(inspection *sim.Inspection, v printOptions) error {
	clock, err := s.clock()
	if err != nil {
		return err
	}
	app := inspection.Application
	return v.format.print(s.out, app, func() {
		printSummary(s.out, inspection, s.cluster.URL())
		if len(app.Status.Conditions) > 0 {
			conditions := table{{"CONDITION", "MESSAGE", "LAST TRANSITION"}}
			for _, condition := range app.Status.Conditions {
				conditions.add(string(condition.Type), condition.Message, fmt.Sprint(condition.LastTransitionTime))
			}
			s.printSection(conditions)
		}
		if v.operation && app.Status.OperationState != nil {
			fmt.Fprintln(s.out)
			printOperation(s.out, app.Status.OperationState, clock.Now)
		}
		if v.params {
			s.printSection(parameterTable(&app.Spec))
		}
		if rows := v.only.filter(resourceRows(app)); v.format.name == "wide" {
			s.printSection(resourceTable(rows))
		} else {
			s.printSection(treeTable(rows, inspection.Report.Tree, v.format.name == detailedTree))
		}
	})
}

// printSection prints an empty line and the table, unless the table has only a header.
func (s *session) printSection(t table) {
	if len(t) > 1 {
		fmt.Fprintln(s.out)
		t.print(s.out)
	}
}

func printSummary(out io.Writer, inspection *sim.Inspection, dashboard string) {
	app, printer := inspection.Application, newSummaryPrinter(out)
	printer.field("Name:", app.QualifiedName())
	printer.field("Project:", app.Spec.ProjectName())
	printer.field("Server:", clusterOf(&app.Spec))
	printer.field("Namespace:", app.Spec.Destination.Namespace)
	printer.field("URL:", dashboard+"/applications/"+strings.TrimPrefix(app.QualifiedName(), api.Namespace+"/"))
	printSources(printer, &app.Spec)
	printer.field("SyncWindow:", formatSyncWindow(inspection.Windows))
	printer.optional("Assigned Windows:", strings.Join(mapToStrings(inspection.Windows.Assigned, func(w api.SyncWindow) string {
		return string(w.Kind) + ":" + w.Schedule + ":" + w.Duration
	}), ","))
	printer.field("Sync Policy:", formatSyncPolicy(app.Spec.SyncPolicy, "Manual", "Automated", "Automated (Prune)"))
	printer.field("Sync Status:", formatSyncStatus(app))
	printer.field("Health Status:", app.Status.Health.Status)
}

func printSources(printer fieldPrinter, spec *api.ApplicationSpec) {
	heading := "Source:"
	if spec.HasMultipleSources() {
		heading = "Sources:"
	}
	printer.field(heading, "")
	for _, source := range spec.AllSources() {
		printer.field("- Repo:", source.RepoURL)
		printer.field("  Target:", source.TargetRevision)
		printer.optional("  Path:", source.Path)
		printer.optional("  Ref:", source.Ref)
		if source.Helm != nil {
			printer.optional("  Helm Values:", strings.Join(source.Helm.ValueFiles, ","))
		}
		if source.Kustomize != nil {
			printer.optional("  Name Prefix:", source.Kustomize.NamePrefix)
		}
	}
}

func printOperation(out io.Writer, state *api.OperationState, now time.Time) {
	printer := newSummaryPrinter(out)
	if result := state.SyncResult; result != nil {
		printer.field("Operation:", "Sync")
		printer.field("Sync Revision:", cmp.Or(strings.Join(result.Revisions, ", "), result.Revision))
	}
	if state.FinishedAt != nil {
		now = state.FinishedAt.Time
	}
	printer.field("Phase:", state.Phase)
	printer.field("Start:", state.StartedAt)
	printer.field("Finished:", state.FinishedAt)
	printer.field("Duration:", now.Sub(state.StartedAt.Time).Truncate(time.Second))
	printer.optional("Message:", state.Message)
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
func formatSyncPolicy(policy *api.SyncPolicy, manual, automated, pruning string) string {
	switch {
	case !policy.IsAutomated():
		return manual
	case policy.Automated.Prunes():
		return pruning
	}
	return automated
}

func formatSyncWindow(windows reconciler.Windows) string {
	switch {
	case windows.Automated:
		return "Sync Allowed"
	case windows.Manual:
		return "Manual Allowed"
	}
	return "Sync Denied"
}

// formatSyncStatus returns a text such as "Synced to main (74c916e)".
func formatSyncStatus(app *api.Application) string {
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
