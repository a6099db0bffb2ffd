package checkout

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
)

// Refs says which branches follow the change, and where the other branches and the tags stay.
type Refs struct {
	// Following are the branches that the change could be merged into.
	Following []string
	fixed     map[plumbing.ReferenceName]plumbing.Hash
}

// Follows reports whether a target revision follows the change.
func (r Refs) Follows(revision string) bool {
	return revision == "" || revision == "HEAD" || slices.Contains(r.Following, strings.TrimPrefix(revision, "refs/heads/"))
}

// Refs decides which branches follow the change: the named ones, the current and
// the default branch, and any branch that has no commits of its own.
func (c *Checkout) Refs(named ...string) (Refs, error) {
	var all refList
	if c.repository != nil {
		var err error
		if all, err = c.repository.listRefs(); err != nil {
			return Refs{}, err
		}
	}
	following := map[string]bool{}
	for _, name := range slices.Concat(named, all.heads) {
		following[name] = true
	}
	usual := []string{"main", "master"}
	guess := c.Partial || !slices.ContainsFunc(usual, func(name string) bool { return !all.branches[name].IsZero() })
	for _, name := range usual {
		if guess || !all.branches[name].IsZero() {
			following[name] = true
		}
	}
	fixed := map[plumbing.ReferenceName]plumbing.Hash{}
	maps.Copy(fixed, all.tags)
	for name, tip := range all.branches {
		if following[name] || all.merged[tip] {
			following[name] = true
		} else {
			fixed[plumbing.NewBranchReferenceName(name)] = tip
		}
	}
	return Refs{Following: slices.Sorted(maps.Keys(following)), fixed: fixed}, nil
}

// refList is a repository's branches and tags.
type refList struct {
	tags map[plumbing.ReferenceName]plumbing.Hash
	// branches has each branch's tip. Origin's tip is preferred to another remote's, and that to the local one.
	branches map[string]plumbing.Hash
	// heads are the branches that HEAD and the remotes' HEADs name.
	heads []string
	// merged has the tips that are HEAD or its ancestors.
	merged map[plumbing.Hash]bool
}

func (r *repository) listRefs() (refList, error) {
	all := refList{tags: map[plumbing.ReferenceName]plumbing.Hash{}, branches: map[string]plumbing.Hash{}}
	output, err := r.git.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return all, err
	}
	onOrigin := map[string]bool{}
	for line := range strings.Lines(output) { // sorted by name, so local branches come first
		name, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		hash, target, _ := strings.Cut(rest, " ")
		switch branch := branchOf(name); {
		case plumbing.ReferenceName(name).IsTag():
			all.tags[plumbing.ReferenceName(name)] = plumbing.NewHash(hash)
		case target != "":
			all.heads = append(all.heads, branchOf(target))
		case branch != "" && !onOrigin[branch]:
			all.branches[branch], onOrigin[branch] = plumbing.NewHash(hash), strings.HasPrefix(name, "refs/remotes/origin/")
		}
	}
	if current, err := r.git.run("symbolic-ref", "--quiet", "HEAD"); err == nil {
		all.heads = append(all.heads, branchOf(current))
	} else if !isAnswerNo(err) { // no means that HEAD is detached
		return all, err
	}
	all.merged, err = r.mergedTips()
	return all, err
}

func (r *repository) mergedTips() (map[plumbing.Hash]bool, error) {
	head, err := r.git.run("rev-parse", "--quiet", "--verify", "HEAD")
	if isAnswerNo(err) {
		return nil, nil // the branch has no commit yet
	} else if err != nil {
		return nil, err
	}
	output, err := r.git.run("for-each-ref", "--format=%(objectname)", "--merged="+head, "refs/heads", "refs/remotes")
	merged := map[plumbing.Hash]bool{}
	for hash := range strings.FieldsSeq(output) {
		merged[plumbing.NewHash(hash)] = true
	}
	return merged, err
}

// branchOf returns main for refs/heads/main and for refs/remotes/origin/main, and "" for a ref that is no branch.
func branchOf(ref string) string {
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return branch
	}
	rest, ok := strings.CutPrefix(ref, "refs/remotes/")
	if !ok {
		return ""
	}
	_, branch, _ := strings.Cut(rest, "/")
	return branch
}

// BranchNamed returns the branch that a revision such as origin/main, @{upstream} or main...HEAD names, or nothing.
func (c *Checkout) BranchNamed(revision string) []string {
	revision, _, _ = strings.Cut(revision, "...")
	if c.repository == nil || revision == "" {
		return nil
	}
	// The full names come first, because git gives no answer for a branch that has the same name as a tag.
	for _, name := range []string{"refs/heads/" + revision, "refs/remotes/" + revision, revision, "refs/remotes/origin/" + revision} {
		ref, _ := c.repository.git.run("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name) // a failure means no such branch
		if branch := branchOf(ref); branch != "" {
			return []string{branch}
		}
	}
	return nil
}

// Lacks reports whether a revision is certainly neither HEAD nor one of its ancestors. A shallow clone cannot tell.
func (c *Checkout) Lacks(revision *Revision) bool {
	if c.repository == nil || c.repository.shallow {
		return false
	}
	if _, err := c.repository.git.run("rev-parse", "--quiet", "--verify", "HEAD"); isAnswerNo(err) {
		return true // the branch has no commit yet
	}
	_, err := c.repository.git.run("merge-base", "--is-ancestor", revision.Commit.String(), "HEAD")
	return isAnswerNo(err)
}

// Repository returns a read-only repository in which HEAD, and the branches that follow the change, are at the revision.
func (r *Revision) Repository(refs Refs) storer.Storer {
	names := memory.ReferenceStorage{plumbing.HEAD: plumbing.NewHashReference(plumbing.HEAD, r.Commit)}
	for name, hash := range refs.fixed {
		names[name] = plumbing.NewHashReference(name, hash)
	}
	for _, branch := range refs.Following {
		name := plumbing.NewBranchReferenceName(branch)
		names[name] = plumbing.NewHashReference(name, r.Commit)
	}
	return struct {
		*objects
		memory.ReferenceStorage
	}{r.objects, names}
}
