package assume

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/survey"
)

// Settings returns what a survey and a configuration say of Argo CD itself, as
// objects for the namespace argocd: its ConfigMaps, projects, repositories, clusters and answers.
func Settings(s *survey.Survey, c config.Config) []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	for _, o := range s.Objects() {
		if survey.IsSetting(o) && (o.Ref.Namespace == s.Home || o.Ref.Namespace == api.Namespace) {
			all = append(all, o.Placed())
		}
	}
	if assumesHelm(s) {
		all = append(all, object("v1", apiserver.Ref{Kind: "ConfigMap", Name: api.ConfigMapName}, fields{"data": fields{"kustomize.buildOptions": "--enable-helm"}}))
	}
	for _, cluster := range c.Clusters {
		all = append(all, clusterSecret(cluster))
	}
	for _, o := range all {
		if o.GetKind() != api.GeneratorAnswerKind.Kind {
			o.SetNamespace(api.Namespace)
		}
	}
	return append(all, specs(api.GeneratorAnswerKind.Kind, s.Home, c.Answers)...)
}

// assumesHelm reports whether a repository needs Helm in Kustomize, and has no argocd-cm to say whether it is allowed.
func assumesHelm(s *survey.Survey) bool {
	return s.InflatesCharts && !slices.ContainsFunc(s.Objects(), func(o survey.Object) bool { return survey.IsSetting(o) && o.Ref.Name == api.ConfigMapName })
}

// configured returns the configuration's objects that belong in every cluster.
func configured(c config.Config) []*unstructured.Unstructured {
	return slices.Concat(specs("PodBehavior", "", c.Behaviors), specs("OperatorStandIn", "", c.Operators), specs("WebhookStandIn", "", c.Webhooks))
}

func specs(kind, namespace string, all []config.Spec) (objects []*unstructured.Unstructured) {
	for i, spec := range all {
		// YAML's numbers and times become those of JSON. What cannot is left empty, for its schema to refuse.
		var content fields
		if text, err := json.Marshal(spec); err == nil {
			_ = json.Unmarshal(text, &content)
		}
		ref := apiserver.Ref{Kind: kind, Namespace: namespace, Name: fmt.Sprintf("%s%03d", Configured, i+1)}
		objects = append(objects, object("gitopsim.dev/v1alpha1", ref, fields{"spec": content}))
	}
	return objects
}

// registry has the clusters' names and addresses.
type registry []config.Cluster

func (r registry) find(to api.ApplicationDestination) (server string) {
	for _, c := range r {
		if c.Server == strings.TrimRight(to.Server, "/") || to.Server == "" && c.Name == to.Name {
			return c.Server
		}
	}
	return ""
}

func (r registry) servers() (all []string) {
	for _, c := range r {
		if c.Server != "" && !slices.Contains(all, c.Server) {
			all = append(all, c.Server)
		}
	}
	return all
}

func (in Input) argo() (givens []Given, clusters registry) {
	settings := Settings(in.Survey, in.Config)
	clusters = registry{{Name: api.InClusterName, Server: api.InClusterServer}}
	projects := map[string]*unstructured.Unstructured{}
	for _, o := range settings {
		if o.GetLabels()[api.LabelSecretType] == api.SecretTypeCluster {
			clusters = append(clusters, config.Cluster{Name: secretValue(o, "name"), Server: strings.TrimRight(secretValue(o, "server"), "/")})
		} else if o.GetKind() == api.AppProjectKind.Kind {
			projects[o.GetName()] = o
		}
		given := Given{Server: api.InClusterServer, Object: o}
		if o.GetName() == api.ConfigMapName && assumesHelm(in.Survey) {
			given.Text = "argocd-cm, which is not in git, has --enable-helm in kustomize.buildOptions"
		}
		// Once it runs, Argo CD gets its settings from its apps and from whoever applies the roots.
		if in.Base == nil && !in.Empty || in.Survey.Home != api.Namespace || strings.HasPrefix(o.GetName(), Configured) || given.Text != "" {
			givens = append(givens, given)
		}
	}
	givens = append(givens, in.projects(projects)...)
	for _, app := range in.Survey.Apps {
		if app.Application == nil || in.Empty {
			continue
		}
		if to := app.Application.Spec.Destination; (to.Name == "") != (to.Server == "") && clusters.find(to) == "" && !in.removed(to) {
			cluster := config.Cluster{Name: cmp.Or(to.Name, to.Server), Server: strings.TrimRight(to.Server, "/")}
			cluster.Server = cmp.Or(cluster.Server, addressIn(projects[app.Application.Spec.ProjectName()], to.Name, clusters), addressOf(cluster))
			clusters = append(clusters, cluster)
			givens = append(givens, Given{
				Server: api.InClusterServer, Object: clusterSecret(cluster), Apps: []apiserver.Ref{app.Ref},
				Text: "the cluster " + cluster.Name + " is registered with Argo CD, and has no labels",
			})
		}
	}
	return in.lodge(givens, settings), clusters
}

