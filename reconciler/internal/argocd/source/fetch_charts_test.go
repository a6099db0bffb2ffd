package source_test

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// chartRepository has the chart "web" in a Helm repository at /charts, and in a registry as charts/web. A version can
// be published again.
type chartRepository struct {
	t *testing.T
	// omitDigests leaves the digests out of the index.
	omitDigests bool
	layerType   string
	archives    map[string][]byte
	mux         atomic.Pointer[http.ServeMux]
	// indexGets and archiveGets count downloads.
	indexGets, archiveGets atomic.Int32
}

func newChartRepository(t *testing.T, versions ...string) *chartRepository {
	r := &chartRepository{t: t, layerType: chartLayer, archives: map[string][]byte{}}
	for _, version := range versions {
		r.publish(version, "web-"+version)
	}
	return r
}

// publish adds a version that makes a ConfigMap with a name.
func (r *chartRepository) publish(version, name string) {
	r.archives[version] = fetchtest.Archive(r.t, files{"web/Chart.yaml": chartYAML("web", version), "web/templates/a.yaml": configMap(name)})
	mux, index := http.NewServeMux(), "apiVersion: v1\nentries:\n  web:\n"
	for _, version := range slices.Sorted(maps.Keys(r.archives)) {
		index += fmt.Sprintf("  - name: web\n    version: '%s'\n    urls: [web-%[1]s.tgz]\n", version)
		if !r.omitDigests {
			index += fmt.Sprintf("    digest: '%x'\n", sha256.Sum256(r.archives[version]))
		}
		fetchtest.Static(mux, "/charts/web-"+version+".tgz", "application/gzip", r.archives[version])
		fetchtest.Push(r.t, mux, "charts/web", version, r.layerType, r.archives[version])
	}
	fetchtest.Static(mux, "/charts/index.yaml", "text/yaml", []byte(index))
	r.mux.Store(mux)
}

func isArchive(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/")
}

func (r *chartRepository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet && isArchive(request) {
		r.archiveGets.Add(1)
	} else if strings.HasSuffix(request.URL.Path, "/index.yaml") {
		r.indexGets.Add(1)
	}
	r.mux.Load().ServeHTTP(w, request)
}

// chartRequests returns requests for a version of "web", from a server's Helm repository and from its registry.
func chartRequests(t *testing.T, server *httptest.Server, version string) map[string]source.Request {
	registry := server.Listener.Addr().String() + "/charts"
	plain := credentials(secret("repository", "url", registry, "insecureOCIForceHttp", "true"))
	return map[string]source.Request{
		"helm": request(t, "{repoURL: '"+server.URL+"/charts', chart: web, targetRevision: '"+version+"'}"),
		"oci":  requestWith(t, plain, "{repoURL: '"+registry+"', chart: web, targetRevision: '"+version+"'}"),
	}
}

