package source_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"testing"

	sshserver "github.com/gliderlabs/ssh"
	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"golang.org/x/crypto/ssh/knownhosts"
	corev1 "k8s.io/api/core/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/argocd/source"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
)

func TestAServerThatNeedsMultiAck(t *testing.T) {
	root, repo := bareRepository(t)
	first := commit(t, repo, files{"app/a.yaml": configMap("first")})
	commit(t, repo, files{"app/a.yaml": configMap("last")})
	backend := fetchtest.GitBackend(t, root)
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "Clients must support multi-ack.", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		backend.ServeHTTP(w, r)
	}))
	service := online(t, source.Options{})
	for _, c := range [][2]string{{"main", "last"}, {first, "first"}} {
		outcome{names: c[1]}.expect(t, service, request(t, "{repoURL: '"+server.URL+"/shop.git', path: app, targetRevision: "+c[0]+"}"))
	}
}

// serveSSHWithEnvironment serves shop.git to any key, and passes the client's GIT_PROTOCOL on to git.
func serveSSHWithEnvironment(t *testing.T, root string) (url, knownHost string) {
	hostKey, _ := sshKey(t)
	server := &sshserver.Server{
		HostSigners: []sshserver.Signer{hostKey},
		Handler: func(session sshserver.Session) {
			command := exec.CommandContext(session.Context(), "git", "upload-pack", filepath.Join(root, "shop.git"))
			command.Stdin, command.Stdout, command.Env = session, session, append(command.Environ(), session.Environ()...)
			_ = command.Run() // the client sees any failure
		},
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return "ssh://git@" + listener.Addr().String() + "/shop.git", knownhosts.Line([]string{listener.Addr().String()}, hostKey.PublicKey())
}

func TestACommitOnNoBranchOrTag(t *testing.T) {
	root, repo := bareRepository(t)
	base := commit(t, repo, files{"app/a.yaml": configMap("base")})
	pull := commit(t, repo, files{"app/a.yaml": configMap("pull")})
	dangling := commit(t, repo, files{"app/a.yaml": configMap("dangling")})
	must(t, repo.SetReference(plumbing.NewHashReference(plumbing.Main, plumbing.NewHash(base))))
	must(t, repo.SetReference(plumbing.NewHashReference("refs/pull/1/head", plumbing.NewHash(pull))))
	backend := fetchtest.GitBackend(t, root)
	onlyV0 := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		backend.ServeHTTP(w, r)
	})).URL + "/shop.git"
	overHTTP := serve(t, fetchtest.Protected(backend)).URL + "/shop.git"
	overSSH, knownHost := serveSSHWithEnvironment(t, root)
	_, key := sshKey(t)
	logins := source.ParseCredentials([]*corev1.Secret{
		secret("repository", "url", overHTTP, "username", "deploy", "password", "sesame"), secret("repository", "url", overSSH, "sshPrivateKey", key),
	}, configMapWith(source.KnownHostsConfigMap, "ssh_known_hosts", knownHost))
	at := func(url, revision string) source.Request {
		return requestWith(t, logins, "{repoURL: '"+url+"', path: app, targetRevision: '"+revision+"'}")
	}
	unknown := outcome{err: "unable to resolve"}
	unknown.expect(t, online(t, source.Options{}), at(onlyV0, dangling))
	for _, url := range []string{overHTTP, overSSH, onlyV0} {
		if url == onlyV0 {
			must(t, exec.CommandContext(t.Context(), "git", "-C", filepath.Join(root, "shop.git"), "config", "uploadpack.allowAnySHA1InWant", "true").Run())
		}
		options := source.Options{CacheDir: t.TempDir()}
		service := online(t, options)
		outcome{names: "pull"}.expect(t, service, at(url, pull))
		outcome{names: "dangling"}.expect(t, service, at(url, dangling))
		unknown.expect(t, service, at(url, strings.Repeat("a", 40)))
		// Git cannot fetch an abbreviated hash, so the cached commits must not make one work.
		unknown.expect(t, service, at(url, dangling[:10]))
		unknown.expect(t, service, at(url, pull[:10]))
		options.Offline = true
		outcome{names: "dangling"}.expect(t, online(t, options), at(url, dangling))
	}
}

func TestInsecureSkipsTheHostKey(t *testing.T) {
	root, repo := bareRepository(t)
	head := commit(t, repo, files{"app/a.yaml": configMap("a")})
	url, _ := serveSSHWithEnvironment(t, root)
	other, key := sshKey(t)
	known := configMapWith(source.KnownHostsConfigMap, "ssh_known_hosts", knownhosts.Line([]string{"git.example.com"}, other.PublicKey()))
	using := func(insecure string) source.Request {
		c := source.ParseCredentials([]*corev1.Secret{secret("repository", "url", url, "sshPrivateKey", key, "insecure", insecure)}, known)
		return requestWith(t, c, "{repoURL: '"+url+"', path: app, targetRevision: "+head+"}")
	}
	service := online(t, source.Options{})
	outcome{names: "a"}.expect(t, service, using("true"))
	outcome{err: "key is unknown", missing: fetch.Unreachable}.expect(t, service, using("false"))
}

