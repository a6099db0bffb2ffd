package source_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
)

// online returns a service that may contact the loopback address and nothing else.
func online(t *testing.T, options source.Options) *source.Service {
	if options.CacheDir == "" {
		options.CacheDir = t.TempDir()
	}
	options.AllowHost = func(host string) bool { return host == "127.0.0.1" }
	return source.New(options)
}

func requestWith(t *testing.T, c source.Credentials, src string) source.Request {
	r := request(t, src)
	r.Credentials = c
	return r
}

func configMapWith(name, key, value string) *corev1.ConfigMap {
	c := &corev1.ConfigMap{Data: map[string]string{key: value}}
	c.Name = name
	return c
}

func TestGitOverHTTP(t *testing.T) {
	root, repo := bareRepository(t)
	server, cache := serve(t, fetchtest.GitBackend(t, root)), t.TempDir()
	options := source.Options{CacheDir: cache, Mirrors: map[string]string{"https://git.example.com/org/": server.URL + "/"}}
	service := online(t, options)
	outcome{err: "unable to resolve 'HEAD'"}.expect(t, service, request(t, "path: app"))

	commits := map[string]string{}
	for _, name := range []string{"first", "tagged", "third", "last"} {
		commits[name] = commit(t, repo, files{"app/a.yaml": configMap(name)})
	}
	annotatedTag(t, repo, "v1.0.0", commits["tagged"])
	revisions := [][2]string{{"main", "last"}, {"1.x", "tagged"}, {commits["first"], "first"}, {commits["third"][:8], "third"}}
	expectAll := func(service *source.Service) {
		for _, r := range revisions {
			outcome{names: r[1]}.expect(t, service, request(t, "{path: app, targetRevision: '"+r[0]+"'}"))
		}
	}
	expectAll(service)
	outcome{err: "unable to resolve"}.expect(t, service, request(t, "{path: app, targetRevision: "+strings.Repeat("a", 40)+"}"))
	outcome{err: "repository not found", missing: fetch.Unreachable}.expect(t, service, request(t, "{path: app, repoURL: 'https://git.example.com/org/other.git'}"))

	server.Close()
	outcome{err: "failed to list refs", missing: fetch.Unreachable}.expect(t, service, request(t, "path: app"))
	options.Offline = true
	expectAll(online(t, options))
	options.CacheDir = t.TempDir()
	outcome{err: shopURL + " is not in the download cache", missing: fetch.Offline}.expect(t, online(t, options), request(t, "path: app"))
}

func TestServicesShareACache(t *testing.T) {
	root, repo := bareRepository(t)
	commit(t, repo, files{"app/a.yaml": configMap("shared")})
	r, cache := request(t, "{path: app, repoURL: '"+serve(t, fetchtest.GitBackend(t, root)).URL+"/shop.git'}"), t.TempDir()
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if rendered, err := resolveAndRender(online(t, source.Options{CacheDir: cache}), r); err != nil || len(rendered[0].Manifests) != 1 {
				t.Errorf("rendered %v, with the error %v", rendered, err)
			}
		})
	}
	all.Wait()
}