// redirecting sends the requests that match to the same server under its other name, "localhost".
func redirecting(matches func(*http.Request) bool, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if port, direct := strings.CutPrefix(r.Host, "127.0.0.1"); direct && matches(r) {
			http.Redirect(w, r, "http://localhost"+port+r.URL.RequestURI(), http.StatusFound)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// hostsAskedAbout renders with a new service that allows both names of the test's servers, and returns those that the
// service asked about.
func hostsAskedAbout(t *testing.T, options source.Options, r source.Request) string {
	t.Helper()
	var mu sync.Mutex
	asked := map[string]bool{}
	options.AllowHost = func(host string) bool {
		mu.Lock()
		defer mu.Unlock()
		asked[host] = true
		return host == "127.0.0.1" || host == "localhost"
	}
	_, err := resolveAndRender(source.New(options), r)
	must(t, err)
	return strings.Join(slices.Sorted(maps.Keys(asked)), " ")
}

func TestTheCacheDoesNotChangeWhichHostsAreAskedAbout(t *testing.T) {
	root, repo := bareRepository(t)
	head := commit(t, repo, files{"app/a.yaml": configMap("a")})
	charts, mux := newChartRepository(t, "1.0.0"), http.NewServeMux()
	mux.Handle("/shop.git/", fetchtest.GitBackend(t, root))
	mux.Handle("/", charts)
	var redirects atomic.Bool
	server := serve(t, redirecting(func(r *http.Request) bool {
		return redirects.Load() && (isArchive(r) || strings.HasSuffix(r.URL.Path, "/info/refs"))
	}, mux))
	requests := chartRequests(t, server, "1.0.0")
	requests["commit"] = request(t, "{repoURL: '"+server.URL+"/shop.git', path: app, targetRevision: "+head+"}")
	requests["branch"] = request(t, "{repoURL: '"+server.URL+"/shop.git', path: app}")
	artifact := "oci://" + server.Listener.Addr().String() + "/charts/web"
	requests["artifact"] = requestWith(t, credentials(secret("repository", "url", artifact, "insecureOCIForceHttp", "true")),
		"{repoURL: '"+artifact+"', path: ., targetRevision: 1.0.0}")
	for name, r := range requests {
		t.Run(name, func(t *testing.T) {
			cache := t.TempDir()
			expect := func(when string, offline bool, want string) {
				t.Helper()
				if got := hostsAskedAbout(t, source.Options{CacheDir: cache, Offline: offline}, r); got != want {
					t.Errorf("%s, the hosts are %q, want %q", when, got, want)
				}
			}
			redirects.Store(true)
			expect("with an empty cache", false, "127.0.0.1 localhost")
			downloads := charts.archiveGets.Load()
			expect("offline", true, "127.0.0.1 localhost")
			expect("with a full cache", false, "127.0.0.1 localhost")
			if charts.archiveGets.Load() != downloads {
				t.Error("the cached archive was downloaded again")
			}
			for _, offline := range []bool{false, true} {
				outcome{err: "the host localhost is not allowed", missing: fetch.HostNotAllowed}.expect(t, online(t, source.Options{CacheDir: cache, Offline: offline}), r)
			}
			redirects.Store(false)
			expect("after the redirect is removed", false, "127.0.0.1")
			redirects.Store(true)
			expect("after the redirect is added", false, "127.0.0.1 localhost")
		})
	}
}

func TestTheCacheDoesNotHideAWrongPassword(t *testing.T) {
	root, repo := bareRepository(t)
	head := commit(t, repo, files{"app/a.yaml": configMap("web-1.0.0")})
	gitServer, chartServer := serve(t, fetchtest.Protected(fetchtest.GitBackend(t, root))), serve(t, fetchtest.Protected(newChartRepository(t, "1.0.0")))
	for url, rest := range map[string]string{
		gitServer.URL + "/shop.git":                      "path: app, targetRevision: " + head,
		chartServer.URL + "/charts":                      "chart: web, targetRevision: 1.0.0",
		chartServer.Listener.Addr().String() + "/charts": "chart: web, targetRevision: 1.0.0",
	} {
		using := func(password string) source.Request {
			login := secret("repository", "url", url, "insecureOCIForceHttp", "true", "username", "deploy", "password", password)
			return requestWith(t, credentials(login), "{repoURL: '"+url+"', "+rest+"}")
		}
		service := online(t, source.Options{Shared: source.NewSharedCache()})
		outcome{names: "web-1.0.0"}.expect(t, service, using("sesame"))
		outcome{err: "refused the credentials", missing: fetch.Unauthenticated}.expect(t, service, using("wrong"))
	}
}

func TestAShortChartVersionMeansTheHighestMatch(t *testing.T) {
	server := serve(t, newChartRepository(t, "1.2.0", "1.2.10", "1.2.9", "1.2.11-rc.1", "1.3.0", "2.0", "2.0.1"))
	for version, want := range map[string]string{"1.2": "1.2.10", "v1.2": "1.2.10", "1": "1.3.0", "1.2.0": "1.2.0", "v1.2.9": "1.2.9", "2.0": "2.0"} {
		outcome{names: "web-" + want}.expect(t, online(t, source.Options{}), chartRequests(t, server, version)["helm"])
	}
	outcome{err: `chart "web" version "1.4" not found`}.expect(t, online(t, source.Options{}), chartRequests(t, server, "1.4")["helm"])
	// Helm looks up any valid version as a tag in a registry.
	outcome{err: "1.2: not found"}.expect(t, online(t, source.Options{}), chartRequests(t, server, "1.2")["oci"])
}

func TestAChartVersionIsPushedAgain(t *testing.T) {
	for _, omitDigests := range []bool{false, true} {
		charts := newChartRepository(t)
		charts.omitDigests = omitDigests
		for _, r := range chartRequests(t, serve(t, charts), "1.0.0") {
			options := source.Options{CacheDir: t.TempDir()}
			running := online(t, options)
			charts.publish("1.0.0", "first")
			outcome{names: "first"}.expect(t, running, r)
			charts.publish("1.0.0", "second")
			outcome{names: "second"}.expect(t, online(t, options), r)
			charts.publish("1.0.0", "third")
			r.Nonce++ // a hard refresh
			outcome{names: "third"}.expect(t, running, r)
			charts.publish("1.0.0", "fourth")
			options.Offline = true
			outcome{names: "third"}.expect(t, online(t, options), r)
		}
	}
}

func TestAppsShareTheDownloadOfAnIndex(t *testing.T) {
	charts := newChartRepository(t, "1.0.0", "2.0.0")
	server, service := serve(t, charts), online(t, source.Options{})
	for i, version := range []string{"1.0.0", "2.0.0", "1.0.0"} {
		r := chartRequests(t, server, version)["helm"]
		r.App = fmt.Sprint("app-", i)
		outcome{names: "web-" + version}.expect(t, service, r)
	}
	if indexes, archives := charts.indexGets.Load(), charts.archiveGets.Load(); indexes != 1 || archives != 2 {
		t.Errorf("downloaded %d indexes and %d archives, want 1 and 2", indexes, archives)
	}
	charts.publish("3.0.0", "new")
	outcome{names: "new"}.expect(t, service, chartRequests(t, server, "3.0.0")["helm"])
}

func TestATemporaryFailureIsRetried(t *testing.T) {
	root, repo := bareRepository(t)
	head := commit(t, repo, files{"app/a.yaml": configMap("web-1.0.0")})
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		mux := http.NewServeMux()
		mux.Handle("/shop.git/", fetchtest.GitBackend(t, root))
		mux.Handle("/", newChartRepository(t, "1.0.0"))
		var seen sync.Map
		server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, again := seen.LoadOrStore(r.URL.Path, true); again {
				mux.ServeHTTP(w, r)
			} else {
				w.WriteHeader(status)
			}
		}))
		requests := chartRequests(t, server, "1.0.0")
		requests["git"] = request(t, "{repoURL: '"+server.URL+"/shop.git', path: app, targetRevision: "+head+"}")
		for name, r := range requests {
			t.Run(fmt.Sprint(name, status), func(t *testing.T) {
				t.Parallel()
				outcome{names: "web-1.0.0"}.expect(t, online(t, source.Options{}), r)
			})
		}
	}
}

