package argocd

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

type projectFlags struct {
	api.AppProjectSpec
	destinations                    []string
	allowCluster, denyCluster       []string
	allowNamespaced, denyNamespaced []string
	orphans, warn                   bool
}

func createProjectCommand() command {
	cmd := command{Command: &cobra.Command{
		Use: "create PROJECT", Short: "Create a project", Args: cobra.MaximumNArgs(1),
		Example: "  argocd proj create shop -s 'https://git.example.com/shop/*' -d https://kubernetes.default.svc,shop --allow-cluster-resource /Namespace",
	}}
	f, o := cmd.Flags(), &projectFlags{}
	f.StringVar(&o.Description, "description", "", "a description of the project")
	f.StringArrayVarP(&o.SourceRepos, "src", "s", nil, "a permitted repository `URL` (repeatable)")
	f.StringArrayVarP(&o.destinations, "dest", "d", nil, "a permitted `SERVER,NAMESPACE` (repeatable)")
	f.StringSliceVar(&o.SourceNamespaces, "source-namespaces", nil, "other namespaces whose applications may use the project")
	f.StringArrayVar(&o.allowCluster, "allow-cluster-resource", nil, "a permitted cluster-scoped `GROUP/KIND[/NAME]` (repeatable)")
	f.StringArrayVar(&o.denyCluster, "deny-cluster-resource", nil, "a forbidden cluster-scoped `GROUP/KIND[/NAME]` (repeatable)")
	f.StringArrayVar(&o.allowNamespaced, "allow-namespaced-resource", nil, "a permitted namespaced `GROUP/KIND` (repeatable)")
	f.StringArrayVar(&o.denyNamespaced, "deny-namespaced-resource", nil, "a forbidden namespaced `GROUP/KIND` (repeatable)")
	f.BoolVar(&o.orphans, "orphaned-resources", false, "monitor destination namespaces for objects that belong to no application")
	f.BoolVar(&o.warn, "orphaned-resources-warn", false, "monitor orphaned resources, and add a warning condition to applications")
	file, upsert := f.StringP("file", "f", "", "read projects from this `file`; - is standard input"), f.Bool("upsert", false, "update the project if it already exists with a different spec")
	cmd.run = func(s *session, args []string) (err error) {
		projects := []*api.AppProject{{}}
		switch {
		case *file != "":
			projects, err = readManifests[api.AppProject](s, *file, api.AppProjectKind.Kind)
		case len(args) == 0:
			err = failuref("give a project name, or a file with --file")
		default:
			projects[0].Name = args[0]
			projects[0].Spec, err = o.spec()
		}
		for i := 0; err == nil && i < len(projects); i++ {
			err = s.post(projectsRoute, map[string]any{"project": projects[i], "upsert": *upsert}, &createResponse{})
		}
		return err
	}
	return cmd
}

func (o *projectFlags) spec() (api.AppProjectSpec, error) {
	spec := o.AppProjectSpec
	for _, destination := range o.destinations {
		server, namespace, ok := strings.Cut(destination, ",")
		if !ok {
			return spec, failuref("Expected destination of the form: server,namespace. Received: %s", destination)
		}
		spec.Destinations = append(spec.Destinations, api.ApplicationDestination{Server: server, Namespace: namespace})
	}
	spec.ClusterResourceWhitelist, spec.ClusterResourceBlacklist = parseClusterRules(o.allowCluster), parseClusterRules(o.denyCluster)
	spec.NamespaceResourceWhitelist, spec.NamespaceResourceBlacklist = parseGroupKinds(o.allowNamespaced), parseGroupKinds(o.denyNamespaced)
	if o.orphans || o.warn {
		spec.OrphanedResources = &api.OrphanedResources{Warn: &o.warn}
	}
	return spec, nil
}

// parseClusterRules parses values of the forms "KIND", "GROUP/KIND" and "GROUP/KIND/NAME".
func parseClusterRules(given []string) (rules []api.ClusterResourceRule) {
	for _, text := range given {
		group, rest, grouped := strings.Cut(text, "/")
		if !grouped {
			group, rest = "", text
		}
		kind, name, _ := strings.Cut(rest, "/")
		rules = append(rules, api.ClusterResourceRule{Group: group, Kind: kind, Name: name})
	}
	return rules
}

func parseGroupKinds(given []string) (kinds []metav1.GroupKind) {
	for _, rule := range parseClusterRules(given) {
		kinds = append(kinds, metav1.GroupKind{Group: rule.Group, Kind: rule.Kind})
	}
	return kinds
}

// projectRules holds a project's rules, formatted for printing.
type projectRules struct{ destinations, allowed, denied, keys, accounts []string }

