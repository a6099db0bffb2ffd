package argocd

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/gitopsim/gitopsim/reconciler"
)

func resourcesCommand() command {
	cmd := appCommand(&cobra.Command{
		Use: "resources APPNAME", Short: "List an application's resources and orphaned resources", Args: cobra.ExactArgs(1),
		Example: "  argocd app resources guestbook\n  argocd app resources guestbook --output tree",
	})
	output := addOutputFlag(cmd.Command, "wide", plainTree, detailedTree)
	orphaned := cmd.Flags().Bool("orphaned", false, "list only orphaned resources; with =false, list only managed resources")
	cmd.run = func(s *session, args []string) error {
		inspection, err := s.inspect(args[0])
		if err != nil {
			return err
		}
		t, all := table{{"GROUP", "KIND", "NAMESPACE", "NAME", "ORPHANED", "HEALTH", "REASON"}}, !cmd.Flags().Changed("orphaned")
		if all || !*orphaned {
			t.addNodes(managedNodes(inspection.Report), "No", output.name != "wide")
		}
		if all || *orphaned {
			t.addNodes(inspection.Report.Orphans, "Yes", output.name != "wide")
		}
		if output.name != detailedTree {
			t = t.dropLastColumns(2)
		}
		t.print(s.out)
		return nil
	}
	return cmd
}

// managedNodes returns the roots of the resource tree, plus a node for each managed resource that does not
// exist and is not a hook.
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
	add := func(prefix string, node reconciler.Node) {
		t.add(prefix+node.Ref.Group, node.Ref.Kind, node.Ref.Namespace, node.Ref.Name, orphaned, string(node.Health.Status), node.Health.Message)
	}
	for _, node := range nodes {
		add("", node)
		if descendants {
			walkTree(node.Children, "", add)
		}
	}
}