func TestGitOverHTTPSWithAPassword(t *testing.T) {
	root, repo := bareRepository(t)
	commit(t, repo, files{"app/a.yaml": configMap("private")})
	server := httptest.NewUnstartedServer(fetchtest.Protected(fetchtest.GitBackend(t, root)))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := configMapWith(source.TLSCertsConfigMap, "127.0.0.1", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	login := func(password string, more ...string) []*corev1.Secret {
		return []*corev1.Secret{secret("repo-creds", append(more, "url", server.URL, "username", "deploy", "password", password)...)}
	}
	service, src := online(t, source.Options{}), "{path: app, repoURL: '"+server.URL+"/shop.git'}"
	outcome{names: "private"}.expect(t, service, requestWith(t, source.ParseCredentials(login("sesame"), authority), src))
	outcome{names: "private"}.expect(t, service, requestWith(t, source.ParseCredentials(login("sesame", "insecure", "true")), src))
	outcome{err: "certificate", missing: fetch.Unreachable}.expect(t, service, requestWith(t, source.ParseCredentials(login("sesame")), src))
	outcome{err: "failed to list refs: authentication required", missing: fetch.Unauthenticated}.expect(t, service, requestWith(t, source.ParseCredentials(nil, authority), src))
	outcome{err: "refused the credentials", missing: fetch.Unauthenticated}.expect(t, service, requestWith(t, source.ParseCredentials(login("wrong"), authority), src))
}

func TestGitOverSSH(t *testing.T) {
	root, repo := bareRepository(t)
	commit(t, repo, files{"app/a.yaml": configMap("over-ssh")})
	signer, key := sshKey(t)
	stranger, wrongKey := sshKey(t)
	url, knownHost := serveSSH(t, root, signer.PublicKey())
	using := func(key, knownHost string) source.Request {
		c := source.ParseCredentials([]*corev1.Secret{secret("repository", "url", url, "sshPrivateKey", key)}, configMapWith(source.KnownHostsConfigMap, "ssh_known_hosts", knownHost))
		return requestWith(t, c, "{path: app, repoURL: '"+url+"'}")
	}
	service := online(t, source.Options{})
	outcome{names: "over-ssh"}.expect(t, service, using(key, knownHost))
	outcome{err: "authentication required", missing: fetch.Unauthenticated}.expect(t, service, using("", knownHost))
	outcome{err: "refused the credentials", missing: fetch.Unauthenticated}.expect(t, service, using(wrongKey, knownHost))
	impostor := strings.Fields(knownHost)[0] + " " + string(ssh.MarshalAuthorizedKey(stranger.PublicKey()))
	outcome{err: "key mismatch", missing: fetch.Unreachable}.expect(t, service, using(key, impostor))
}

func TestChartsAndArtifacts(t *testing.T) {
	server := serve(t, chartServer(t))
	dependent := func(repository, version string) string {
		return chartYAML("demo", "1.0.0") + "dependencies: [{name: web, version: '" + version + "', repository: '" + repository + "'}]"
	}
	repos := localRepos{}
	repos.commit(t, shopURL, files{
		"http/Chart.yaml": dependent("https://charts.example.com/charts", "1"), "oci/Chart.yaml": dependent("oci://registry.example.com/charts", "2.0.0"),
		"alias/Chart.yaml": dependent("@stable", "1.0.0"), "prod.yaml": "size: lent",
		"locked/Chart.yaml": dependent("https://charts.example.com/charts", "1.x"), "locked/Chart.lock": lockFile,
		"inflated/kustomization.yaml": "helmCharts: [{name: web, repo: 'https://charts.example.com/charts', version: 1.0.0, valuesInline: {size: inline}}]",
		"packed/kustomization.yaml":   "helmCharts: [{name: web, repo: 'https://charts.example.com/charts', version: 1.0.0, valuesFile: charts/web-1.0.0/web/large.yaml}]",
		"homeless/kustomization.yaml": "{helmGlobals: {chartHome: ../charts}, helmCharts: [{name: web, repo: 'https://charts.example.com/charts', version: 1.0.0}]}",
		"url/kustomization.yaml":      "resources: ['https://charts.example.com/files/a.yaml']",
	})
	const fromHTTP, fromOCI = "repoURL: 'https://charts.example.com/charts', chart: web", "repoURL: registry.example.com/charts, chart: web"
	examples := map[string]outcome{
		fromHTTP + ", targetRevision: 1.x, helm: {valueFiles: [large.yaml]}":                                       {names: "web-1.2.0", has: "data: {size: large}"},
		fromHTTP + ", targetRevision: v1.0.0, helm: {valueFiles: [$values/prod.yaml]}":                             {names: "web-1.0.0", has: "data: {size: lent}"},
		fromHTTP + ", targetRevision: 1.0.0, helm: {valueFiles: ['https://charts.example.com/files/values.yaml']}": {names: "web-1.0.0", has: "data: {size: remote}"},
		fromOCI + ", targetRevision: '*'":                                                {names: "web-2.0.0"},
		"repoURL: 'oci://registry.example.com/charts/web', targetRevision: 1.x, path: .": {names: "web-1.2.0"},
		"repoURL: 'oci://registry.example.com/shop', targetRevision: latest, path: app":  {names: "from-artifact"},
		"path: http": {names: "web-1.2.0"}, "path: oci": {names: "web-2.0.0"}, "path: alias": {names: "web-1.0.0"}, "path: locked": {names: "web-1.0.0"},
		"path: packed": {names: "web-1.0.0", has: "data: {size: large}"}, "path: homeless": {err: "is not in or below"},
		"path: inflated": {names: "web-1.0.0", has: "data: {size: inline}"}, "path: url": {names: "from-url"},
	}
	options := source.Options{Repositories: repos, CacheDir: t.TempDir(), Mirrors: map[string]string{"https://charts.example.com": server.URL, "oci://registry.example.com": server.URL}}
	expectAll := func(examples map[string]outcome) {
		for src, want := range examples {
			r := request(t, "{"+src+"}", "ref: values")
			r.Credentials, r.Settings.KustomizeBuildOptions = credentials(secret("repository", "name", "stable", "url", "https://charts.example.com/charts")), "--enable-helm"
			t.Run(src, func(t *testing.T) { want.expect(t, online(t, options), r) })
		}
	}
	expectAll(examples)
	expectAll(map[string]outcome{
		fromHTTP + ", targetRevision: 9.0.0":                                            {err: `chart "web" version "9.0.0" not found`},
		fromHTTP + ", targetRevision: 9.x":                                              {err: "invalid revision: version matching constraint not found in 3 tags"},
		fromOCI + ", targetRevision: 9.0.0":                                             {err: "not found"},
		"repoURL: 'oci://registry.example.com/shop', targetRevision: climbing, path: .": {err: "illegal filepath in archive"},
	})
	server.Close()
	options.Offline = true
	expectAll(examples)
}

// lockFile pins the range 1.x to 1.0.0.
const lockFile = `dependencies:
- name: web
  repository: https://charts.example.com/charts
  version: 1.0.0
digest: sha256:b2951370baaa799efe0b825c4ae0415011ea4b037d57f6b25dded43edf2d7e16
`

func TestPrivateCharts(t *testing.T) {
	server := serve(t, fetchtest.Protected(chartServer(t)))
	for _, url := range []string{server.URL + "/charts", strings.TrimPrefix(server.URL, "http://") + "/charts"} {
		service, src := online(t, source.Options{}), "{repoURL: '"+url+"', chart: web, targetRevision: 1.0.0}"
		known := []string{"url", url, "insecureOCIForceHttp", "true"}
		outcome{names: "web-1.0.0"}.expect(t, service, requestWith(t, credentials(secret("repository", append(known, "username", "deploy", "password", "sesame")...)), src))
		outcome{err: "authentication required", missing: fetch.Unauthenticated}.expect(t, service, requestWith(t, credentials(secret("repository", known...)), src))
	}
}

// requestsOfEveryType returns requests to one server for a git repository, a chart and an OCI artifact.
func requestsOfEveryType(t *testing.T, server string) []source.Request {
	url, registry := strings.Replace(server, "://", "://me:hunter2@", 1)+"/x", strings.Replace(server, "http", "oci", 1)+"/x"
	plain := credentials(secret("repository", "url", registry, "insecureOCIForceHttp", "true"))
	return []source.Request{
		request(t, "{repoURL: '"+url+"', path: app}"),
		request(t, "{repoURL: '"+url+"', chart: web, targetRevision: 1.x}"),
		requestWith(t, plain, "{repoURL: '"+registry+"', targetRevision: 1.x, path: .}"),
	}
}

func TestEndlessResponsesAreCutOff(t *testing.T) {
	// Each response stays well formed, so that only the size limit can end it.
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, more := "", strings.Repeat(" ", 60_000)
		if strings.HasSuffix(r.URL.Path, "/info/refs") {
			packet := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
			ref := strings.Repeat("1", 40) + " refs/heads/" + strings.Repeat("x", 60_000)
			start, more = packet("# service=git-upload-pack\n")+"0000"+packet(ref+"\x00\n"), packet(ref+"\n")
		}
		for _, err := io.WriteString(w, start); err == nil; {
			_, err = io.WriteString(w, more)
		}
	}))
	for i, r := range requestsOfEveryType(t, server.URL) {
		want := []string{"limit of 100 MiB", "limit of 100 MiB", "failed to decode response"}[i]
		outcome{err: want, missing: fetch.Unreachable}.expect(t, online(t, source.Options{}), r)
	}
}

