package source_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/google/go-cmp/cmp"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
)

func TestResolve(t *testing.T) {
	var refs source.Refs
	must(t, json.Unmarshal([]byte(`{"git": {"HEAD": "head", "refs/heads/main": "main", "refs/heads/both": "branch", "refs/tags/both": "tag", "refs/heads/2.x": "maintenance",
		"refs/tags/v1.2.0": "1.2", "refs/tags/v1.10.0": "1.10", "refs/tags/v1.11.0-rc1": "rc", "refs/tags/web/1.0.0": "web", "refs/heads/abcdef1": "hex", "refs/pull/1/head": "pull"}}`), &refs))
	sha := strings.Repeat("a", 40)
	for _, c := range []struct{ revision, prefix, want string }{
		{"", "", "head"}, {"HEAD", "", "head"}, {"main", "", "main"}, {"refs/heads/main", "", "main"}, {"both", "", "branch"}, {"refs/tags/both", "", "tag"},
		{"pull/1/head", "", "pull"}, {sha, "", sha}, {"v1.2.0", "", "1.2"}, {"1.*", "", "1.10"}, {"<1.5", "", "1.2"}, {">=1.0.0-0", "", "rc"},
		{"2.x", "", "maintenance"}, {"1.*", "web/", "web"}, {"abcdef1", "", "hex"}, {"abcdef2", "", "abcdef2"},
		{"stable", "", "unknown revision: unable to resolve 'stable' to a commit SHA"}, {"1.2.0", "", "unknown revision: unable to resolve '1.2.0' to a commit SHA"},
	} {
		got, err := source.Resolve(api.ApplicationSource{TargetRevision: c.revision, TagPrefix: c.prefix}, refs)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q with the prefix %q is %q, want %q", c.revision, c.prefix, got, c.want)
		}
	}
}

func TestRevisionsOfALocalRepository(t *testing.T) {
	repos := localRepos{shopURL: memory.NewStorage()}
	service := source.New(source.Options{Repositories: repos})
	outcome{err: "unable to resolve 'HEAD' to a commit SHA"}.expect(t, service, request(t, "path: app"))

	first := repos.commit(t, shopURL, chartOf("v: '{{ .Values.v }}'"))
	annotatedTag(t, repos[shopURL], "v1", first)
	repos.commit(t, shopURL, chartOf("v: later"))
	for _, revision := range []string{"v1", first, first[:9]} {
		r := request(t, "{path: app, targetRevision: '"+revision+"', helm: {parameters: [{name: v, value: $ARGOCD_APP_REVISION $ARGOCD_APP_REVISION_SHORT $ARGOCD_APP_REVISION_SHORT_8 $ARGOCD_APP_SOURCE_TARGET_REVISION}]}}")
		outcome{names: "a", has: "data: {v: " + strings.Join([]string{first, first[:7], first[:8], revision}, " ") + "}"}.expect(t, service, r)
	}
	outcome{err: "unable to resolve 'abcdef123' to a commit SHA"}.expect(t, service, request(t, "{path: app, targetRevision: abcdef123}"))
	outcome{err: "cannot reference a different revision of the same repository"}.expect(t, service,
		request(t, "{path: app, helm: {valueFiles: [$old/v.yaml]}}", "{ref: old, targetRevision: v1}"))
}

func TestACommitRendersOnlyWhatItTouches(t *testing.T) {
	repos := localRepos{}
	service := source.New(source.Options{Repositories: repos})
	object := func(all files, src string) map[string]any {
		head := repos.commit(t, shopURL, all)
		rendered, err := resolveAndRender(service, request(t, src))
		must(t, err)
		if rendered[0].Revision != head {
			t.Errorf("revision is %s, want %s", rendered[0].Revision, head)
		}
		return rendered[0].Manifests[0].Object
	}
	const optional = "{path: app, helm: {valueFiles: [../env/prod.yaml], ignoreMissingValueFiles: true}}"
	chart := chartOf(allValues)
	for _, c := range []struct {
		name, source  string
		before, after files
		same          bool
	}{
		{"another app", optional, chart, with(chart, "other/a.yaml", "x"), true},
		{"a file appears", optional, chart, with(chart, "env/prod.yaml", "a: b"), false},
		{"a template appears", optional, chart, with(chart, "app/templates/b.yaml", configMap("b")), false},
		{"the revision is used", "{path: app, helm: {parameters: [{name: r, value: $ARGOCD_APP_REVISION}]}}", chart, chart, false},
		{"another overlay", "path: app", overlay(""), with(overlay(""), "other/a.yaml", "x"), true},
		{"a base", "path: app", overlay(""), with(overlay(""), "base/web.yaml", configMap("a")), false},
	} {
		before, after := object(c.before, c.source), object(c.after, c.source)
		if same := reflect.ValueOf(before).Pointer() == reflect.ValueOf(after).Pointer(); same != c.same {
			t.Errorf("%s: render reused is %t, want %t", c.name, same, c.same)
		}
	}
}

func TestListDirectoriesAndFiles(t *testing.T) {
	repos := localRepos{}
	head := repos.commit(t, shopURL, files{"apps/a/config.json": "1", "apps/b/deep/config.json": "2", "apps/b/other": "3", ".github/x/y": "4"})
	service := source.New(source.Options{Repositories: repos})
	dirs, err := service.Directories(shopURL, head, source.Credentials{})
	must(t, err)
	if diff := cmp.Diff([]string{"apps", "apps/a", "apps/b", "apps/b/deep"}, dirs); diff != "" {
		t.Error(diff)
	}
	found, err := service.Files(shopURL, head, source.Credentials{}, func(path string) bool { return strings.HasSuffix(path, ".json") })
	must(t, err)
	if diff := cmp.Diff([]source.File{{Path: "apps/a/config.json", Content: []byte("1")}, {Path: "apps/b/deep/config.json", Content: []byte("2")}}, found); diff != "" {
		t.Error(diff)
	}
}

func TestCredentialPrecedence(t *testing.T) {
	all := credentials(
		secret("repo-creds", "url", "https://git.example.com/", "password", "host"),
		secret("repo-creds", "url", "https://git.example.com/org", "password", "org"),
		secret("repository", "url", "https://git.example.com/org/Shop", "password", "shop"),
		secret("repository", "url", shopURL, "password", "scoped", "project", "retail"),
		secret("repository", "url", "https://git.example.com/org/open.git"),
		secret("repository", "url", "git@git.example.com:org/shop.git", "password", "ssh"),
		secret("cluster", "url", "https://other.example.com/x", "password", "cluster"),
	)
	for _, c := range []struct{ project, url, want string }{
		{"", shopURL, "shop"}, {"other", shopURL, "shop"}, {"retail", shopURL, "scoped"}, {"", "https://git.example.com/org/open", "org"},
		{"", "https://git.example.com/x/y", "host"}, {"", "ssh://git@git.example.com/org/shop", "ssh"},
		{"", "https://other.example.com/x", ""}, {"", "https://git.example.com.example.org/x", ""},
	} {
		if got := all.ForProject(c.project).LoginFor(c.url).Password; got != c.want {
			t.Errorf("%s in project %q has the password %q, want %q", c.url, c.project, got, c.want)
		}
	}
}
