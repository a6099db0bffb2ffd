package argocd

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// wrapperAnnotation marks an Application that nobody wrote.
const wrapperAnnotation = "gitopsim.dev/wrapper"

func isWrapper(root *discover.Root) bool {
	return len(root.Objects) == 1 && root.Objects[0].GetAnnotations()[wrapperAnnotation] != ""
}

// wrap makes up Applications for a folder that has none: one for each chart and each outermost kustomization,
// and one for the plain manifests. If there are several, a chart gets a namespace of its own and a kustomization
// a cluster, since those often hold the same objects for different environments.
func (f *Finder) wrap(found *discover.Found) (roots []*discover.Root, err error) {
	layout := found.Layout
	folders := layout.OutermostKustomizations()
	for _, chart := range layout.Charts {
		if layout.ChartOf(chart) == "" && !slices.ContainsFunc(folders, func(folder string) bool { return discover.Within(chart, folder) }) {
			folders = append(folders, chart)
		}
	}
	var sources []api.ApplicationSource
	for _, folder := range folders {
		sources = append(sources, api.ApplicationSource{RepoURL: origin.Checkout, Path: folder})
	}
	if plain := f.plainManifests(layout, folders); len(plain) > 0 {
		directory := &api.ApplicationSourceDirectory{Recurse: true, Include: "{" + strings.Join(plain, ",") + "}"}
		sources = append(sources, api.ApplicationSource{RepoURL: origin.Checkout, Path: f.Scope, Directory: directory})
	}
	for _, source := range sources {
		app := f.wrapperFor(source)
		switch {
		case len(sources) == 1 || source.Path == f.Scope:
		case slices.Contains(layout.Charts, source.Path):
			app.Spec.Destination.Namespace = app.Name
		default:
			app.Spec.Destination.Server, app.Spec.Destination.Name = "", app.Name
		}
		object, err := api.Encode(app)
		if err != nil {
			return nil, err
		}
		roots = append(roots, &discover.Root{
			Source: discover.Source{Path: source.Path}, Key: source.Path, Named: true, Entry: path.Join(source.Path, "*"),
			Objects: []state.Object{{Ref: apiserver.RefTo(object), Unstructured: object}},
		})
		found.Assumptions = append(found.Assumptions, fmt.Sprintf(
			"there is no Application, so %s is deployed by one named %s, with automated sync, prune and selfHeal", source.Path, app.Name))
	}
	return roots, nil
}

// plainManifests returns, as globs from the scope, the manifests that none of some charts and kustomizations holds.
func (f *Finder) plainManifests(layout *discover.Layout, folders []string) (globs []string) {
	var inputs []discover.Inputs
	for _, folder := range folders {
		inputs = append(inputs, discover.InputsOf(f.Files, folder))
	}
	for _, file := range layout.Manifests {
		relative := strings.TrimPrefix(file, f.Scope+"/")
		held := layout.HasKustomization(path.Dir(file)) || slices.ContainsFunc(inputs, func(in discover.Inputs) bool { return in.Has(file) }) ||
			slices.ContainsFunc(folders, func(folder string) bool { return discover.Within(file, folder) })
		if !held && layout.UndeployedFolder(file) == "" && !strings.Contains("/"+relative, "/templates/") {
			globs = append(globs, strings.ReplaceAll(glob.QuoteMeta(relative), ",", `\,`))
		}
	}
	return globs
}

func (f *Finder) wrapperFor(source api.ApplicationSource) *api.Application {
	name := strings.TrimPrefix(source.Path, f.Scope+"/")
	if source.Path == f.Scope {
		name = f.Name
	}
	return &api.Application{
		ObjectMeta: metav1.ObjectMeta{
			Name: appNameFor(name), Namespace: api.Namespace, Finalizers: []string{api.FinalizerResources},
			Annotations: map[string]string{wrapperAnnotation: "true"},
		},
		Spec: api.ApplicationSpec{
			Project: api.DefaultProject, Source: &source,
			Destination: api.ApplicationDestination{Server: api.InClusterServer, Namespace: metav1.NamespaceDefault},
			SyncPolicy:  &api.SyncPolicy{Automated: &api.SyncPolicyAutomated{Prune: new(true), SelfHeal: new(true)}},
		},
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// appNameFor makes a name for an Application, and so for a Helm release, out of a path.
func appNameFor(folder string) string {
	const longestRelease = 53
	name := notInName.ReplaceAllString(strings.ToLower(folder), "-")
	if name = strings.Trim(name[max(0, len(name)-longestRelease):], "-"); name == "" {
		return "app"
	}
	return name
}
