package survey

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// wrap makes up Applications for a folder that has none: one for each chart and
// outermost kustomization, and one for the plain manifests. Of several, a chart gets a namespace
// and a kustomization a cluster, since those are often the same objects for different environments.
func (l *layout) wrap(folderName string) (apps []*api.Application) {
	add := func(folder string, directory *api.ApplicationSourceDirectory) {
		name := strings.TrimPrefix(folder, l.scope+"/")
		if folder == l.scope {
			name = folderName
		}
		apps = append(apps, wrapper(name, api.ApplicationSource{RepoURL: origin.Checkout, Path: folder, Directory: directory}))
	}
	folders, reached := l.outermost()
	for _, chart := range l.charts {
		if l.chartOf(chart) == "" && !slices.ContainsFunc(folders, func(f string) bool { return within(chart, f) }) {
			folders = append(folders, chart)
		}
	}
	for _, folder := range folders {
		add(folder, nil)
	}
	var plain []string
	for _, file := range l.manifests {
		relative := strings.TrimPrefix(file, l.scope+"/")
		_, kustomized := l.kustomizations[path.Dir(file)]
		used := slices.ContainsFunc(folders, func(f string) bool { return within(file, f) || slices.Contains(reached[f], file) })
		if !kustomized && !used && !asideFolder.MatchString(relative) && !strings.Contains("/"+relative, "/templates/") {
			plain = append(plain, strings.ReplaceAll(glob.QuoteMeta(relative), ",", `\,`))
		}
	}
	if len(plain) > 0 {
		add(l.scope, &api.ApplicationSourceDirectory{Recurse: true, Include: "{" + strings.Join(plain, ",") + "}"})
	}
	for _, app := range apps {
		switch folder := app.Spec.Source.Path; {
		case len(apps) == 1 || folder == l.scope:
		case slices.Contains(l.charts, folder):
			app.Spec.Destination.Namespace = app.Name
		default:
			app.Spec.Destination.Server, app.Spec.Destination.Name = "", app.Name
		}
	}
	return apps
}

func wrapper(name string, source api.ApplicationSource) *api.Application {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	const longestRelease = 53
	if name = strings.Trim(name[max(0, len(name)-longestRelease):], "-"); name == "" {
		name = "app"
	}
	return &api.Application{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: api.Namespace, Finalizers: []string{api.FinalizerResources}},
		Spec: api.ApplicationSpec{
			Project: api.DefaultProject, Source: &source,
			Destination: api.ApplicationDestination{Server: api.InClusterServer, Namespace: metav1.NamespaceDefault},
			SyncPolicy:  &api.SyncPolicy{Automated: &api.SyncPolicyAutomated{Prune: new(true), SelfHeal: new(true)}},
		},
	}
}

func wrapped(app *api.Application) string {
	return fmt.Sprintf("there is no Application, so %s is deployed by one named %s, with automated sync, prune and selfHeal", app.Spec.Source.Path, app.Name)
}
