package facts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/secrets"
)

const paramsName = "argocd-cmd-params-cm"

// comment matches a line of a setting that is only a comment, in Lua or in YAML. It leaves alone the lines that open or
// close a Lua block comment, and a command's flags.
var comment = regexp.MustCompile(`(?m)^[ \t]*(--|#) [^\]\n]*\n`)

// ArgoCD is one installation of Argo CD.
type ArgoCD struct {
	Namespace string `yaml:"namespace"`
	// Settings has the keys that decide how apps are synced, by the name of their ConfigMap.
	Settings map[string]map[string]string `yaml:"settings,omitempty"`
	Projects []Manifest                   `yaml:"projects,omitempty"`
	Clusters []Cluster                    `yaml:"clusters,omitempty"`
	// Repositories has those that are scoped to a project, which permits them without listing them.
	Repositories []Repository `yaml:"repositories,omitempty"`
}

// Cluster is a cluster that is registered with Argo CD, without the way to log in to it.
type Cluster struct {
	Secret           string            `yaml:"secret"`
	Name             string            `yaml:"name"`
	Server           string            `yaml:"server"`
	Project          string            `yaml:"project,omitempty"`
	Namespaces       string            `yaml:"namespaces,omitempty"`
	ClusterResources bool              `yaml:"clusterResources,omitempty"`
	Labels           map[string]string `yaml:"labels,omitempty"`
	// Annotations has the values only of those that an ApplicationSet mentions.
	Annotations map[string]string `yaml:"annotations,omitempty"`
}

// Repository is a repository of one project, without its login.
type Repository struct {
	Secret  string `yaml:"secret"`
	URL     string `yaml:"url"`
	Project string `yaml:"project"`
}

func (f *Facts) checkArgoCD() error {
	for _, a := range f.ArgoCD {
		switch {
		case a.Namespace == "":
			return errors.New("argocd: each entry needs a namespace")
		case slices.ContainsFunc(a.Clusters, func(c Cluster) bool { return c.Secret == "" || c.Server == "" }):
			return fmt.Errorf("argocd: each cluster in %s needs a secret and a server", a.Namespace)
		case slices.ContainsFunc(a.Projects, func(m Manifest) bool {
			return m.shared().GetKind() != api.AppProjectKind.Kind || m.shared().GetName() == ""
		}):
			return fmt.Errorf("argocd: each project in %s needs the kind AppProject and a name", a.Namespace)
		}
	}
	return nil
}

// ArgoCDIn returns the installation in a namespace or, failing that, the only one. It returns nil if there is neither.
func (f *Facts) ArgoCDIn(namespace string) *ArgoCD {
	if f == nil {
		return nil
	}
	if i := slices.IndexFunc(f.ArgoCD, func(a ArgoCD) bool { return a.Namespace == namespace }); i >= 0 || len(f.ArgoCD) == 1 {
		return &f.ArgoCD[max(i, 0)]
	}
	return nil
}

