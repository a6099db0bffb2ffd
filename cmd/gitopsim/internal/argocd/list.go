package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

func listCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "list", Short: "List applications", Args: cobra.NoArgs,
		Example: "  argocd app list\n  argocd app list -l team=shop -o name",
	})
	f, output := cmd.Flags(), addOutputFlag(cmd.Command, "wide", "name", "json", "yaml")
	selector := f.StringP("selector", "l", "", "list only applications with these `labels`")
	projects := f.StringArrayP("project", "p", nil, "list only applications in this `project` (repeatable)")
	repo := f.StringP("repo", "r", "", "list only applications with a source at this `URL`")
	path := f.StringP("path", "P", "", "list only applications with a source at this path")
	cluster := f.StringP("cluster", "c", "", "list only applications that deploy to the cluster with this name or address")
	cmd.listRoute = ""
	cmd.run = func(s *session, _ []string) error {
		apps, err := list[*api.Application](s, appsRoute, *selector)
		if err != nil {
			return err
		}
		sourceMatches := func(source api.ApplicationSource) bool {
			return (*repo == "" || source.RepoURL == *repo) && (*path == "" || source.Path == *path)
		}
		apps = slices.DeleteFunc(apps, func(app *api.Application) bool {
			return !matchesFilter(*projects, app.Spec.ProjectName()) || *cluster != "" && clusterOf(&app.Spec) != *cluster ||
				*repo+*path != "" && !slices.ContainsFunc(app.Spec.AllSources(), sourceMatches)
		})
		return s.printApps(apps, output)
	}
	return cmd
}

func (s *session) printApps(apps []*api.Application, output *outputFormat) error {
	t := table{{"NAME", "CLUSTER", "NAMESPACE", "PROJECT", "STATUS", "HEALTH", "SYNCPOLICY", "CONDITIONS", "REPO", "PATH", "TARGET"}}
	for _, app := range apps {
		spec, source := &app.Spec, firstSource(&app.Spec)
		t.add(app.QualifiedName(), clusterOf(spec), spec.Destination.Namespace, spec.ProjectName(),
			string(app.Status.Sync.Status), string(app.Status.Health.Status), formatSyncPolicy(spec.SyncPolicy, "Manual", "Auto", "Auto-Prune"),
			formatCounts(mapToStrings(app.Status.Conditions, func(c api.ApplicationCondition) string { return string(c.Type) })),
			source.RepoURL, source.Path, source.TargetRevision)
	}
	return s.printList(apps, t, output)
}

// printList prints the items in the requested format. The first column of t must hold their names.
func (s *session) printList(items any, t table, output *outputFormat) error {
	return output.print(s.out, items, func() {
		if output.name == "wide" {
			t.print(s.out)
			return
		}
		for _, row := range t[1:] {
			fmt.Fprintln(s.out, row[0])
		}
	})
}

// formatCounts lists the distinct words, with a count for those that repeat:
// "ComparisonError,SharedResourceWarning(2)".
func formatCounts(words []string) string {
	if len(words) == 0 {
		return none
	}
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
	}
	return strings.Join(mapToStrings(slices.Sorted(maps.Keys(counts)), func(word string) string {
		if counts[word] == 1 {
			return word
		}
		return fmt.Sprintf("%s(%d)", word, counts[word])
	}), ",")
}
