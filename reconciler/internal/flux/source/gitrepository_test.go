package source_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/fetchtest"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
)

const checkoutFailed = "GitOperationFailed: failed to checkout and determine revision: "

func TestGitRefs(t *testing.T) {
	c := newCluster(t)
	master := c.commit(shopURL, files{"a": "master"}, "heads/master", "tags/v3", "tags/1.0.0")
	main := c.commit(shopURL, files{"a": "main"}, "heads/main", "heads/release/1", "tags/v1.10.0", "pull/7/head")
	candidate := c.commit(shopURL, files{"a": "candidate"}, "tags/1.9.0", "tags/2.0.0-rc.1")
	stored := func(revision string) string { return "Succeeded: stored artifact for revision '" + revision + "'" }
	absent := strings.Repeat("0", 39) + "1"
	for _, test := range [][2]string{
		{"", stored("master@sha1:" + master)},
		{"branch: release/1", stored("release/1@sha1:" + main)},
		{"branch: master, semver: '*'", stored("v1.10.0@sha1:" + main)},
		{"semver: '>=1.0.0-0'", stored("2.0.0-rc.1@sha1:" + candidate)},
		{"semver: '*', tag: v3", stored("v3@sha1:" + master)},
		{"tag: v3, name: refs/pull/7/head", stored("refs/pull/7/head@sha1:" + main)},
		{"name: refs/heads/main, commit: '" + candidate + "'", stored("refs/heads/main@sha1:" + candidate)},
		{"commit: '" + candidate + "'", stored("sha1:" + candidate)},
		{"branch: main, commit: '" + main + "'", stored("main@sha1:" + main)},
		{"semver: 3.x", checkoutFailed + "no match found for semver: 3.x"},
		{"semver: newest", checkoutFailed + "semver parse error: ..."},
		{"name: main", checkoutFailed + "unable to resolve ref 'main' to a specific commit"},
		{"commit: '" + main[:7] + "'", checkoutFailed + "unable to resolve commit object for '...': object not found"},
		{"commit: '" + absent + "'", checkoutFailed + "unable to resolve commit object for '" + absent + "': object not found"},
	} {
		c.expectReady(c.create("GitRepository", "", "url: '%s', ref: {%s}", shopURL, test[0]), test[1])
	}
	c.Repositories[shopURL] = memory.NewStorage()
	c.expectReady(c.create("GitRepository", "", "url: '%s'", shopURL), "EmptyGitRepository: git repository is empty")
}

func TestIgnoreRules(t *testing.T) {
	c := newCluster(t)
	all := files{"app/a.yaml": "a", "app/logo.png": "", "app/link.yaml": "-> a.yaml", "outside": "-> /etc", ".gitignore": "", ".github/ci.yaml": "", "app/.sops.yaml": ""}
	shop, _ := c.shop(all)
	c.expectFiles(shop, "app/a.yaml")

	before := c.source(shop).Artifact
	c.Patch(shop, `spec: {ignore: "# only apps\r\n/*\r\n!/app\r\n"}`)
	c.Advance(time.Second)
	c.expectFiles(shop, "app/.sops.yaml", "app/a.yaml", "app/logo.png")
	if after := c.source(shop).Artifact; after.Revision != before.Revision || after.Digest == before.Digest {
		t.Errorf("the artifact went from %+v to %+v, want a new digest at the old revision", before, after)
	}

	c.commit(shopURL, files{"a.txt": "", "x.md": "", ".sourceignore": "*.md", "docs/.sourceignore": "!keep.md\n*.txt", "docs/keep.md": "", "docs/b.txt": "", "docs/b.md": ""}, "heads/nested")
	c.expectFiles(c.create("GitRepository", "", "url: '%s', ref: {branch: nested}, ignore: .sourceignore", shopURL), "a.txt", "docs/keep.md")
}

func TestACommitOfIgnoredFilesIsANewRevisionWithoutAnEvent(t *testing.T) {
	c := newCluster(t)
	shop, _ := c.shop(files{"a.yaml": "a"})
	if !c.HasEvent("NewArtifact: stored artifact for commit 'Open the shop'") {
		t.Errorf("events: %q", c.Events)
	}
	c.Events = nil
	commit := c.commit(shopURL, files{"a.yaml": "a", "logo.png": ""}, "heads/master")
	c.Advance(11 * time.Minute)
	if c.expectReady(shop, "Succeeded: ..."+commit+"'"); c.HasEvent("NewArtifact") {
		t.Errorf("events: %q", c.Events)
	}
}