// Objects returns the installation's ConfigMaps, projects and Secrets, in the namespace of the simulated Argo CD.
func (a *ArgoCD) Objects() (objects []*unstructured.Unstructured) {
	newSecret := func(name, sort string, labels, data map[string]string) *unstructured.Unstructured {
		secret := newObject(apiserver.RefIn(secretKind, api.Namespace, name), "stringData", data)
		all := map[string]string{api.LabelSecretType: sort}
		maps.Copy(all, labels)
		secret.SetLabels(all)
		return secret
	}
	for _, name := range slices.Sorted(maps.Keys(a.Settings)) {
		configMap := newObject(apiserver.RefIn(configMapKind, api.Namespace, name), "data", a.Settings[name])
		configMap.SetLabels(map[string]string{"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "argocd"})
		objects = append(objects, configMap)
	}
	for _, manifest := range a.Projects {
		project := manifest.Object()
		project.SetNamespace(api.Namespace)
		objects = append(objects, project)
	}
	for _, c := range a.Clusters {
		data := map[string]string{"name": c.Name, "server": c.Server, "project": c.Project, "namespaces": c.Namespaces, "clusterResources": fmt.Sprint(c.ClusterResources)}
		secret := newSecret(c.Secret, api.SecretTypeCluster, c.Labels, data)
		secret.SetAnnotations(c.Annotations)
		objects = append(objects, secret)
	}
	for _, r := range a.Repositories {
		objects = append(objects, newSecret(r.Secret, secretTypeRepository, nil, map[string]string{"url": r.URL, "project": r.Project}))
	}
	return objects
}

// argoCDObjects returns the objects of the installation that a simulated cluster's own Argo CD stands for.
func (f *Facts) argoCDObjects() []*unstructured.Unstructured {
	if a := f.ArgoCDIn(api.Namespace); a != nil {
		return a.Objects()
	}
	return nil
}

const secretTypeRepository = "repository"

func isArgoCDSetting(secret *unstructured.Unstructured, key string) bool {
	return secret.GetLabels()[api.LabelSecretType] != "" && secrets.IsSetting(key)
}

// argoCDCollector gathers the installations of Argo CD. Its maps are by namespace, and then by name.
type argoCDCollector struct {
	settings     map[string]map[string]map[string]string
	projects     map[string]map[string]Manifest
	clusters     map[string]map[string]Cluster
	repositories map[string]map[string]Repository
	// sets has the specs of all ApplicationSets, as JSON.
	sets strings.Builder
}

func put[T any](byNamespace *map[string]map[string]T, object *unstructured.Unstructured, value T) {
	if *byNamespace == nil {
		*byNamespace = map[string]map[string]T{}
	}
	if (*byNamespace)[object.GetNamespace()] == nil {
		(*byNamespace)[object.GetNamespace()] = map[string]T{}
	}
	(*byNamespace)[object.GetNamespace()][object.GetName()] = value
}

// visit is shown every Secret and ConfigMap.
func (a *argoCDCollector) visit(object *unstructured.Unstructured, data map[string]string) {
	name, isSecret := object.GetName(), object.GetKind() == secretKind.Kind
	switch sort := object.GetLabels()[api.LabelSecretType]; {
	case object.GetKind() == configMapKind.Kind && (name == api.ConfigMapName || name == paramsName):
		maps.DeleteFunc(data, func(key, _ string) bool { return !reconciler.IsSyncSetting(name, key) })
		put(&a.settings, object, data)
	case isSecret && sort == api.SecretTypeCluster && data["server"] != "":
		put(&a.clusters, object, Cluster{
			Secret: name, Name: data["name"], Server: data["server"], Project: data["project"], Namespaces: data["namespaces"],
			ClusterResources: data["clusterResources"] == "true", Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		})
	case isSecret && sort == secretTypeRepository && data["project"] != "":
		put(&a.repositories, object, Repository{Secret: name, URL: data["url"], Project: data["project"]})
	}
}

func (c *collector) collectArgoCD(ctx context.Context) error {
	// A project's roles list its tokens.
	project := recordedKind{fields: "metadata.labels spec", trim: func(m Manifest) {
		unstructured.RemoveNestedField(m, "spec", "roles")
		unstructured.RemoveNestedField(m, "spec", "description")
	}}
	_, err := c.each(ctx, api.AppProjectKind, func(object *unstructured.Unstructured) { put(&c.argoCD.projects, object, project.reduce(object)) })
	if sets, served := c.resources[api.ApplicationSetKind]; served && err == nil && len(c.argoCD.clusters) > 0 {
		_, err = c.list(ctx, sets, "", func(set *unstructured.Unstructured) {
			spec, _ := json.Marshal(set.Object["spec"]) // it was JSON a moment ago
			c.argoCD.sets.Write(spec)
		})
	}
	return err
}

// installations returns one for each namespace that has argocd-cm or a project.
func (a *argoCDCollector) installations(s scrubber) (all []ArgoCD) {
	namespaces := slices.Concat(slices.Collect(maps.Keys(a.settings)), slices.Collect(maps.Keys(a.projects)))
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		found := ArgoCD{
			Namespace: namespace, Settings: a.settings[namespace], Projects: sortedValues(a.projects[namespace]),
			Clusters: sortedValues(a.clusters[namespace]), Repositories: sortedValues(a.repositories[namespace]),
		}
		for _, data := range found.Settings {
			for key, value := range data {
				data[key] = s.text("", comment.ReplaceAllString(value, ""))
			}
		}
		for _, project := range found.Projects {
			project.shared().SetLabels(s.labels(project.shared().GetLabels()))
			s.value("spec", project["spec"])
		}
		for i, c := range found.Clusters {
			delete(c.Labels, api.LabelSecretType)
			c.Name, c.Server, c.Labels, c.Annotations = withoutLogins(c.Name), withoutLogins(c.Server), s.labels(c.Labels), a.annotationsOf(c, s)
			found.Clusters[i] = c
		}
		for i, r := range found.Repositories {
			found.Repositories[i].URL = withoutLogins(r.URL)
		}
		all = append(all, found)
	}
	return all
}

// annotationsOf returns a cluster's annotations. Cluster generators pass them to templates, but anything may be in
// them, so a value is kept only if an ApplicationSet mentions its key.
func (a *argoCDCollector) annotationsOf(c Cluster, s scrubber) map[string]string {
	kept, sets := map[string]string{}, a.sets.String()
	for key, value := range c.Annotations {
		switch {
		case key == corev1.LastAppliedConfigAnnotation, strings.HasPrefix(key, "argocd.argoproj.io/"):
		case strings.Contains(sets, "annotations."+key), strings.Contains(sets, `annotations \"`+key+`\"`):
			kept[key] = s.text(key, value)
		default:
			kept[key] = secrets.Hidden
		}
	}
	return kept
}

// KnowsProjects reports whether the facts list all the projects of an installation, which may be nil.
func (f *Facts) KnowsProjects(a *ArgoCD) bool {
	return a != nil && !slices.ContainsFunc(f.NotKnown, func(gap Gap) bool {
		return gap.Kind == api.AppProjectKind.String() && !slices.Contains(gap.ExceptIn, a.Namespace)
	})
}

// KnowsClusters reports whether the facts list all the clusters of an installation, which may be nil.
func (f *Facts) KnowsClusters(a *ArgoCD) bool { return a != nil && f.Knows(secretKind, a.Namespace) }

// KnowsSettings reports whether the facts have the settings of an installation, which may be nil.
func (a *ArgoCD) KnowsSettings() bool { return a != nil && a.Settings[api.ConfigMapName] != nil }