func TestServersThatMisbehave(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		outcome
	}{
		"hangs": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, outcome{err: "rpc error", missing: fetch.Unreachable}},
		"hangs half way": {func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, outcome{err: "rpc error", missing: fetch.Unreachable}},
		"resets half way": {func(w http.ResponseWriter, _ *http.Request) {
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}, outcome{err: "/x", missing: fetch.Unreachable}},
		"resets": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, outcome{err: "EOF", missing: fetch.Unreachable}},
		"fails":  {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, outcome{err: "502", missing: fetch.Unreachable}},
		// "localhost" is another name for this same test server.
		"redirects to a host that is not allowed": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+r.URL.RequestURI(), http.StatusFound)
		}, outcome{err: "the host localhost is not allowed", missing: fetch.HostNotAllowed}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // a failing server is retried after a wait
			options := source.Options{}
			if strings.HasPrefix(name, "hangs") {
				options.Timeout = 50 * time.Millisecond
			}
			for _, r := range requestsOfEveryType(t, serve(t, c.handler).URL) {
				_, err := resolveAndRender(online(t, options), r)
				if c.expectError(t, err); strings.Contains(err.Error(), "hunter2") {
					t.Errorf("the password shows in: %v", err)
				}
			}
		})
	}
}

func TestLocalPathsAreRefused(t *testing.T) {
	root, repo := bareRepository(t)
	head := commit(t, repo, files{"app/a.yaml": configMap("local")})
	for _, url := range []string{filepath.Join(root, "shop.git"), "file://" + filepath.ToSlash(root) + "/shop.git"} {
		for _, revision := range []string{"HEAD", head} {
			r := request(t, "{path: app, repoURL: '"+url+"', targetRevision: '"+revision+"'}")
			outcome{err: "is a local path", missing: fetch.HostNotAllowed}.expect(t, online(t, source.Options{}), r)
			outcome{names: "local"}.expect(t, online(t, source.Options{Repositories: localRepos{url: repo}}), r)
		}
	}
}
