package argocd

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

// refreshFlags say whether an Application is compared anew before it is looked at.
type refreshFlags struct{ normal, hard bool }

func addRefreshFlags(f *pflag.FlagSet) *refreshFlags {
	r := &refreshFlags{}
	f.BoolVar(&r.normal, "refresh", false, "look for new commits first")
	f.BoolVar(&r.hard, "hard-refresh", false, "look for new commits, and render anew, first")
	return r
}

func (r *refreshFlags) inspect(s *session, app string, w *waiting) (*sim.Inspection, error) {
	if r.normal || r.hard {
		return s.refresh(app, r.hard, w.timeout())
	}
	return s.inspect(app)
}

func getCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "get APPNAME", Short: "Show an application's status and resources", Args: cobra.ExactArgs(1),
		Example: "  argocd app get guestbook\n  argocd app get guestbook --refresh -o tree",
	})
	w, refresh := waitFlags(cmd.Command), addRefreshFlags(cmd.Flags())
	cmd.Flags().BoolVar(&w.operation, "show-operation", false, "show the last operation")
	cmd.Flags().BoolVar(&w.params, "show-params", false, "show the Helm parameters")
	cmd.run = func(s *session, args []string) error {
		seen, err := refresh.inspect(s, args[0], w)
		if err != nil {
			return err
		}
		return s.printApp(seen, w.view)
	}
	return cmd
}

func listCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "list", Short: "List applications", Args: cobra.NoArgs,
		Example: "  argocd app list\n  argocd app list -l team=shop -o name",
	})
	f, output := cmd.Flags(), outputFlag(cmd.Command, "wide", "name", "json", "yaml")
	selector := f.StringP("selector", "l", "", "only those with these `labels`")
	projects := f.StringArrayP("project", "p", nil, "only those of this `project` (repeatable)")
	repo := f.StringP("repo", "r", "", "only those with a source at this `URL`")
	path := f.StringP("path", "P", "", "only those with a source at this path")
	cluster := f.StringP("cluster", "c", "", "only those for the cluster of this name or address")
	cmd.names = ""
	cmd.run = func(s *session, _ []string) error {
		apps, err := list[*api.Application](s, appsRoute, *selector)
		if err != nil {
			return err
		}
		wanted := func(source api.ApplicationSource) bool {
			return (*repo == "" || source.RepoURL == *repo) && (*path == "" || source.Path == *path)
		}
		apps = slices.DeleteFunc(apps, func(app *api.Application) bool {
			return !anyOf(*projects, app.Spec.ProjectName()) || *cluster != "" && clusterOf(&app.Spec) != *cluster ||
				*repo+*path != "" && !slices.ContainsFunc(app.Spec.AllSources(), wanted)
		})
		return s.printApps(apps, output)
	}
	return cmd
}

func (s *session) printApps(apps []*api.Application, output *format) error {
	t := table{{"NAME", "CLUSTER", "NAMESPACE", "PROJECT", "STATUS", "HEALTH", "SYNCPOLICY", "CONDITIONS", "REPO", "PATH", "TARGET"}}
	for _, app := range apps {
		spec, source := &app.Spec, firstSource(&app.Spec)
		t.add(app.QualifiedName(), clusterOf(spec), spec.Destination.Namespace, spec.ProjectName(),
			string(app.Status.Sync.Status), string(app.Status.Health.Status), byPolicy(spec.SyncPolicy, "Manual", "Auto", "Auto-Prune"),
			tally(each(app.Status.Conditions, func(c api.ApplicationCondition) string { return string(c.Type) })),
			source.RepoURL, source.Path, source.TargetRevision)
	}
	return s.printList(apps, t, output)
}

