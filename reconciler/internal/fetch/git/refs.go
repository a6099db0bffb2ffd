// Package git lists the refs of local and remote git repositories, and opens their commits as file trees. Remote
// repositories go through the download cache.
package git

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Refs maps "HEAD" and the full name of each ref to a commit hash.
type Refs map[string]string

var (
	fullSHA  = regexp.MustCompile(`^[0-9A-Fa-f]{40}$`)
	shortSHA = regexp.MustCompile(`^[0-9A-Fa-f]{7,}$`)
)

// IsShortSHA reports whether a revision could be an abbreviated commit hash.
func IsShortSHA(revision string) bool { return shortSHA.MatchString(revision) }

// IsSHA reports whether a revision is a full commit hash.
func IsSHA(revision string) bool { return fullSHA.MatchString(revision) }

// Lookup returns the commit of the ref with a full or short name. A branch takes precedence over a tag.
func (r Refs) Lookup(name string) (string, bool) {
	for _, prefix := range []string{"", "refs/heads/", "refs/tags/", "refs/"} {
		if commit, ok := r[prefix+name]; ok {
			return commit, true
		}
	}
	return "", false
}

// Tags returns the short names of the tags, sorted.
func (r Refs) Tags() []string {
	var tags []string
	for name := range maps.Keys(r) {
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return tags
}

func localRefs(repo storer.Storer) (Refs, error) {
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

// peel follows annotated tags to the object that they point to.
func peel(repo storer.EncodedObjectStorer, hash plumbing.Hash) plumbing.Hash {
	for {
		tag, err := object.GetTag(repo, hash)
		if err != nil {
			return hash
		}
		hash = tag.Target
	}
}

// findCommit returns the commit with a full or abbreviated hash. An ambiguous abbreviation counts as not found.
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
