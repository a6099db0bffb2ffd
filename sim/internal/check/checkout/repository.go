package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// repository is the user's git repository. Only commands that read its configuration,
// refs and objects run in it. All others run in a [scratchRepository].
type repository struct {
	git git
	// gitDir has the index. commonDir has the objects and info/, and differs from gitDir in a linked worktree.
	gitDir, commonDir string
	config            config
	shallow           bool
}

func openRepository(root string) (*repository, error) {
	// When GIT_DIR is given, git accepts a repository that another user owns, as in a CI container.
	// Git otherwise refuses it because its configuration can name programs, but none of those is run here.
	dotGit := filepath.Join(root, ".git")
	r := &repository{git: newGit(root).with("GIT_DIR="+dotGit, "GIT_WORK_TREE="+root)}
	if err := r.git.checkVersion(); err != nil {
		return nil, err
	}
	output, err := r.git.run("rev-parse", "--show-object-format", "--is-shallow-repository", "--path-format=absolute", "--git-dir", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	answers := strings.Split(output, "\n")
	if len(answers) != 4 {
		return nil, fmt.Errorf("unexpected output of git rev-parse: %q", output)
	}
	if answers[0] != "sha1" {
		return nil, fmt.Errorf("its object format is %s, and only sha1 repositories are supported; check a copy of its files without .git", answers[0])
	}
	r.shallow, r.gitDir, r.commonDir = answers[1] == "true", answers[2], answers[3]
	// Reading a split index updates a file's time, so no command here may find the index.
	r.git = r.git.with("GIT_INDEX_FILE=" + filepath.Join(r.gitDir, "gitopsim-no-index"))
	r.config, err = readConfig(r.git)
	return r, err
}

func (r *repository) objectsDir() string { return filepath.Join(r.commonDir, "objects") }

func (r *repository) remoteURLs() ([]string, error) {
	var urls []string
	for _, remote := range r.config.remotes() {
		rewritten, err := r.git.run("ls-remote", "--get-url", "--", remote)
		if err != nil {
			return nil, err
		}
		urls = append(append(urls, rewritten), r.config.all("remote."+remote+".url")...)
	}
	slices.Sort(urls)
	return slices.Compact(urls), nil
}

// resolveCommit returns the commit that a revision names.
func (r *repository) resolveCommit(revision string) (plumbing.Hash, error) {
	hash, err := r.resolveObject(revision)
	if err != nil {
		if left, right, ok := strings.Cut(revision, "..."); ok {
			return r.mergeBase(cmp.Or(left, "HEAD"), cmp.Or(right, "HEAD"))
		}
		if !r.mayBeOnlyOnOrigin(revision) {
			return plumbing.ZeroHash, err
		}
		if hash, err = r.resolveObject("origin/" + revision); err != nil {
			return plumbing.ZeroHash, err
		}
	}
	// The suffix is added in a second step, because a revision such as :/text would take it as part of the text.
	return r.resolveObject(hash.String() + "^{commit}")
}

func (r *repository) resolveObject(revision string) (plumbing.Hash, error) {
	output, err := r.git.run("rev-parse", "--verify", "--end-of-options", revision)
	if err == nil && !plumbing.IsHash(output) {
		err = errors.New("it names a range of commits")
	}
	return plumbing.NewHash(output), err
}

// mayBeOnlyOnOrigin reports whether a revision starts with a branch name that does not exist
// locally. A clone made for CI often has main only as origin/main.
func (r *repository) mayBeOnlyOnOrigin(revision string) bool {
	branch := revision
	if i := strings.IndexAny(revision, "~^"); i >= 0 {
		branch = revision[:i]
	}
	if branch == "" || branch == "HEAD" || strings.Contains(branch, "@{") {
		return false
	}
	_, err := r.resolveObject(branch)
	return err != nil
}

func (r *repository) mergeBase(left, right string) (plumbing.Hash, error) {
	args := []string{"merge-base"}
	for _, revision := range []string{left, right} {
		commit, err := r.resolveCommit(revision)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		args = append(args, commit.String())
	}
	output, err := r.git.run(args...)
	if isAnswerNo(err) {
		err = fmt.Errorf("%s and %s have no common ancestor in this clone", left, right)
	}
	return plumbing.NewHash(output), err
}