// printList prints items whose table has their names in its first column.
func (s *session) printList(items any, t table, output *format) error {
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

// tally gives "ComparisonError,SharedResourceWarning(2)".
func tally(words []string) string {
	if len(words) == 0 {
		return none
	}
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
	}
	return strings.Join(each(slices.Sorted(maps.Keys(counts)), func(word string) string {
		if counts[word] == 1 {
			return word
		}
		return fmt.Sprintf("%s(%d)", word, counts[word])
	}), ",")
}

func historyCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "history APPNAME", Short: "List an application's successful syncs", Args: cobra.ExactArgs(1),
		Example: "  argocd app history guestbook",
	})
	output := outputFlag(cmd.Command, "wide", "id", "json", "yaml")
	cmd.run = func(s *session, args []string) error {
		seen, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		history := append([]api.RevisionHistory{}, seen.Application.Status.History...) // never null in JSON
		return output.print(s.out, history, func() {
			if output.name == "wide" {
				historyTable(history).print(s.out)
				return
			}
			for _, entry := range history {
				fmt.Fprintln(s.out, entry.ID)
			}
		})
	}
	return cmd
}

// historyTable has a part for each repository.
func historyTable(history []api.RevisionHistory) (t table) {
	var repositories []string
	parts := map[string]table{}
	for _, entry := range history {
		sources, revisions := entry.Sources, entry.Revisions
		if len(sources) == 0 {
			sources, revisions = []api.ApplicationSource{entry.Source}, []string{entry.Revision}
		}
		for i, source := range sources[:min(len(sources), len(revisions))] {
			put(&repositories, source.RepoURL, itself)
			parts[source.RepoURL] = append(parts[source.RepoURL],
				[]string{strconv.FormatInt(entry.ID, 10), entry.DeployedAt.String(), withRevision(source.TargetRevision, revisions[i])})
		}
	}
	for i, repository := range repositories {
		if i > 0 {
			t.add()
		}
		t = slices.Concat(t, table{{"SOURCE", repository}, {"ID", "DATE", "REVISION"}}, parts[repository])
	}
	return t
}

func resourcesCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "resources APPNAME", Short: "List an application's resources, and the orphans beside them", Args: cobra.ExactArgs(1),
		Example: "  argocd app resources guestbook\n  argocd app resources guestbook --output tree",
	})
	output := outputFlag(cmd.Command, "wide", plainTree, detailedTree)
	orphaned := cmd.Flags().Bool("orphaned", false, "list only the orphans or, if false, none of them")
	cmd.run = func(s *session, args []string) error {
		seen, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		t, all := table{{"GROUP", "KIND", "NAMESPACE", "NAME", "ORPHANED", "HEALTH", "REASON"}}, !cmd.Flags().Changed("orphaned")
		if all || !*orphaned {
			t.addNodes(managedNodes(seen.Report), "No", output.name != "wide")
		}
		if all || *orphaned {
			t.addNodes(seen.Report.Orphans, "Yes", output.name != "wide")
		}
		if output.name != detailedTree {
			t = t.without(2)
		}
		t.print(s.out)
		return nil
	}
	return cmd
}

// managedNodes is the tree, with what is missing from it.
func managedNodes(report *reconciler.Report) (nodes []reconciler.Node) {
	for _, r := range report.Resources {
		if i := slices.IndexFunc(report.Tree, func(node reconciler.Node) bool { return node.Ref == r.Ref }); i >= 0 {
			nodes = append(nodes, report.Tree[i])
		} else if !r.Hook {
			nodes = append(nodes, reconciler.Node{Ref: r.Ref, Health: r.Health})
		}
	}
	return nodes
}

func (t *table) addNodes(nodes []reconciler.Node, orphaned string, descendants bool) {
	add := func(branch string, node reconciler.Node) {
		t.add(branch+node.Ref.Group, node.Ref.Kind, node.Ref.Namespace, node.Ref.Name, orphaned, string(node.Health.Status), node.Health.Message)
	}
	for _, node := range nodes {
		add("", node)
		if descendants {
			walk(node.Children, "", add)
		}
	}
}
