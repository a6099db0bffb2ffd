package checkout

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
)

// historyWalked bounds the search for a branch's tip among the ancestors of HEAD.
const historyWalked = 2000

// Refs says which of the checkout's names follow the change, and where the others stay.
type Refs struct {
	// Following are the branches that the change could be merged into.
	Following []string
	fixed     map[plumbing.ReferenceName]plumbing.Hash
}

// Follows reports whether a target revision follows the change.
func (r Refs) Follows(revision string) bool {
	return revision == "" || revision == "HEAD" || slices.Contains(r.Following, strings.TrimPrefix(revision, "refs/heads/"))
}

// Refs sorts the branches out. Those that are named follow the change, as do the
// current and the default one, and any that has no commits of its own.
func (c *Checkout) Refs(named ...string) (Refs, error) {
	refs := Refs{fixed: map[plumbing.ReferenceName]plumbing.Hash{}}
	following := map[string]bool{}
	for _, name := range named {
		following[name] = true
	}
	tips, err := c.readRefs(refs.fixed, following)
	if err != nil {
		return refs, err
	}
	usual := []string{"main", "master"}
	guess := c.Partial || !slices.ContainsFunc(usual, func(name string) bool { return !tips[name].IsZero() })
	for _, name := range usual {
		if guess || !tips[name].IsZero() {
			following[name] = true
		}
	}
	maps.DeleteFunc(tips, func(name string, _ plumbing.Hash) bool { return following[name] })
	if len(tips) > 0 {
		merged := c.ancestors()
		for name, tip := range tips {
			if merged[tip] {
				following[name] = true
			} else {
				refs.fixed[plumbing.NewBranchReferenceName(name)] = tip
			}
		}
	}
	refs.Following = slices.Sorted(maps.Keys(following))
	return refs, nil
}

// readRefs fills in the tags and the branches that a HEAD names, and returns each branch's tip. A remote's wins.
func (c *Checkout) readRefs(tags map[plumbing.ReferenceName]plumbing.Hash, heads map[string]bool) (map[string]plumbing.Hash, error) {
	tips := map[string]plumbing.Hash{}
	if c.repository == nil {
		return tips, nil
	}
	all, err := c.repository.Storer.IterReferences()
	if err != nil {
		return nil, err
	}
	return tips, all.ForEach(func(ref *plumbing.Reference) error {
		switch name := ref.Name(); {
		case ref.Type() == plumbing.SymbolicReference:
			heads[branchOf(ref.Target())] = true
		case name.IsTag():
			tags[name] = ref.Hash()
		case name.IsRemote() || name.IsBranch() && tips[branchOf(name)].IsZero():
			tips[branchOf(name)] = ref.Hash()
		}
		return nil
	})
}

func branchOf(name plumbing.ReferenceName) string {
	if remote, ok := strings.CutPrefix(name.String(), "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	}
	return strings.TrimPrefix(name.String(), "refs/heads/")
}

// BranchNamed returns the branch that a revision such as origin/main names, or nothing.
func (c *Checkout) BranchNamed(revision string) []string {
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", "refs/remotes/origin/"} {
		if name := plumbing.ReferenceName(prefix + revision); c.repository != nil && revision != "" {
			if _, err := c.repository.Storer.Reference(name); err == nil {
				return []string{branchOf(name)}
			}
		}
	}
	return nil
}

// Lacks reports whether a revision is surely not among the ancestors of HEAD.
func (c *Checkout) Lacks(revision *Revision) bool {
	merged := c.ancestors()
	if merged[revision.Commit] || c.Partial {
		return false
	}
	if len(merged) < historyWalked {
		return true
	}
	// The walk was cut short, but what is later than HEAD does not come before it.
	head, err := c.repository.Head()
	if err != nil {
		return false
	}
	ours, ourErr := object.GetCommit(c.objects, head.Hash())
	theirs, theirErr := object.GetCommit(c.objects, revision.Commit)
	return ourErr == nil && theirErr == nil && theirs.Committer.When.After(ours.Committer.When)
}

func (c *Checkout) ancestors() map[plumbing.Hash]bool {
	seen := map[plumbing.Hash]bool{}
	head, err := c.repository.Head()
	if err != nil {
		return seen
	}
	for queue := []plumbing.Hash{head.Hash()}; len(queue) > 0 && len(seen) < historyWalked; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		if commit, err := object.GetCommit(c.objects, queue[0]); err == nil { // a shallow clone lacks some
			queue = append(queue, commit.ParentHashes...)
		}
	}
	return seen
}

// Repository returns the repository as it is when HEAD, and the branches that follow, are at the revision.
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
