package source_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/internal/shortcuts"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

func expectReads(t *testing.T, got []source.Reads, want ...source.Reads) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("reads (-want +got):\n%s", diff)
	}
}

// detectionProbes returns the absent files that are looked for to detect the type of the source in app/, and more.
func detectionProbes(more ...string) []string {
	all := append(more, "app/.argocd-source-shop.yaml", "app/.argocd-source.yaml", "app/Kustomization", "app/kustomization.yaml", "app/kustomization.yml")
	slices.Sort(all)
	return all
}

func TestReadsOfADirectory(t *testing.T) {
	repos := localRepos{}
	service := source.New(source.Options{Repositories: repos})
	app := files{"app/a.yaml": "-> ../lib/a.yaml", "lib/a.yaml": configMap("a"), "app/README.md": "", "app/sub/b.yaml": configMap("b")}
	paths := filetree.Paths{Files: []string{"app/a.yaml", "lib/a.yaml"}, Dirs: []string{"app"}, Missing: detectionProbes("app/Chart.yaml")}
	renderAt := func(head string) uintptr {
		rendered, err := resolveAndRender(service, request(t, "path: app"))
		must(t, err)
		expectReads(t, rendered[0].Reads, source.Reads{RepoURL: shopURL, Revision: head, Paths: paths})
		return reflect.ValueOf(&rendered[0].Manifests[0]).Pointer()
	}
	first := renderAt(repos.commit(t, shopURL, app))
	head := repos.commit(t, shopURL, with(app, "other/c.yaml", ""))
	if renderAt(head) != first {
		t.Error("an unrelated commit was not answered from the cache")
	}
	defer shortcuts.Disable()()
	if renderAt(head) == first {
		t.Error("the cache was used with shortcuts off")
	}
}

func TestReadsOfRefSourcesAndRemoteBases(t *testing.T) {
	const otherURL = "https://git.example.com/org/other.git"
	repos := localRepos{}
	service := source.New(source.Options{Repositories: repos, Offline: true, CacheDir: t.TempDir()})
	other := repos.commit(t, otherURL, with(overlay(""), "env/prod.yaml", "a: b"))
	head := repos.commit(t, shopURL, with(chartOf(), "top/kustomization.yaml", "resources: ['"+otherURL+"/base?ref=main']"))
	chart := "{path: app, helm: {valueFiles: [$values/env/prod.yaml, $values/env/eu/prod.yaml], ignoreMissingValueFiles: true}}"
	rendered, err := resolveAndRender(service, request(t, chart, "{ref: values, repoURL: '"+otherURL+"'}", "path: top"))
	must(t, err)
	expectReads(t, rendered[0].Reads[1:], source.Reads{RepoURL: otherURL, Revision: other,
		Paths: filetree.Paths{Files: []string{"env/prod.yaml"}, Missing: []string{"env/eu/prod.yaml"}}})

	got := map[string][]string{}
	for _, reads := range source.AllReads(rendered) {
		got[reads.RepoURL+" "+reads.Revision] = reads.Files
	}
	if diff := cmp.Diff(map[string][]string{
		shopURL + " " + head:   {"app/Chart.yaml", "app/templates/a.yaml", "top/kustomization.yaml"},
		otherURL + " " + other: {"base/kustomization.yaml", "base/web.yaml", "env/prod.yaml"},
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReadsOfAFailedRender(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  filetree.Paths
	}{
		"no such path":    {files{"other/a.yaml": ""}, filetree.Paths{Missing: []string{"app"}}},
		"symlink outside": {files{"app/a.yaml": "", "other/b": "-> ../../b"}, filetree.Paths{Files: []string{"other/b"}}},
		"broken manifest": {files{"app/a.json": "{"}, filetree.Paths{Files: []string{"app/a.json"}, Dirs: []string{"app"}, Missing: detectionProbes("app/Chart.yaml")}},
	} {
		t.Run(name, func(t *testing.T) {
			repos := localRepos{}
			head := repos.commit(t, shopURL, c.files)
			_, err := resolveAndRender(source.New(source.Options{Repositories: repos}), request(t, "path: app"))
			sourceErr, ok := errors.AsType[*source.Error](err)
			if !ok {
				t.Fatalf("error is %v", err)
			}
			expectReads(t, sourceErr.Reads, source.Reads{RepoURL: shopURL, Revision: head, Paths: c.want})
		})
	}
}