// removed reports whether the base registered a cluster in git.
func (in Input) removed(to api.ApplicationDestination) bool {
	return in.Base != nil && slices.ContainsFunc(Settings(in.Base, config.Config{}), func(o *unstructured.Unstructured) bool {
		return o.GetLabels()[api.LabelSecretType] == api.SecretTypeCluster &&
			registry{{Name: secretValue(o, "name"), Server: secretValue(o, "server")}}.find(to) != ""
	})
}

// addressIn finds in a project, which may be nil, the address that a cluster's name most likely stands for.
func addressIn(project *unstructured.Unstructured, name string, known registry) string {
	decoded, err := api.Decode[api.AppProject](project)
	if err != nil {
		return ""
	}
	for _, to := range decoded.Spec.Destinations {
		if (to.Name == name || to.Name == "") && to.Server != "" && !strings.ContainsAny(to.Server, "*!") && known.find(to) == "" {
			return strings.TrimRight(to.Server, "/")
		}
	}
	return ""
}

func addressOf(c config.Cluster) string {
	if c.Name == api.InClusterName {
		return cmp.Or(c.Server, api.InClusterServer)
	}
	return cmp.Or(c.Server, "https://"+c.Name+".invalid")
}

func clusterSecret(c config.Cluster) *unstructured.Unstructured {
	ref := apiserver.Ref{Kind: "Secret", Namespace: api.Namespace, Name: Configured + shortHash(c.Name)}
	secret := object("v1", ref, fields{"stringData": fields{"name": c.Name, "server": addressOf(c)}})
	labels := map[string]string{api.LabelSecretType: api.SecretTypeCluster}
	maps.Copy(labels, c.Labels)
	secret.SetLabels(labels)
	secret.SetAnnotations(c.Annotations)
	return secret
}

func secretValue(secret *unstructured.Unstructured, key string) string {
	plain, _, _ := unstructured.NestedString(secret.Object, "stringData", key)
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", key)
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	return cmp.Or(plain, string(decoded))
}

// projects assumes none that a repository lacks if it defines others, unless its base ran with it.
func (in Input) projects(defined map[string]*unstructured.Unstructured) (givens []Given) {
	var needed demand[string]
	for _, app := range in.Survey.Apps {
		project, _, _ := unstructured.NestedString(app.Object.Object, "spec", "project")
		if project != "" && project != api.DefaultProject && defined[project] == nil {
			needed.add(project, app.Ref)
		}
	}
	for _, name := range needed.order {
		given := Given{Server: api.InClusterServer, Object: openProject(name), Apps: needed.apps[name]}
		if slices.Contains(in.Config.Assume.Projects, name) {
			givens = append(givens, given)
		} else if in.presumed(given.Apps) && (len(defined) == 0 || in.Change != nil) {
			given.Text = "AppProject " + name + " exists and permits everything, although it is not in git"
			givens = append(givens, given)
		}
	}
	return givens
}

func openProject(name string) *unstructured.Unstructured {
	return object(api.APIVersion, projectRef(name), fields{"spec": fields{
		"sourceRepos": []any{"*"}, "sourceNamespaces": []any{"*"}, "destinations": []any{fields{"server": "*", "namespace": "*"}},
		"clusterResourceWhitelist": []any{fields{"group": "*", "kind": "*"}},
	}})
}

// lodge lets the simulated Argo CD, which is always in argocd, look after the apps
// in the repository's own home namespace, and in those that its projects invite.
func (in Input) lodge(givens []Given, settings []*unstructured.Unstructured) []Given {
	home, params := in.Survey.Home, apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: survey.ParamsName}
	find := func(ref apiserver.Ref) int {
		return slices.IndexFunc(settings, func(o *unstructured.Unstructured) bool { return apiserver.RefTo(o) == ref })
	}
	var namespaces []string
	for _, o := range settings {
		invited, _, _ := unstructured.NestedStringSlice(o.Object, "spec", "sourceNamespaces")
		if find(params) < 0 && !in.Empty {
			namespaces = append(namespaces, invited...)
		}
		if o.GetKind() == api.AppProjectKind.Kind && home != api.Namespace {
			_ = unstructured.SetNestedStringSlice(o.Object, append(invited, home), "spec", "sourceNamespaces") // a malformed project is refused as it is
		}
	}
	text := "Argo CD looks after the Applications in the namespaces that the projects list"
	if home != api.Namespace {
		namespaces, text = append(namespaces, home), "Argo CD is installed in the namespace "+home
		if find(projectRef("")) < 0 {
			givens = append(givens, Given{Server: api.InClusterServer, Object: openProject(api.DefaultProject)})
		}
		givens = slices.Insert(givens, 0, Given{Server: api.InClusterServer, Object: Namespace(home), IfAbsent: true})
	}
	if len(namespaces) == 0 {
		return givens
	}
	flags := object("v1", params, nil)
	if i := find(params); i >= 0 {
		flags = settings[i].DeepCopy()
	}
	for _, key := range []string{"application.namespaces", "applicationsetcontroller.namespaces"} {
		own, _, _ := unstructured.NestedString(flags.Object, "data", key)
		_ = unstructured.SetNestedField(flags.Object, strings.Trim(own+","+strings.Join(namespaces, ","), ","), "data", key)
	}
	return append(givens, Given{Server: api.InClusterServer, Object: flags, Text: text})
}
