package argocd

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/config"
	"github.com/gitopsim/gitopsim/sim/internal/check/run"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

const (
	// paramsName is the ConfigMap of Argo CD's command line flags.
	paramsName      = "argocd-cmd-params-cm"
	buildOptionsKey = "kustomize.buildOptions"
)

// trustConfigMaps hold the TLS certificates and the SSH host keys of repositories.
var trustConfigMaps = []string{"argocd-tls-certs-cm", "argocd-ssh-known-hosts-cm"}

// namespaceKeys are the flags that name the other namespaces in which Argo CD looks after apps.
var namespaceKeys = []string{"application.namespaces", "applicationsetcontroller.namespaces"}

// installation is what a rehearsal knows about how Argo CD is set up.
//
// The simulated Argo CD is always in the namespace argocd. If the repository has it elsewhere, the settings
// are copied from there, and its apps are treated as "apps in any namespace".
type installation struct {
	namespace string
	// copied has the settings that have been put into the cluster ahead of their app's sync.
	copied map[apiserver.Ref]state.Object
	// definedInGit has the ConfigMap keys, as "NAME/KEY", for which git is the authority. No guess may touch those.
	definedInGit map[string]bool
}

// isSetting reports whether an object configures Argo CD or the simulation.
func isSetting(object apiserver.Object) bool {
	switch ref := apiserver.RefTo(object); ref.GroupKind().String() {
	case "ConfigMap":
		return ref.Name == api.ConfigMapName || ref.Name == paramsName || slices.Contains(trustConfigMaps, ref.Name)
	case "Secret":
		return object.GetLabels()[api.LabelSecretType] != ""
	default:
		return ref.GroupKind() == api.AppProjectKind || ref.Group == "gitopsim.dev"
	}
}

// IsEssential is true for argocd-cm.
func (e *Engine) IsEssential(ref apiserver.Ref) bool {
	return ref.Kind == "ConfigMap" && ref.Name == api.ConfigMapName
}

// install sets Argo CD up for a stage: its namespace, and the clusters and answers of the configuration.
func (e *Engine) install() error {
	i := &e.installation
	if i.copied == nil {
		i.copied, i.definedInGit = map[apiserver.Ref]state.Object{}, map[string]bool{}
	}
	earlier := i.namespace
	i.namespace = cmp.Or(e.revision.Environment.Installation(), earlier, api.Namespace)
	var objects []*unstructured.Unstructured
	if i.namespace != earlier && i.namespace != api.Namespace {
		objects = append(objects, assume.NewObject("v1", apiserver.Ref{Kind: "Namespace", Name: i.namespace}, nil),
			openProject(api.DefaultProject), e.withNamespace(e.liveConfigMap(paramsName), i.namespace))
	}
	if earlier == "" {
		objects = append(objects, e.objectsFromFacts()...)
	}
	for _, cluster := range e.config.Clusters {
		if !e.revision.Facts.KnowsClusters(e.realInstallation()) {
			objects = append(objects, clusterSecret(cluster))
		}
	}
	for _, object := range objects {
		if err := run.Replace(e.world.Home, object); err != nil {
			return fmt.Errorf("setting up Argo CD: %w", err)
		}
	}
	for _, answer := range assume.FromSpecs(api.GeneratorAnswerKind.Kind, i.namespace, e.config.Answers) {
		if err := run.Apply(e.world.Home, answer); err != nil {
			return fmt.Errorf("the configuration: %w", err)
		}
	}
	return nil
}

// Configure takes Argo CD's settings from an app that is about to sync. Before a change they are put in place
// at once, since a running Argo CD has them already.
func (e *Engine) Configure(app *state.App) {
	i := &e.installation
	relocated, running := i.namespace != api.Namespace, e.revision.Stage != assume.Change && !e.emptyCluster && app.Role != state.Root
	for _, o := range app.Objects {
		if app.Server != api.InClusterServer || o.Ref.Namespace != i.namespace || o.Ref.Group == "gitopsim.dev" || o.Hook != "" || !isSetting(o.Unstructured) {
			continue
		}
		if o.Ref.Kind == "ConfigMap" {
			isPatch := app.Role == state.Root && e.revision.Found.Layout.IsPatch(o.File) && app.Name == o.File
			for _, key := range append([]string{buildOptionsKey}, namespaceKeys...) {
				_, has, _ := unstructured.NestedFieldNoCopy(o.Object, "data", key)
				i.definedInGit[o.Ref.Name+"/"+key] = i.definedInGit[o.Ref.Name+"/"+key] || has || !isPatch
			}
		}
		if (relocated || running) && !o.Same(i.copied[o.Ref]) {
			i.copied[o.Ref] = o
			_ = run.Replace(e.world.Home, e.relocate(o)) // the app's own sync reports a refusal
		}
	}
}