func TestSparseCheckout(t *testing.T) {
	c := newCluster(t)
	c.commit(shopURL, files{"apps/a": "", "infra/b": "", "c": ""}, "heads/master")
	c.expectFiles(c.create("GitRepository", "", "url: '%s', sparseCheckout: [./apps]", shopURL), "apps/a")
	c.expectReady(c.create("GitRepository", "", "url: '%s', sparseCheckout: [aps]", shopURL), "GitOperationFailed: ... dir 'aps' does not exist in repository: ...")
}

func TestIncludes(t *testing.T) {
	const libURL = "https://git.example.com/lib.git"
	c := newCluster(t)
	c.commit(shopURL, files{"a": ""}, "heads/master")
	shop := c.create("GitRepository", "shop", "url: '%s', include: [{repository: {name: lib}}, {repository: {name: lib}, fromPath: base, toPath: ../vendor}]", shopURL)
	c.expectReady(shop, `NotFound: could not get resource for include 'lib': GitRepository.source.toolkit.fluxcd.io "lib" not found`)
	lib := c.create("GitRepository", "lib", "url: '%s'", libURL)
	c.Advance(30 * time.Second)
	c.expectReady(shop, "NoArtifact: no artifact available for include 'lib'")
	c.expectMissing(shop, fetch.Offline)

	c.commit(libURL, files{"base/b": "", "c": ""}, "heads/master")
	c.reconcile(lib)
	c.Advance(30 * time.Second)
	c.expectFiles(shop, "a", "lib/base/b", "lib/c", "vendor/b")
	if got := c.Artifacts.Locate(c.source(shop), "vendor/b"); got != (controller.Location{URL: libURL, Path: "base/b"}) {
		t.Errorf("vendor/b is located at %+v", got)
	}
	c.commit(libURL, files{"c": ""}, "heads/master")
	c.reconcile(lib)
	c.reconcile(shop)
	c.expectReady(shop, "CopyFailure: failed to copy 'lib' include from base to ../vendor: ...")
}

// commitWithSubmodule makes the shop a repository that has a commit of another as its folder "lib".
func (c *cluster) commitWithSubmodule(url, commit string) {
	repository := memory.NewStorage()
	root, err := object.GetTree(repository, c.tree(repository, files{".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = " + url + "\n", "a": ""}))
	c.Must(err)
	root.Entries = append(root.Entries, object.TreeEntry{Name: "lib", Mode: filemode.Submodule, Hash: plumbing.NewHash(commit)})
	c.commitTree(repository, c.save(repository, root), "heads/master")
	c.Repositories[shopURL] = repository
}

// gitServer returns the handler of a server whose shop.git has the given files, and the commit of those.
func (c *cluster) gitServer(all files) (handler http.Handler, commit string) {
	root := c.t.TempDir()
	bare, err := gogit.PlainInit(filepath.Join(root, "shop.git"), true)
	c.Must(err)
	c.online()
	return fetchtest.GitBackend(c.t, root), c.commitTree(bare.Storer, c.tree(bare.Storer, all), "heads/master")
}

func TestSubmodules(t *testing.T) {
	c := newCluster(t)
	c.commitWithSubmodule("../lib.git", c.commit("https://git.example.com/lib.git", files{"b": ""}, "heads/master"))
	c.expectFiles(c.create("GitRepository", "", "url: '%s'", shopURL), "a")
	c.expectFiles(c.create("GitRepository", "", "url: '%s', recurseSubmodules: true", shopURL), "a", "lib/b")
	delete(c.Repositories, "https://git.example.com/lib.git")
	c.expectMissing(c.create("GitRepository", "", "url: '%s', recurseSubmodules: true", shopURL), fetch.Offline)
}

