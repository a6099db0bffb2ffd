// Package git lists a repository's refs, resolves revisions and opens commits,
// in repositories at hand and in remote ones through the download cache.
package git

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/versions"
)

// Refs gives the commit of HEAD and of each ref, by full name.
type Refs map[string]string

var (
	fullSHA  = regexp.MustCompile(`^[0-9A-Fa-f]{40}$`)
	shortSHA = regexp.MustCompile(`^[0-9A-Fa-f]{7,}$`)
)

// IsSHA reports whether a revision is a whole commit hash, which needs no resolving.
func IsSHA(revision string) bool { return fullSHA.MatchString(revision) }

// Resolve returns the commit that a revision stands for. An abbreviated hash
// that names no ref is taken on trust and returned as it is.
func (r Refs) Resolve(revision, tagPrefix string) (string, error) {
	if IsSHA(revision) {
		return revision, nil
	}
	if revision == "" || revision == "HEAD" {
		revision = "HEAD"
	} else if tag, err := versions.Best(revision, tagPrefix, r.tags()); err == nil {
		revision = tag
	}
	if commit, ok := r.Named(revision); ok {
		return commit, nil
	}
	if shortSHA.MatchString(revision) {
		return revision, nil
	}
	return "", UnknownRevision(revision)
}

// Named returns the commit of the ref with a full or short name. A branch wins over a tag.
func (r Refs) Named(name string) (string, bool) {
	for _, prefix := range []string{"", "refs/heads/", "refs/tags/", "refs/"} {
		if commit, ok := r[prefix+name]; ok {
			return commit, true
		}
	}
	return "", false
}

// UnknownRevision is the error for a revision that a repository does not have.
func UnknownRevision(revision string) error {
	return fmt.Errorf("unknown revision: unable to resolve '%s' to a commit SHA", revision)
}

func (r Refs) tags() []string {
	var tags []string
	for name := range maps.Keys(r) {
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return tags
}

// storedRefs lists the refs of a repository at hand.
func storedRefs(repo storer.Storer) (Refs, error) {
	iter, err := repo.IterReferences()
	if err != nil {
		return nil, err
	}
	var all []*plumbing.Reference
	if err := iter.ForEach(func(ref *plumbing.Reference) error { all = append(all, ref); return nil }); err != nil {
		return nil, err
	}
	refs := Refs{}
	for _, ref := range all {
		target, err := storer.ResolveReference(repo, ref.Name())
		if errors.Is(err, plumbing.ErrReferenceNotFound) {
			continue // HEAD, before the first commit
		} else if err != nil {
			return nil, err
		}
		hash := target.Hash()
		if ref.Name().IsTag() {
			hash = peel(repo, hash)
		}
		refs[ref.Name().String()] = hash.String()
	}
	return refs, nil
}

// peel follows annotated tags to what they point at.
func peel(repo storer.EncodedObjectStorer, hash plumbing.Hash) plumbing.Hash {
	for {
		tag, err := object.GetTag(repo, hash)
		if err != nil {
			return hash
		}
		hash = tag.Target
	}
}

// findCommit returns the commit with a whole or abbreviated hash.
func findCommit(repo storer.EncodedObjectStorer, revision string) (*object.Commit, error) {
	if IsSHA(revision) {
		commit, err := object.GetCommit(repo, plumbing.NewHash(revision))
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			return object.GetCommit(repo, peel(repo, plumbing.NewHash(revision)))
		}
		return commit, err
	}
	iter, err := repo.IterEncodedObjects(plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	matches := map[plumbing.Hash]bool{}
	err = iter.ForEach(func(commit plumbing.EncodedObject) error {
		if strings.HasPrefix(commit.Hash().String(), strings.ToLower(revision)) {
			matches[commit.Hash()] = true
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(matches) != 1 {
		return nil, plumbing.ErrObjectNotFound
	}
	return object.GetCommit(repo, slices.Collect(maps.Keys(matches))[0])
}
