package source_test

import (
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
)

// counted serves a handler and counts the requests.
func counted(t *testing.T, handler http.Handler) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	})).URL, requests
}

// identity is the same for two results only if they come from one render.
func identity(t *testing.T, service *source.Service, r source.Request) uintptr {
	t.Helper()
	rendered, err := resolveAndRender(service, r)
	if err != nil {
		t.Error(err)
		return 0
	}
	t.Cleanup(func() { _ = rendered }) // keep the address from being used again
	return reflect.ValueOf(&rendered[0].Manifests[0]).Pointer()
}

func TestASharedCacheKeepsSeveralRendersOfASource(t *testing.T) {
	shared := source.NewSharedCache()
	serviceAt := func(value string) *source.Service {
		repos := localRepos{}
		repos.commit(t, shopURL, with(chartOf("a: "+value, `b: "{{ .Capabilities.APIVersions.Has "example.com/v2" }}"`), "plain/kustomization.yaml", "resources: [a.yaml]", "plain/a.yaml", configMap(value)))
		return source.New(source.Options{Repositories: repos, Shared: shared})
	}
	for _, path := range []string{"app", "plain"} {
		r := request(t, "path: "+path)
		base, head := identity(t, serviceAt("base"), r), identity(t, serviceAt("head"), r)
		if r.Nonce++; base == head || identity(t, serviceAt("base"), r) != base || identity(t, serviceAt("head"), r) != head {
			t.Errorf("%s is not cached at both revisions", path)
		}
		if r.APIVersions = []string{"other.example.com/v1"}; identity(t, serviceAt("base"), r) != base {
			t.Errorf("%s is rendered again for an API version that it does not ask for", path)
		}
		r.APIVersions = []string{"example.com/v2"}
		if again := identity(t, serviceAt("base"), r) != base; again != (path == "app") {
			t.Errorf("with other API versions, %s is rendered again: %t", path, again)
		}
	}
}

func TestASharedCacheDownloadsAndRendersOnce(t *testing.T) {
	url, requests := counted(t, fetchtest.Protected(chartServer(t)))
	repos := localRepos{}
	repos.commit(t, shopURL, files{"app/Chart.yaml": chartYAML("demo", "1.0.0") + "dependencies: [{name: web, version: 1.x, repository: '" + url + "/charts'}]"})
	options := source.Options{Repositories: repos, CacheDir: t.TempDir(), Shared: source.NewSharedCache()}
	r := request(t, "path: app")
	r.Credentials = credentials(secret("repository", "url", url+"/charts", "username", "deploy", "password", "sesame"))

	source.New(options).Prefetch(r)
	options.Shared.Wait()
	prefetched := requests.Load()
	var renders sync.WaitGroup
	identities := make([]uintptr, 4)
	for i := range identities {
		r.Nonce++
		own := r
		renders.Go(func() { identities[i] = identity(t, source.New(options), own) })
	}
	renders.Wait()
	outcome{names: "web-1.2.0"}.expect(t, source.New(options), func() source.Request {
		ranged := request(t, "{repoURL: '"+url+"/charts', chart: web, targetRevision: 1.x}")
		ranged.Credentials = r.Credentials
		return ranged
	}())
	if prefetched == 0 || requests.Load() != prefetched || identities[0] != identities[1] || identities[1] != identities[2] || identities[2] != identities[3] {
		t.Errorf("%d requests in the background and %d in all gave the renders %v", prefetched, requests.Load(), identities)
	}

	r.Credentials = source.Credentials{}
	outcome{err: "authentication required", missing: fetch.Unauthenticated}.expect(t, source.New(options), r)
}

func TestASharedCacheRemembersFailedDownloads(t *testing.T) {
	url, requests := counted(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotImplemented) }))
	repos := localRepos{}
	repos.commit(t, shopURL, files{"app/kustomization.yaml": "resources: ['" + url + "/a.yaml']"})
	for _, text := range []string{
		"path: app", "{repoURL: '" + url + "/shop.git', path: .}",
		"{repoURL: '" + url + "', chart: web, targetRevision: 1.0.0}", "{repoURL: '" + url + "', chart: web, targetRevision: 1.x}",
	} {
		online := source.Options{Repositories: repos, CacheDir: t.TempDir(), Shared: source.NewSharedCache()}
		offline, forbidden := online, online
		offline.Offline, forbidden.AllowHost = true, func(string) bool { return false }
		r := request(t, text)
		outcome{err: "offline", missing: fetch.Offline}.expect(t, source.New(offline), r)
		outcome{err: "not allowed", missing: fetch.HostNotAllowed}.expect(t, source.New(forbidden), r)
		unreachable := outcome{err: "501", missing: fetch.Unreachable}
		unreachable.expect(t, source.New(online), r)
		before := requests.Load()
		r.App = "other"
		unreachable.expect(t, source.New(online), r)
		unreachable.expect(t, source.New(offline), r)
		if requests.Load() != before {
			t.Errorf("%s was downloaded again", text)
		}
	}
}

func TestASharedCacheFollowsALocalRemoteBase(t *testing.T) {
	const other = "https://git.example.com/org/other.git"
	repos := localRepos{}
	repos.commit(t, shopURL, files{"app/kustomization.yaml": "resources: ['" + other + "/app?ref=main']"})
	service, r := source.New(source.Options{Repositories: repos, Offline: true, Shared: source.NewSharedCache()}), request(t, "path: app")
	for _, prefix := range []string{"one-", "two-"} {
		repos.commit(t, other, overlay("namePrefix: "+prefix))
		outcome{names: prefix + "web"}.expect(t, service, r)
		if first := identity(t, service, r); identity(t, service, r) != first {
			t.Error("the render was not cached")
		}
	}
}