func TestASubmoduleThatFailedIsTriedAgain(t *testing.T) {
	c := newCluster(t)
	backend, commit := c.gitServer(files{"b": ""})
	var open atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if open.Load() {
			backend.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	c.commitWithSubmodule(server.URL+"/shop.git", commit)
	shop := c.create("GitRepository", "", "url: '%s', recurseSubmodules: true", shopURL)
	c.expectMissing(shop, fetch.Unauthenticated)
	open.Store(true)
	c.Advance(5 * time.Second)
	c.expectFiles(shop, "a", "lib/b")
}

func TestTheLastArtifactSurvivesAFailure(t *testing.T) {
	c := newCluster(t)
	shop, _ := c.shop(files{"a": ""})
	c.Patch(shop, "spec: {ref: {branch: gone}}")
	c.Advance(time.Second)
	c.expectMissing(shop, "")
	c.expectFiles(shop, "a")
	if got := controller.Condition(c.source(shop), meta.ReconcilingCondition).Message; got != "processing object: new generation 1 -> 2" {
		t.Errorf("Reconciling says %q", got)
	}

	c.Outage = func() error { return errors.New("connection refused") }
	c.Patch(shop, "spec: {ref: null}")
	c.Advance(time.Second)
	c.expectReady(shop, checkoutFailed+"unable to list remote for '"+shopURL+"': connection refused")
	c.expectMissing(shop, fetch.Unreachable)

	c.Outage = nil
	c.Advance(time.Minute)
	if _, failed := c.Failure(shop); failed || !controller.IsReady(c.source(shop)) || !c.HasEvent("Succeeded: stored artifact for commit 'master@sha1:") {
		t.Errorf("after the outage: %+v, with the events %q", c.source(shop), c.Events)
	}
}

func TestGitCredentials(t *testing.T) {
	c := newCluster(t)
	backend, _ := c.gitServer(files{"a": ""})
	server := httptest.NewServer(fetchtest.Protected(backend))
	defer server.Close()

	c.expectMissing(c.create("GitRepository", "", "url: '%s/shop.git'", server.URL), fetch.Unauthenticated)
	private := c.create("GitRepository", "", "url: '%s/shop.git', secretRef: {name: login}", server.URL)
	c.expectReady(private, `AuthenticationFailed: failed to get secret 'default/login': ...secrets "login" not found`)
	if failure, _ := c.Failure(private); failure.Absent.Name != "login" {
		t.Errorf("the failure is %+v", failure)
	}
	c.secret("login", "username: deploy, password: sesame")
	c.Advance(5 * time.Second)
	c.expectFiles(private, "a")

	const sshURL = "ssh://git@git.example.com/shop.git"
	c.commit(sshURL, files{"b": ""}, "heads/master")
	c.expectReady(c.create("GitRepository", "", "url: '%s', secretRef: {name: login}", sshURL), "AuthenticationFailed: ... invalid 'ssh' auth option: 'identity' is required")
	c.Apply("{apiVersion: v1, kind: Secret, metadata: {name: assumed, annotations: {gitopsim.dev/any-key: 'true'}}}")
	c.expectFiles(c.create("GitRepository", "", "url: '%s', secretRef: {name: assumed}", sshURL), "b")
}

func TestAPasswordInAURLIsNotRepeated(t *testing.T) {
	c := newCluster(t)
	shop := c.create("GitRepository", "", "url: 'https://deploy:sesame@git.example.com/shop.git'")
	c.expectReady(shop, checkoutFailed+"unable to clone '"+shopURL+"': ...")
	if all := strings.Join(c.Events, "") + c.Log("source-controller")[0].Text; strings.Contains(all, "sesame") {
		t.Errorf("the password is in %s", all)
	}
}

func TestWhatIsNotEvaluatedRaisesANotice(t *testing.T) {
	c := newCluster(t)
	c.commit(shopURL, files{"a": "", ".sourceignore": "\uFEFFa"}, "heads/master")
	c.expectFiles(c.create("GitRepository", "", "url: '%s', provider: azure, verify: {secretRef: {name: keys}}, proxySecretRef: {name: proxy}", shopURL), ".sourceignore", "a")
	c.expectMissing(c.create("Bucket", "", "bucketName: shop, endpoint: s3.example.com"), fetch.NotModelled)
	for _, want := range []string{"spec.provider azure", "spec.verify", "spec.proxySecretRef", "a Bucket", "byte order mark"} {
		if !strings.Contains(strings.Join(c.Notices, "\n"), want) {
			t.Errorf("no notice names %s: %q", want, c.Notices)
		}
	}
}