// relocate returns a setting as the simulated Argo CD needs it.
func (e *Engine) relocate(setting state.Object) *unstructured.Unstructured {
	object, namespace := setting.Placed(), e.installation.namespace
	object.SetNamespace(api.Namespace)
	switch {
	case namespace == api.Namespace:
	case setting.Ref.GroupKind() == api.AppProjectKind:
		allowed, _, _ := unstructured.NestedStringSlice(object.Object, "spec", "sourceNamespaces")
		_ = unstructured.SetNestedStringSlice(object.Object, append(allowed, namespace), "spec", "sourceNamespaces") // a malformed project is refused anyway
	case setting.Ref.Name == paramsName:
		return e.withNamespace(object, namespace)
	}
	return object
}

// liveConfigMap returns a copy of one of Argo CD's ConfigMaps, or an empty one.
func (e *Engine) liveConfigMap(name string) *unstructured.Unstructured {
	ref := apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: name}
	if live := e.home().Get(ref); live != nil {
		if copied, err := e.home().Unstructured(live, ""); err == nil {
			return copied
		}
	}
	return assume.NewObject("v1", ref, nil)
}

func (e *Engine) withNamespace(params *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	for _, key := range namespaceKeys {
		appendTo(params, key, ",", namespace)
	}
	return params
}

func appendTo(configMap *unstructured.Unstructured, key, separator, item string) {
	old, _, _ := unstructured.NestedString(configMap.Object, "data", key)
	_ = unstructured.SetNestedField(configMap.Object, strings.TrimPrefix(old+separator+item, separator), "data", key) // malformed data is refused anyway
}

// Needs lists the project and the cluster of an Application, or of those that an ApplicationSet generates, and
// the settings without which the app is ignored or cannot be rendered.
func (e *Engine) Needs(app *state.App) (needs []assume.Need) {
	if !isApp(app.Ref) || app.Absent {
		return nil
	}
	rendered := e.render(app.Ref)
	if rendered == nil {
		return nil
	}
	for i, generated := range rendered.generated {
		for _, need := range e.specNeeds(app, generated) {
			need.By = rendered.Objects[i]
			needs = append(needs, need)
		}
	}
	if rendered.application != nil {
		needs = append(e.specNeeds(app, rendered.application), e.namespaceNeed(app, rendered.application)...)
	}
	if option := rendered.buildOption; option != "" && !e.installation.definedInGit[api.ConfigMapName+"/"+buildOptionsKey] {
		needs = append(needs, assume.Need{
			App: app, Target: assume.TargetOf(api.InClusterServer, assume.Setting, option), Listed: e.realInstallation().KnowsSettings(),
			Text: fmt.Sprintf("argocd-cm has %s in %s, although nothing in git shows that", option, buildOptionsKey),
			Placeholder: func() *unstructured.Unstructured {
				configMap := e.liveConfigMap(api.ConfigMapName)
				appendTo(configMap, buildOptionsKey, " ", option)
				return configMap
			},
		})
	}
	return needs
}

func (e *Engine) specNeeds(app *state.App, application *api.Application) []assume.Need {
	project, destination := projectTarget(application.Spec.ProjectName()), application.Spec.Destination
	needs := []assume.Need{{
		App: app, Target: project, Met: e.home().Get(project.Ref) != nil, Listed: e.revision.Facts.KnowsProjects(e.realInstallation()),
		Text:        "AppProject " + project.Ref.Name + " exists and permits everything, although it is not in git",
		Placeholder: func() *unstructured.Unstructured { return openProject(project.Ref.Name) },
	}}
	if (destination.Name == "") == (destination.Server == "") {
		return needs // Argo CD refuses the destination whatever clusters there are
	}
	cluster := clusterTarget(cmp.Or(destination.Name, destination.Server))
	return append(needs, assume.Need{
		App: app, Target: cluster, Met: e.reconciler().Destination(destination) != "", Certain: app.Wrapped,
		Listed: e.revision.Facts.KnowsClusters(e.realInstallation()),
		Text:   "the cluster " + cluster.Ref.Name + " is registered with Argo CD, and has no labels",
		Placeholder: func() *unstructured.Unstructured {
			return clusterSecret(config.Cluster{Name: cluster.Ref.Name, Server: cmp.Or(strings.TrimRight(destination.Server, "/"), e.addressIn(project.Ref, destination.Name))})
		},
	})
}

