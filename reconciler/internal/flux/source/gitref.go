package source

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/git"
)

// defaultBranch is followed if spec.ref names nothing, whatever the repository's HEAD is.
const defaultBranch = "master"

var errEmptyRepository = errors.New("git repository is empty")

// gitRevision is what spec.ref resolves to.
type gitRevision struct {
	// name is the branch, tag or reference. It is empty if spec.ref has only a commit.
	name, commit string
}

// String returns the revision as Flux writes it: "main@sha1:3f2a...".
func (r gitRevision) String() string {
	if r.name == "" {
		return "sha1:" + r.commit
	}
	return r.name + "@sha1:" + r.commit
}

// resolveRef finds the revision that a GitRepository asks for. The first of commit, name, tag, semver and branch that
// is set decides.
func resolveRef(url string, ref sourcev1.GitRepositoryRef, refs git.Refs) (gitRevision, error) {
	lookup := func(prefix, name string) (gitRevision, error) {
		commit, ok := refs[prefix+name]
		if !ok {
			return gitRevision{}, unknownRevision(name, "unable to clone '%s': couldn't find remote ref %q", url, prefix+name)
		}
		return gitRevision{name, commit}, nil
	}
	switch {
	case ref.Commit != "":
		if _, err := lookup("refs/heads/", ref.Branch); ref.Branch != "" && err != nil {
			return gitRevision{}, err
		}
		if !git.IsSHA(ref.Commit) {
			return gitRevision{}, unknownCommit(ref.Commit)
		}
		return gitRevision{cmp.Or(ref.Name, ref.Branch), strings.ToLower(ref.Commit)}, nil
	case strings.HasPrefix(ref.Name, "/") || strings.HasSuffix(ref.Name, "/"):
		return gitRevision{}, unknownRevision(ref.Name, "ref %s is invalid; Git refs cannot begin or end with a slash '/'", ref.Name)
	case ref.Name != "":
		commit, ok := refs[strings.TrimSuffix(ref.Name, "^{}")]
		if !ok {
			return gitRevision{}, unknownRevision(ref.Name, "unable to resolve ref '%s' to a specific commit", ref.Name)
		}
		return gitRevision{ref.Name, commit}, nil
	case ref.Tag != "":
		return lookup("refs/tags/", ref.Tag)
	case ref.SemVer != "":
		constraint, err := semver.NewConstraint(ref.SemVer)
		if err != nil {
			return gitRevision{}, fmt.Errorf("semver parse error: %w", err)
		}
		tag, err := highestVersion(constraint, refs.Tags())
		if err != nil {
			return gitRevision{}, reworded(err, "no match found for semver: %s", ref.SemVer)
		}
		return lookup("refs/tags/", tag)
	case len(refs) == 0:
		return gitRevision{}, errEmptyRepository
	}
	return lookup("refs/heads/", cmp.Or(ref.Branch, defaultBranch))
}

func unknownRevision(revision, format string, args ...any) error {
	return reworded(&fetch.Error{Failure: fetch.UnknownRevision, Subject: revision}, format, args...)
}

func unknownCommit(commit string) error {
	return unknownRevision(commit, "unable to resolve commit object for '%s': object not found", commit)
}

// alwaysClones is true of a commit and of a range. For the other refs, Flux first asks whether the commit has changed.
func alwaysClones(ref sourcev1.GitRepositoryRef) bool {
	return ref.Commit != "" || ref.Name == "" && ref.Tag == "" && ref.SemVer != ""
}

// connectionError words a failure to reach a repository. Flux lists the refs before it clones if it follows a named
// reference, or a branch or tag that it has fetched before.
func connectionError(url string, ref sourcev1.GitRepositoryRef, fetchedBefore bool, err error) error {
	if listing, ok := errors.AsType[*fetch.Error](err); ok && listing.Failure == fetch.ListRefsFailed {
		err = listing.Err
	}
	if !alwaysClones(ref) && (ref.Name != "" || fetchedBefore) {
		return fmt.Errorf("unable to list remote for '%s': %w", url, err)
	}
	return fmt.Errorf("unable to clone '%s': %w", url, err)
}