func TestALongRetryAfterEndsTheRetries(t *testing.T) {
	var requests atomic.Int32
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	outcome{err: "429", missing: fetch.Unreachable}.expect(t, online(t, source.Options{}), chartRequests(t, server, "1.0.0")["helm"])
	if got := requests.Load(); got != 1 {
		t.Errorf("the server got %d requests, want 1", got)
	}
}

func TestAHelmRepositoryWithAQuery(t *testing.T) {
	charts := newChartRepository(t, "1.0.0")
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "sig=a%2Fb&v=1/" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		charts.ServeHTTP(w, r)
	}))
	for _, path := range []string{"/charts", "/charts/"} {
		r := request(t, "{repoURL: '"+server.URL+path+"?sig=a%2Fb&v=1/', chart: web, targetRevision: 1.x}")
		outcome{names: "web-1.0.0"}.expect(t, online(t, source.Options{}), r)
	}
}

func TestChartLayerTypes(t *testing.T) {
	for layerType, want := range map[string]outcome{
		"application/tar+gzip":          {names: "web"},
		ocispec.MediaTypeImageLayerGzip: {err: "manifest does not contain a layer with mediatype " + chartLayer},
	} {
		charts := newChartRepository(t)
		charts.layerType = layerType
		charts.publish("1.0.0", "web")
		want.expect(t, online(t, source.Options{}), chartRequests(t, serve(t, charts), "1.0.0")["oci"])
	}
}

