package argocd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// appSetCommand adds the flag that all ApplicationSet commands share.
func appSetCommand(cmd *cobra.Command) command {
	cmd.Flags().StringP("appset-namespace", "N", "", "`namespace` of the ApplicationSet")
	return command{Command: cmd}
}

func listAppSetsCommand() command {
	cmd := appSetCommand(&cobra.Command{Use: "list", Short: "List ApplicationSets", Args: cobra.NoArgs, Example: "  argocd appset list"})
	output := addOutputFlag(cmd.Command, "wide", "name", "json", "yaml")
	selector := cmd.Flags().StringP("selector", "l", "", "list only ApplicationSets with these `labels`")
	projects := cmd.Flags().StringArrayP("project", "p", nil, "list only ApplicationSets in this `project` (repeatable)")
	cmd.run = func(s *session, _ []string) error {
		sets, err := list[*api.ApplicationSet](s, appSetsRoute, *selector)
		if err != nil {
			return err
		}
		sets = slices.DeleteFunc(sets, func(set *api.ApplicationSet) bool {
			return !matchesFilter(*projects, set.Spec.Template.Spec.ProjectName())
		})
		t := table{{"NAME", "PROJECT", "SYNCPOLICY", "HEALTH", "CONDITIONS", "REPO", "PATH", "TARGET"}}
		for _, set := range sets {
			var trueConditions []string
			for _, condition := range set.Status.Conditions {
				if condition.Status == metav1.ConditionTrue {
					trueConditions = append(trueConditions, string(condition.Type))
				}
			}
			spec, source := &set.Spec.Template.Spec, firstSource(&set.Spec.Template.Spec)
			t.add(set.Namespace+"/"+set.Name, spec.ProjectName(), formatSyncPolicy(spec.SyncPolicy, "Manual", "Auto", "Auto-Prune"),
				string(set.Status.Health.Status), formatCounts(trueConditions), source.RepoURL, source.Path, source.TargetRevision)
		}
		return s.printList(sets, t, output)
	}
	return cmd
}

func getAppSetCommand() command {
	cmd := appSetCommand(&cobra.Command{Use: "get APPSETNAME", Short: "Show an ApplicationSet", Args: cobra.ExactArgs(1), Example: "  argocd appset get shops"})
	output, params := addOutputFlag(cmd.Command, "wide", "json", "yaml"), cmd.Flags().Bool("show-params", false, "show the template's Helm parameters")
	cmd.listRoute = appSetsRoute
	cmd.run = func(s *session, args []string) error {
		set, err := find[*api.ApplicationSet](s, appSetsRoute, "applicationsets", args[0])
		if err != nil {
			return err
		}
		return output.print(s.out, set, func() {
			printer, spec := newSummaryPrinter(s.out), &set.Spec.Template.Spec
			printer.field("Name:", set.Namespace+"/"+set.Name)
			printer.field("Project:", spec.ProjectName())
			printer.field("Server:", clusterOf(spec))
			printer.field("Namespace:", spec.Destination.Namespace)
			printer.field("Health Status:", set.Status.Health.Status)
			printSources(printer, spec)
			printer.field("SyncPolicy:", formatSyncPolicy(spec.SyncPolicy, none, "Automated", "Automated (Prune)"))
			conditions := table{{"CONDITION", "STATUS", "MESSAGE", "LAST TRANSITION"}}
			for _, c := range set.Status.Conditions {
				conditions.add(string(c.Type), string(c.Status), c.Message, fmt.Sprint(c.LastTransitionTime))
			}
			s.printSection(conditions)
			if *params {
				s.printSection(parameterTable(spec))
			}
		})
	}
	return cmd
}

func generateCommand() command {
	cmd := appSetCommand(&cobra.Command{
		Use: "generate FILE", Short: "Show the applications that an ApplicationSet would generate, without creating them", Args: cobra.ExactArgs(1),
		Example: "  argocd appset generate set.yaml -o yaml",
	})
	output := addOutputFlag(cmd.Command, "wide", "json", "yaml")
	cmd.run = func(s *session, args []string) error {
		sets, err := readManifests[api.ApplicationSet](s, args[0], api.ApplicationSetKind.Kind)
		if err != nil {
			return err
		}
		all := []*api.Application{} // not nil, so that JSON output is [] and not null
		for _, set := range sets {
			set.Namespace = cmp.Or(set.Namespace, s.namespace)
			var apps []*api.Application
			if err := s.post(appSetsRoute+"/generate", set, &apps); err != nil {
				return err
			}
			for _, app := range apps {
				app.APIVersion, app.Kind = api.APIVersion, api.ApplicationKind.Kind
			}
			all = append(all, apps...)
		}
		return s.printApps(all, output)
	}
	return cmd
}