// namespaceNeed is the need of an Application outside Argo CD's namespace, if its project allows it there.
func (e *Engine) namespaceNeed(app *state.App, application *api.Application) []assume.Need {
	namespace := app.Ref.Namespace
	if namespace == api.Namespace || namespace == e.installation.namespace || e.installation.definedInGit[paramsName+"/"+namespaceKeys[0]] {
		return nil
	}
	project, err := api.Decode[api.AppProject](e.home().Get(projectTarget(application.Spec.ProjectName()).Ref))
	if err != nil || !matchesAny(project.Spec.SourceNamespaces, namespace) {
		return nil
	}
	params, _ := e.home().Get(apiserver.Ref{Kind: "ConfigMap", Namespace: api.Namespace, Name: paramsName}).(*corev1.ConfigMap)
	return []assume.Need{{
		App: app, Target: assume.TargetOf(api.InClusterServer, assume.Setting, "apps in "+namespace), Listed: e.realInstallation().KnowsSettings(),
		Met:         params != nil && slices.Contains(strings.Split(params.Data[namespaceKeys[0]], ","), namespace),
		Text:        "Argo CD looks after the Applications in the namespace " + namespace + ", which a project lists",
		Placeholder: func() *unstructured.Unstructured { return e.withNamespace(e.liveConfigMap(paramsName), namespace) },
	}}
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, text) // a malformed glob matches nothing
		return matched
	})
}

// addressIn finds in a project's destinations the address that a cluster's name most likely stands for, or "".
func (e *Engine) addressIn(project apiserver.Ref, name string) string {
	decoded, err := api.Decode[api.AppProject](e.home().Get(project))
	if err != nil {
		return ""
	}
	for _, to := range decoded.Spec.Destinations {
		isAddress := to.Server != "" && !strings.ContainsAny(to.Server, "*!")
		if (to.Name == name || to.Name == "") && isAddress && e.reconciler().Destination(api.ApplicationDestination{Server: to.Server}) == "" {
			return strings.TrimRight(to.Server, "/")
		}
	}
	return ""
}

func projectTarget(name string) assume.Target {
	return assume.Target{Server: api.InClusterServer, Ref: apiserver.RefIn(api.AppProjectKind, api.Namespace, name)}
}

func clusterTarget(nameOrAddress string) assume.Target {
	return assume.TargetOf(api.InClusterServer, assume.Cluster, strings.TrimRight(nameOrAddress, "/"))
}

func openProject(name string) *unstructured.Unstructured {
	return assume.NewObject("v1alpha1", projectTarget(name).Ref, map[string]any{"spec": map[string]any{
		"sourceRepos": []any{"*"}, "sourceNamespaces": []any{"*"}, "destinations": []any{map[string]any{"server": "*", "namespace": "*"}},
		"clusterResourceWhitelist": []any{map[string]any{"group": "*", "kind": "*"}},
	}})
}

func clusterSecret(c config.Cluster) *unstructured.Unstructured {
	address := cmp.Or(c.Server, "https://"+c.Name+".invalid")
	if c.Name == api.InClusterName {
		address = cmp.Or(c.Server, api.InClusterServer)
	}
	ref := apiserver.Ref{Kind: "Secret", Namespace: api.Namespace, Name: "cluster-" + assume.ShortHash(c.Name)}
	secret := assume.NewObject("v1", ref, map[string]any{"stringData": map[string]any{"name": c.Name, "server": address}})
	labels := map[string]string{api.LabelSecretType: api.SecretTypeCluster}
	maps.Copy(labels, c.Labels)
	secret.SetLabels(labels)
	secret.SetAnnotations(c.Annotations)
	return secret
}

func secretValue(secret *unstructured.Unstructured, key string) string {
	plain, _, _ := unstructured.NestedString(secret.Object, "stringData", key)
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", key)
	decoded, _ := base64.StdEncoding.DecodeString(encoded) // the API server refuses what is not base64
	return cmp.Or(plain, string(decoded))
}
