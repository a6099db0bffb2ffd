package source_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/fluxtest"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/source"
)

const shopURL = "https://git.example.com/shop.git"

// files has the content of each path. Content that begins with "-> " is a symlink.
type files = map[string]string

type cluster struct {
	*fluxtest.Cluster
	t       *testing.T
	created int
}

func newCluster(t *testing.T) *cluster {
	return &cluster{Cluster: fluxtest.New(t, source.Register), t: t}
}

// online allows downloads from the test's own servers.
func (c *cluster) online() {
	c.Offline, c.AllowHost = false, func(host string) bool { return host == "127.0.0.1" }
}

// commit writes a commit with the given files to a repository in memory, points refs at it, and returns its hash.
func (c *cluster) commit(url string, all files, refs ...string) string {
	if c.Repositories[url] == nil {
		c.Repositories[url] = memory.NewStorage()
	}
	return c.commitTree(c.Repositories[url], c.tree(c.Repositories[url], all), refs...)
}

func (c *cluster) tree(repository storer.Storer, all files) plumbing.Hash {
	contents := map[string]filetree.Content{}
	for name, text := range all {
		target, isLink := strings.CutPrefix(text, "-> ")
		contents[name] = filetree.Content{Data: []byte(target), Symlink: isLink}
	}
	root, err := filetree.Write(repository, contents)
	c.Must(err)
	return root
}

func (c *cluster) commitTree(repository storer.Storer, root plumbing.Hash, refs ...string) string {
	author := object.Signature{Name: "Test", Email: "test@example.com", When: c.Now()}
	hash := c.save(repository, &object.Commit{Author: author, Committer: author, Message: "Open the shop\n\nDetails.", TreeHash: root})
	for _, ref := range refs {
		c.Must(repository.SetReference(plumbing.NewHashReference(plumbing.ReferenceName("refs/"+ref), hash)))
	}
	return hash.String()
}

func (c *cluster) save(repository storer.Storer, value object.Object) plumbing.Hash {
	encoded := repository.NewEncodedObject()
	c.Must(value.Encode(encoded))
	hash, err := repository.SetEncodedObject(encoded)
	c.Must(err)
	return hash
}

// create makes a source, and lets its first passes run. If the name is empty, it gets a new one.
func (c *cluster) create(kind, name, spec string, args ...any) apiserver.Ref {
	c.t.Helper()
	if c.created++; name == "" {
		name = fmt.Sprint("source-", c.created)
	}
	ref := c.Apply(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: %s}, spec: {interval: 10m, %s}}", kind, name, fmt.Sprintf(spec, args...)))
	c.Advance(time.Second)
	return ref
}

// shop creates the GitRepository "shop" for a commit of the files.
func (c *cluster) shop(all files) (ref apiserver.Ref, commit string) {
	commit = c.commit(shopURL, all, "heads/master")
	return c.create("GitRepository", "shop", "url: '%s'", shopURL), commit
}

func (c *cluster) secret(name, data string) {
	c.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}", name, data))
}

func (c *cluster) reconcile(ref apiserver.Ref) {
	c.Patch(ref, fmt.Sprintf("metadata: {annotations: {reconcile.fluxcd.io/requestedAt: '%s'}}", c.Now()))
	c.Advance(time.Second)
}

func (c *cluster) source(ref apiserver.Ref) *controller.Source {
	c.t.Helper()
	found, err := c.Source(ref)
	c.Must(err)
	return found
}

// expectReady compares "REASON: MESSAGE" of the Ready condition, with "stalled " before it if the source is. In want,
// "..." matches any text.
func (c *cluster) expectReady(ref apiserver.Ref, want string) {
	c.t.Helper()
	got := "no condition"
	if ready := controller.Condition(c.source(ref), meta.ReadyCondition); ready != nil {
		got = ready.Reason + ": " + ready.Message
	}
	if controller.IsTrue(c.source(ref), meta.StalledCondition) {
		got = "stalled " + got
	}
	if !regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + "$").MatchString(got) {
		c.t.Errorf("%s:\n got %s\nwant %s", ref, got, want)
	}
}

func (c *cluster) expectMissing(ref apiserver.Ref, want fetch.MissingReason) {
	c.t.Helper()
	if failure, failed := c.Failure(ref); !failed || failure.Missing != want {
		c.t.Errorf("%s has the failure %+v, want one whose missing input is %q", ref, failure, want)
	}
}

// expectFiles compares the paths in a source's artifact, also after the artifact has been made again from the store.
func (c *cluster) expectFiles(ref apiserver.Ref, want ...string) {
	c.t.Helper()
	for range 2 {
		tree, err := c.Files(c.source(ref))
		c.Must(err)
		var got []string
		c.Must(filetree.Walk(tree, ".", func(entry filetree.Entry) error {
			if entry.Kind != filetree.Dir {
				got = append(got, entry.Path)
			}
			return nil
		}))
		if !slices.Equal(got, want) {
			c.t.Errorf("%s has the files %q, want %q", ref, got, want)
		}
		c.Reload()
	}
}

// expectText checks that a file of a source's artifact, read as a chart, contains a text.
func (c *cluster) expectText(ref apiserver.Ref, name, want string) {
	c.t.Helper()
	tree, err := c.Chart(c.source(ref))
	c.Must(err)
	if text, err := tree.ReadFile(name); err != nil || !strings.Contains(string(text), want) {
		c.t.Errorf("%s of %s is %q (%v), want it to contain %q", name, ref, text, err, want)
	}
}
