package argocd

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim"
)

const (
	appsRoute     = "/api/apps"
	projectsRoute = "/api/projects"
	appSetsRoute  = "/api/appsets"
)

// session holds the state of one run of a command.
type session struct {
	ctx         context.Context
	cluster     Cluster
	in          io.Reader
	out, errOut io.Writer
	// namespace is the value of -N, which applies to unqualified names. If it is empty, names are looked up in
	// Argo CD's namespace and lists cover all namespaces.
	namespace string
	// printedClockNotice is set once the user has been told that the command advances the clock.
	printedClockNotice bool
}

func newSession(cmd *cobra.Command, cluster Cluster) *session {
	s := &session{ctx: cmd.Context(), cluster: cluster, in: cmd.InOrStdin(), out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr()}
	if flag := cmd.Flags().ShorthandLookup("N"); flag != nil {
		s.namespace = flag.Value.String()
	}
	return s
}

// appCommand returns a command whose arguments are Application names.
func appCommand(cmd *cobra.Command) command {
	cmd.Flags().StringP("app-namespace", "N", "", "`namespace` of the application")
	return command{Command: cmd, listRoute: appsRoute}
}

func (s *session) get(path string, response any) error {
	return s.cluster.Call(s.ctx, http.MethodGet, path, nil, response)
}

func (s *session) post(path string, request, response any) error {
	return s.cluster.Call(s.ctx, http.MethodPost, path, request, response)
}

// splitName splits "team/web" into namespace and name. A name such as "web" gets the default namespace.
func (s *session) splitName(qualified string) (namespace, name string) {
	if namespace, name, ok := strings.Cut(qualified, "/"); ok {
		return namespace, name
	}
	return cmp.Or(s.namespace, api.Namespace), qualified
}

func (s *session) appRoute(app string) string {
	namespace, name := s.splitName(app)
	return appsRoute + "/" + url.PathEscape(namespace) + "/" + url.PathEscape(name)
}

// postAction requests an action, such as "sync" or "refresh", on an Application.
func (s *session) postAction(app, verb string, request any) error {
	return s.post(s.appRoute(app)+"/"+verb, request, &struct{}{})
}

// inspect fetches an Application and its report. It fills in the health of each resource, which the stored
// Application usually omits.
func (s *session) inspect(app string, revisions ...string) (*sim.Inspection, error) {
	var inspection sim.Inspection
	if err := s.get(s.appRoute(app)+"?"+url.Values{"revision": revisions}.Encode(), &inspection); err != nil {
		return nil, err
	}
	health := map[apiserver.Ref]api.HealthStatus{}
	for _, resource := range inspection.Report.Resources {
		health[resource.Ref] = resource.Health
	}
	for i, resource := range inspection.Application.Status.Resources {
		if known := health[refOf(resource)]; known.Status != "" {
			inspection.Application.Status.Resources[i].Health = &known
		}
	}
	return &inspection, nil
}

func refOf(r api.ResourceStatus) apiserver.Ref {
	return apiserver.Ref{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// list returns the objects of a route that are in the session's namespace and match the label selector.
func list[T metav1.Object](s *session, route, selector string) ([]T, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, errorf("error parsing the selector: %v", err)
	}
	var all []T
	if err := s.get(route, &all); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(item T) bool {
		return s.namespace != "" && item.GetNamespace() != s.namespace || !parsed.Matches(labels.Set(item.GetLabels()))
	}), nil
}

// find returns the object with the given name from the objects of a route.
func find[T metav1.Object](s *session, route, resource, qualified string) (found T, err error) {
	namespace, name := s.splitName(qualified)
	var all []T
	if err := s.get(route, &all); err != nil {
		return found, err
	}
	i := slices.IndexFunc(all, func(item T) bool { return item.GetNamespace() == namespace && item.GetName() == name })
	if i < 0 {
		return found, errorf("rpc error: code = NotFound desc = %s.%s %q not found", resource, api.Group, name)
	}
	return all[i], nil
}

// completionNames returns the names of a route's objects. It ignores errors, because shell completion cannot
// show them.
func (s *session) completionNames(route string) []string {
	all, _ := list[*metav1.PartialObjectMetadata](s, route, "")
	var names []string
	for _, item := range all {
		names = append(names, strings.TrimPrefix(item.Namespace+"/"+item.Name, api.Namespace+"/"))
	}
	return names
}

// selectApps returns the names if there are any. Otherwise it returns the Applications that match the label
// selector and the projects.
func (s *session) selectApps(names []string, selector string, projects []string) ([]string, error) {
	switch filtered := selector != "" || len(projects) > 0; {
	case len(names) > 0 && selector != "":
		return nil, failuref("Cannot use selector option when application name(s) passed as argument(s)")
	case len(names) > 0:
		return names, nil
	case !filtered:
		return nil, failuref("give an application name, or select applications with --selector")
	}
	apps, err := list[*api.Application](s, appsRoute, selector)
	if err != nil {
		return nil, err
	}
	for _, app := range apps {
		if matchesFilter(projects, app.Spec.ProjectName()) {
			names = append(names, app.QualifiedName())
		}
	}
	if len(names) == 0 {
		return nil, failuref("No matching apps found for filter: selector %q, projects %v", selector, projects)
	}
	return names, nil
}

// matchesFilter reports whether the filter is empty or contains the value.
func matchesFilter(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}