func formatRules(spec *api.AppProjectSpec) projectRules {
	return projectRules{
		destinations: mapToStrings(spec.Destinations, func(d api.ApplicationDestination) string { return cmp.Or(d.Server, d.Name) + "," + d.Namespace }),
		allowed:      mapToStrings(spec.ClusterResourceWhitelist, func(r api.ClusterResourceRule) string { return r.Group + "/" + r.Kind }),
		denied:       mapToStrings(spec.NamespaceResourceBlacklist, func(k metav1.GroupKind) string { return k.Group + "/" + k.Kind }),
		keys:         mapToStrings(spec.SignatureKeys, func(k api.SignatureKey) string { return k.KeyID }),
		accounts: mapToStrings(spec.DestinationServiceAccounts, func(a api.DestinationServiceAccount) string {
			return a.Server + "," + a.Namespace + "," + a.DefaultServiceAccount
		}),
	}
}

func listProjectsCommand() command {
	cmd := command{Command: &cobra.Command{Use: "list", Short: "List projects", Args: cobra.NoArgs, Example: "  argocd proj list"}}
	output := addOutputFlag(cmd.Command, "wide", "name", "json", "yaml")
	cmd.run = func(s *session, _ []string) error {
		projects, err := list[*api.AppProject](s, projectsRoute, "")
		if err != nil {
			return err
		}
		t := table{{
			"NAME", "DESCRIPTION", "DESTINATIONS", "SOURCES", "CLUSTER-RESOURCE-WHITELIST", "NAMESPACE-RESOURCE-BLACKLIST",
			"SIGNATURE-KEYS", "ORPHANED-RESOURCES", "DESTINATION-SERVICE-ACCOUNTS",
		}}
		for _, p := range projects {
			r := formatRules(&p.Spec)
			t.add(p.Name, p.Spec.Description, itemOrCount(r.destinations, "destinations"), itemOrCount(p.Spec.SourceRepos, "repos"), itemOrCount(r.allowed, "resources"),
				formatCount(r.denied, "resources"), formatCount(r.keys, "key(s)"), formatOrphanPolicy(p.Spec.OrphanedResources), itemOrCount(r.accounts, "destinationServiceAccounts"))
		}
		return s.printList(projects, t, output)
	}
	return cmd
}

func itemOrCount(items []string, noun string) string {
	if len(items) == 1 {
		return items[0]
	}
	return formatCount(items, noun)
}

func formatCount(items []string, noun string) string {
	if len(items) == 0 {
		return none
	}
	return fmt.Sprint(len(items), " ", noun)
}

func formatOrphanPolicy(policy *api.OrphanedResources) string {
	if policy == nil {
		return "disabled"
	}
	details := fmt.Sprint("warn=", policy.Warn != nil && *policy.Warn)
	if len(policy.Ignore) > 0 {
		details += fmt.Sprint(", ignored ", len(policy.Ignore))
	}
	return "enabled (" + details + ")"
}

func getProjectCommand() command {
	cmd := command{listRoute: projectsRoute, Command: &cobra.Command{
		Use: "get PROJECT", Short: "Show a project's rules", Args: cobra.ExactArgs(1), Example: "  argocd proj get default",
	}}
	output := addOutputFlag(cmd.Command, "wide", "json", "yaml")
	cmd.run = func(s *session, args []string) error {
		project, err := find[*api.AppProject](s, projectsRoute, "appprojects", args[0])
		if err != nil {
			return err
		}
		return output.print(s.out, project, func() { printProject(s.out, project) })
	}
	return cmd
}

func printProject(out io.Writer, p *api.AppProject) {
	printer, r := fieldPrinter{out, 29}, formatRules(&p.Spec)
	printer.field("Name:", p.Name)
	printer.field("Description:", p.Spec.Description)
	printer.list("Destinations:", r.destinations)
	printer.list("Repositories:", p.Spec.SourceRepos)
	printer.list("Source Namespaces:", p.Spec.SourceNamespaces)
	printer.list("Allowed Cluster Resources:", r.allowed)
	printer.list("Denied Namespaced Resources:", r.denied)
	printer.field("Signature keys:", cmp.Or(strings.Join(r.keys, ", "), none))
	printer.field("Orphaned Resources:", formatOrphanPolicy(p.Spec.OrphanedResources))
}

func deleteProjectCommand() command {
	return command{
		listRoute: projectsRoute,
		Command:   &cobra.Command{Use: "delete PROJECT...", Short: "Delete projects that no application uses", Args: cobra.MinimumNArgs(1), Example: "  argocd proj delete shop"},
		run: func(s *session, args []string) error {
			for _, name := range args {
				if err := s.post(projectsRoute+"/"+url.PathEscape(name)+"/delete", nil, &struct{}{}); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