// commitWithSubmodule commits files, with a submodule at a name in the root directory.
func commitWithSubmodule(t *testing.T, repo storer.Storer, all files, name, submoduleCommit string) string {
	made, err := object.GetCommit(repo, plumbing.NewHash(commit(t, repo, all)))
	must(t, err)
	root, err := made.Tree()
	must(t, err)
	entries := append(slices.Clone(root.Entries), object.TreeEntry{Name: name, Mode: filemode.Submodule, Hash: plumbing.NewHash(submoduleCommit)})
	sort.Sort(object.TreeEntrySorter(entries))
	hash := store(t, repo, &object.Commit{
		TreeHash: store(t, repo, &object.Tree{Entries: entries}), ParentHashes: []plumbing.Hash{made.Hash},
		Author: testSignature(), Committer: testSignature(), Message: "add a submodule\n",
	})
	must(t, repo.SetReference(plumbing.NewHashReference(plumbing.Main, hash)))
	return hash.String()
}

func gitmodules(path, url string) string {
	return "[submodule \"shared\"]\r\n\tpath = " + path + "\r\n\turl = " + url + "\r\n"
}

func addRepository(t *testing.T, root, name string) storer.Storer {
	made, err := gogit.PlainInit(filepath.Join(root, name), true)
	must(t, err)
	return made.Storer
}

func TestSubmodules(t *testing.T) {
	root, shop := bareRepository(t)
	lib, deep := addRepository(t, root, "lib.git"), addRepository(t, root, "deep.git")
	server := serve(t, fetchtest.Protected(fetchtest.GitBackend(t, root)))
	url := server.URL + "/shop.git"
	login := credentials(secret("repository", "url", url, "username", "deploy", "password", "sesame"))
	inDeep := commit(t, deep, files{"a.yaml": configMap("nested")})
	libAt := func(name string) string {
		return commitWithSubmodule(t, lib, files{
			".gitmodules": gitmodules("deep", server.URL+"/deep.git"), "values/a.yaml": "name: " + name,
			"base/a.yaml": configMap(name), "base/kustomization.yaml": "resources: [a.yaml]",
		}, "deep", inDeep)
	}
	pinned, newer := libAt("pinned"), libAt("newer")
	shopFiles := files{
		".gitmodules": gitmodules("lib", "../lib.git"), "overlay/kustomization.yaml": "resources: [../lib/base]", "link": "-> lib",
		"chart/Chart.yaml": chartYAML("web", "1.0.0"), "chart/templates/a.yaml": configMap("{{ .Values.name }}"),
	}
	options := source.Options{CacheDir: t.TempDir()}
	service := online(t, options)
	expectAll := func(service *source.Service, name string) {
		t.Helper()
		for src, want := range map[string]string{
			"path: lib/base": name, "path: overlay": name, "path: lib/deep": "nested", "path: link/deep": "nested",
			"path: chart, helm: {valueFiles: ['../*/values/*.yaml']}": name,
		} {
			outcome{names: want}.expect(t, service, requestWith(t, login, "{repoURL: '"+url+"', "+src+"}"))
		}
	}
	commitWithSubmodule(t, shop, shopFiles, "lib", pinned)
	expectAll(service, "pinned")
	head := commitWithSubmodule(t, shop, shopFiles, "lib", newer)
	expectAll(service, "newer")

	rendered, err := resolveAndRender(service, requestWith(t, login, "{repoURL: '"+url+"', path: overlay}"))
	must(t, err)
	if read := rendered[0].Reads[0].Files; !slices.Contains(read, "lib") || !slices.Contains(read, ".gitmodules") {
		t.Errorf("the render read %v, without the submodule or .gitmodules", read)
	}
	dirs, err := service.Directories(url, head, login)
	if want := []string{"chart", "chart/templates", "lib", "lib/base", "lib/deep", "lib/values", "overlay"}; err != nil || !slices.Equal(dirs, want) {
		t.Errorf("the directories are %v, with the error %v, want %v", dirs, err, want)
	}
	server.Close()
	options.Offline = true
	expectAll(online(t, options), "newer")
}

func TestASubchartInALocalSubmodule(t *testing.T) {
	const libURL = "https://git.example.com/org/lib.git"
	repos := localRepos{}
	head := repos.commit(t, libURL, files{"web/Chart.yaml": chartYAML("web", "1.0.0"), "web/templates/a.yaml": configMap("subchart")})
	all := files{"Chart.yaml": chartYAML("shop", "1.0.0"), ".gitmodules": gitmodules("charts", "../lib.git")}
	repos.commit(t, shopURL, all)
	commitWithSubmodule(t, repos[shopURL], all, "charts", head)
	outcome{names: "subchart"}.expect(t, source.New(source.Options{Repositories: repos, Offline: true, CacheDir: t.TempDir()}), request(t, "path: ."))
}