// The files are written as the first release wrote them: with these keys, and without a list of hosts.
func TestAnOlderCacheIsUsableOffline(t *testing.T) {
	cache, chart := t.TempDir(), packagedChart(t, "1.0.0")
	must(t, os.Mkdir(filepath.Join(cache, "downloads"), 0o700))
	put := func(url, item string, content []byte) {
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q true", url, item))
		must(t, os.WriteFile(filepath.Join(cache, "downloads", fmt.Sprintf("%x", key[:16])), content, 0o600))
	}
	put("https://charts.example.com/index.yaml", "chart web v1.0.0", chart)
	put("oci://registry.example.com/web", "manifest 1.0.0", fmt.Appendf(nil, `{"layers": [{"mediaType": %q, "digest": %q}]}`, chartLayer, digest.FromBytes(chart)))
	put("oci://registry.example.com/web", "blob "+digest.FromBytes(chart).String(), chart)
	for _, src := range []string{"repoURL: 'https://charts.example.com', targetRevision: v1.0.0", "repoURL: registry.example.com, targetRevision: 1.0.0"} {
		outcome{names: "web-1.0.0"}.expect(t, source.New(source.Options{CacheDir: cache, Offline: true}), request(t, "{chart: web, "+src+"}"))
	}
}

func serveTLS(t *testing.T, handler http.Handler) (server *httptest.Server, authority *corev1.ConfigMap) {
	server = httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, configMapWith(source.TLSCertsConfigMap, "127.0.0.1", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

func TestConnectionSettingsApplyToEveryWayOfNamingAChart(t *testing.T) {
	charts := newChartRepository(t, "1.0.0")
	secure, authority := serveTLS(t, charts)
	// This repository's index points to another server.
	indexOnly, _ := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "entries: {web: [{version: 1.0.0, urls: ['%s/charts/web-1.0.0.tgz']}]}", secure.URL)
	}))
	for name, c := range map[string]struct {
		url, setting, errorWithout string
	}{
		"helm":            {secure.URL + "/charts", "insecure", "certificate"},
		"helm elsewhere":  {indexOnly.URL, "insecure", "certificate"},
		"oci":             {secure.Listener.Addr().String() + "/charts", "insecure", "certificate"},
		"oci without TLS": {serve(t, charts).Listener.Addr().String() + "/charts", "insecureOCIForceHttp", "HTTP response to HTTPS client"},
	} {
		fields, dependency := []string{"url", c.url, "name", "stable", "type", "helm"}, c.url
		if !strings.Contains(c.url, "://") {
			fields, dependency = append(fields, "enableOCI", "true"), "oci://"+c.url
		}
		dependingOn := func(repository string) string {
			return chartYAML("demo", "1.0.0") + "dependencies: [{name: web, version: 1.0.0, repository: '" + repository + "'}]"
		}
		repos := localRepos{}
		repos.commit(t, shopURL, files{"url/Chart.yaml": dependingOn(dependency), "at/Chart.yaml": dependingOn("@stable"), "alias/Chart.yaml": dependingOn("alias:stable")})
		for _, src := range []string{"{repoURL: '" + c.url + "', chart: web, targetRevision: 1.0.0}", "path: url", "path: at", "path: alias"} {
			t.Run(name+"/"+src, func(t *testing.T) {
				options := source.Options{Repositories: repos, CacheDir: t.TempDir()}
				without, with := secret("repository", fields...), secret("repository", slices.Concat(fields, []string{c.setting, "true"})...)
				outcome{names: "web-1.0.0"}.expect(t, online(t, options), requestWith(t, credentials(with), src))
				outcome{err: c.errorWithout, missing: fetch.Unreachable}.expect(t, online(t, options), requestWith(t, credentials(without), src))
				if c.setting == "insecure" {
					outcome{names: "web-1.0.0"}.expect(t, online(t, options), requestWith(t, source.ParseCredentials([]*corev1.Secret{without}, authority), src))
				}
			})
		}
	}
}
