package checkout_test

import (
	"crypto/sha256"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

// TestMain hides the developer's own git configuration.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull, "XDG_CONFIG_HOME": os.DevNull,
		// Otherwise git collects garbage in the background, while a test's folder is being removed.
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "maintenance.auto", "GIT_CONFIG_VALUE_0": "false",
		"GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// folder is a temporary folder in which shell scripts run.
type folder struct {
	testing.TB
	dir string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFolder(t testing.TB) folder {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("these tests need sh")
	}
	dir, err := checkout.Resolve(t.TempDir())
	must(t, err)
	return folder{t, dir}
}

// newClone makes the repository "origin", with two commits on main and the first one tagged v1, and clones it to "clone".
func newClone(t testing.TB, flags string) folder {
	top := newFolder(t)
	top.sh(`
		git init -q -b main origin; cd origin
		git config uploadpack.allowFilter true
		mkdir -p app lib/deep
		echo one >app/a.yaml; echo b >app/b.yaml; echo old >lib/deep/c.yaml; echo d >lib/d.yaml; echo readme >app.md
		git add -A; git commit -qm first; git tag -a -m v1 v1
		echo two >app/a.yaml; echo new >lib/deep/c.yaml; git commit -qam second
		cd ..; git clone -q ` + flags + ` "file://$PWD/origin" clone`)
	return top.in("clone")
}

func (f folder) in(name string) folder { return folder{f.TB, filepath.Join(f.dir, name)} }

func (f folder) sh(script string) string {
	f.Helper()
	var stderr strings.Builder
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Stderr = f.dir, &stderr
	output, err := command.Output()
	if err != nil {
		f.Fatalf("%s: %v\n%s%s", script, err, output, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n")
}

func (f folder) open() *checkout.Checkout {
	f.Helper()
	c, err := checkout.Open(f.dir)
	must(f, err)
	return c
}

type fileState struct {
	modified int64
	content  [sha256.Size]byte
}

// snapshot returns the state of everything in the folder.
func (f folder) snapshot() map[string]fileState {
	all := map[string]fileState{}
	must(f, filepath.WalkDir(f.dir, func(name string, item fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := item.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(name)
		}
		all[name] = fileState{info.ModTime().UnixNano(), sha256.Sum256(content)}
		return err
	}))
	return all
}

// writtenSince returns the paths that differ from an earlier snapshot.
func (f folder) writtenSince(before map[string]fileState) []string {
	after := f.snapshot()
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return before[name] == after[name] })
}

func at(t testing.TB, c *checkout.Checkout, name string) *checkout.Revision {
	t.Helper()
	revision, err := c.At(name)
	must(t, err)
	return revision
}

func treeOf(t testing.TB, revision *checkout.Revision) string {
	t.Helper()
	commit, err := object.GetCommit(revision.Repository(checkout.Refs{}), revision.Commit)
	must(t, err)
	return commit.TreeHash.String()
}

func read(t testing.TB, revision *checkout.Revision, name string) string {
	t.Helper()
	content, err := revision.Read(name)
	must(t, err)
	return string(content)
}

// readAll reads every file, and checks that its content has the hash that its tree gives.
func readAll(t testing.TB, revision *checkout.Revision) {
	t.Helper()
	var walk func(hash plumbing.Hash, dir string)
	walk = func(hash plumbing.Hash, dir string) {
		tree, err := object.GetTree(revision.Repository(checkout.Refs{}), hash)
		must(t, err)
		for _, e := range tree.Entries {
			if name := dir + e.Name; revision.IsFolder(name) {
				walk(e.Hash, name+"/")
			} else if slices.Contains(revision.Files(), name) {
				equal(t, plumbing.ComputeHash(plumbing.BlobObject, []byte(read(t, revision, name))), e.Hash)
			}
		}
	}
	walk(plumbing.NewHash(treeOf(t, revision)), "")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// equalList compares a list with one that is separated by spaces.
func equalList(t testing.TB, got []string, want string) {
	t.Helper()
	equal(t, strings.Join(got, " "), want)
}

func wantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want one with %q", err, text)
		}
	}
}