func TestSubmodulesThatCannotBeCheckedOut(t *testing.T) {
	root, lib := bareRepository(t)
	good := commit(t, lib, files{"a.yaml": configMap("lib")})
	climbing := commit(t, lib, files{"up": "-> ../../outside"})
	url := serve(t, fetchtest.GitBackend(t, root)).URL + "/shop.git"
	// The parent's password would open this server, but it is for another host.
	private := serve(t, fetchtest.Protected(fetchtest.GitBackend(t, root))).URL + "/shop.git"
	login := credentials(secret("repository", "url", shopURL, "username", "deploy", "password", "sesame"))
	fine := outcome{names: "own"}
	for name, c := range map[string]struct {
		gitmodules, commit string
		// outside is the outcome for an app that does not read the submodule, and inside for one that does.
		outside, inside outcome
		insideIsEmpty   bool
	}{
		"a commit that was not pushed": {gitmodules: gitmodules("lib", url), commit: strings.Repeat("a", 40), outside: outcome{err: "failed to update submodules: lib: unknown revision"}},
		"no URL":                       {gitmodules: gitmodules("other", url), commit: good, outside: outcome{err: "No url found for submodule path 'lib'"}},
		"a malformed .gitmodules":      {gitmodules: "[submodule", commit: good, outside: outcome{err: "bad config in .gitmodules"}},
		"a symlink that leads outside": {gitmodules: gitmodules("lib", url), commit: climbing, outside: outcome{err: "out-of-bounds symlinks. file: lib/up"}},
		"no .gitmodules":               {commit: good, outside: fine, insideIsEmpty: true},
		"update = none":                {gitmodules: gitmodules("lib", url) + "\tupdate = none\n", commit: good, outside: fine, insideIsEmpty: true},
		"a private repository":         {gitmodules: gitmodules("lib", private), commit: good, outside: fine, inside: outcome{err: "authentication required", missing: fetch.Unauthenticated}},
		"a local path":                 {gitmodules: gitmodules("lib", filepath.ToSlash(root)+"/shop.git"), commit: good, outside: fine, inside: outcome{err: "is a local path", missing: fetch.HostNotAllowed}},
		"a host that is not allowed": {
			gitmodules: gitmodules("lib", strings.Replace(url, "127.0.0.1", "localhost", 1)), commit: good,
			outside: fine, inside: outcome{err: "the host localhost is not allowed", missing: fetch.HostNotAllowed},
		},
	} {
		t.Run(name, func(t *testing.T) {
			repos, all := localRepos{}, files{"app/a.yaml": configMap("own"), "overlay/kustomization.yaml": "resources: [../lib/a.yaml]"}
			if c.gitmodules != "" {
				all[".gitmodules"] = c.gitmodules
			}
			repos.commit(t, shopURL, all)
			commitWithSubmodule(t, repos[shopURL], all, "lib", c.commit)
			service := online(t, source.Options{Repositories: repos})
			c.outside.expect(t, service, requestWith(t, login, "path: app"))
			if c.insideIsEmpty {
				outcome{}.expect(t, service, requestWith(t, login, "path: lib"))
			} else if c.inside.err != "" {
				c.inside.expect(t, service, requestWith(t, login, "path: lib"))
				c.inside.expect(t, service, requestWith(t, login, "path: overlay"))
			}
		})
	}
}

func TestASubmoduleIsFetchedAgainAfterAFailure(t *testing.T) {
	root, lib := bareRepository(t)
	head, backend := commit(t, lib, files{"a.yaml": configMap("lib")}), fetchtest.GitBackend(t, root)
	var refused atomic.Int32
	var repaired atomic.Bool
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if repaired.Load() {
			backend.ServeHTTP(w, r)
			return
		}
		refused.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	repos, all := localRepos{}, files{"app/a.yaml": configMap("own"), ".gitmodules": gitmodules("lib", server.URL+"/shop.git")}
	repos.commit(t, shopURL, all)
	commitWithSubmodule(t, repos[shopURL], all, "lib", head)
	service := online(t, source.Options{Repositories: repos})
	outcome{names: "own"}.expect(t, service, request(t, "path: app"))
	outcome{err: "repository not found", missing: fetch.Unreachable}.expect(t, service, request(t, "path: lib"))
	if got := refused.Load(); got != 1 {
		t.Errorf("two apps asked the server %d times, want once", got)
	}
	repaired.Store(true)
	outcome{names: "lib"}.expect(t, service, request(t, "path: lib"))
}
