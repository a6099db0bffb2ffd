package repos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Commit is a change to a hosted repository.
type Commit struct {
	URL string
	// Files maps each path to its new content. A nil content deletes the file.
	Files map[string]*string
	// Branch defaults to main. A new branch starts from main.
	Branch  string
	Tag     string
	Message string
	// Author and Committer are in the form that git stores: "Name <address> 1767268800 +0000". Setting them gives
	// a replayed commit the same SHA as the original.
	Author, Committer string
	// Password, if it is set, makes the repository private from this commit on.
	Password string
}

// RefUpdate is a change to a ref. Old is zero if the ref was created, and New is zero if it was deleted.
type RefUpdate struct {
	Repository string
	Ref        plumbing.ReferenceName
	Old, New   plumbing.Hash
	// Default is true if the ref is the default branch, which HEAD points to.
	Default bool
}

// Commit makes a commit, and creates the repository if it does not exist. It returns the update of the
// branch, followed by that of any tag. The caller must hold the world lock.
func (s *Set) Commit(commit Commit, now time.Time) ([]RefUpdate, error) {
	if err := s.checkNotLocal(commit.URL); err != nil {
		return nil, err
	}
	h := hostedIn(s.store, NormalizeURL(commit.URL))
	branch := plumbing.NewBranchReferenceName(cmp.Or(commit.Branch, plumbing.Main.Short()))
	refs := []plumbing.ReferenceName{branch}
	if commit.Tag != "" {
		tag := plumbing.NewTagReferenceName(commit.Tag)
		if _, err := h.Reference(tag); err == nil {
			return nil, fmt.Errorf("tag '%s' already exists", commit.Tag)
		}
		refs = append(refs, tag)
	}
	if err := commit.validate(refs); err != nil {
		return nil, err
	}
	hash, err := h.commit(commit, branch, now)
	if err != nil {
		return nil, err
	}
	if commit.Password != "" {
		h.passwords.Put(h.name, "", commit.Password)
	}
	var updates []RefUpdate
	for _, ref := range refs {
		updates = append(updates, h.updateRef(ref, hash, plumbing.Main))
	}
	return updates, nil
}

// updateRef points a ref at a hash, or deletes the ref if the hash is zero. If the repository is new, head
// becomes its default branch.
func (h hostedRepo) updateRef(ref plumbing.ReferenceName, to plumbing.Hash, head plumbing.ReferenceName) RefUpdate {
	if !h.exists() {
		_ = h.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, head)) // storing a record cannot fail
	}
	update := RefUpdate{Repository: h.name, Ref: ref, Old: h.hashOf(ref), New: to, Default: h.isDefault(ref)}
	if to.IsZero() {
		h.refs.Delete(h.name, ref.String())
	} else {
		h.refs.Put(h.name, ref.String(), to.String())
	}
	return update
}

func (h hostedRepo) hashOf(name plumbing.ReferenceName) plumbing.Hash {
	if ref, err := h.Reference(name); err == nil {
		return ref.Hash()
	}
	return plumbing.ZeroHash
}

func decodeSignature(stored string, now time.Time) object.Signature {
	signature := object.Signature{Name: "Scenario", Email: "scenario@example.com", When: now}
	if stored != "" {
		signature.Decode([]byte(stored))
	}
	return signature
}

func (c Commit) validate(refs []plumbing.ReferenceName) error {
	if NormalizeURL(c.URL) == "" {
		return errors.New("a commit needs the URL of a repository")
	}
	for _, ref := range refs {
		if ref.Validate() != nil {
			return fmt.Errorf("%q is not a valid name for a branch or a tag", ref.Short())
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		if !fs.ValidPath(path) || path == "." || slices.Contains(strings.Split(path, "/"), ".git") {
			return fmt.Errorf("%q is not a path inside a repository; write it like app/web.yaml", path)
		}
	}
	return nil
}

func (h hostedRepo) commit(change Commit, branch plumbing.ReferenceName, now time.Time) (plumbing.Hash, error) {
	commit := &object.Commit{
		Author:    decodeSignature(change.Author, now),
		Committer: decodeSignature(cmp.Or(change.Committer, change.Author), now),
		Message:   cmp.Or(change.Message, "Change") + "\n",
	}
	tip, err := h.Reference(branch)
	if err != nil {
		tip, err = h.Reference(plumbing.Main)
	}
	if err == nil {
		parent, err := object.GetCommit(h, tip.Hash())
		if err != nil {
			return plumbing.ZeroHash, err
		}
		commit.ParentHashes, commit.TreeHash = []plumbing.Hash{parent.Hash}, parent.TreeHash
	}
	if commit.TreeHash, _, err = h.editTree(commit.TreeHash, "", change.Files); err != nil {
		return plumbing.ZeroHash, err
	}
	return h.encode(commit)
}

// editTree applies file changes to the tree base, which is the directory dir of the repository. The paths of
// the files are relative to dir. It returns the new tree's hash and its number of entries.
func (h hostedRepo) editTree(base plumbing.Hash, dir string, files map[string]*string) (plumbing.Hash, int, error) {
	entries, err := h.entriesOf(base)
	if err != nil {
		return plumbing.ZeroHash, 0, err
	}
	subtrees := map[string]map[string]*string{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name, rest, nested := strings.Cut(path, "/")
		old, exists := entries[name]
		switch text := files[path]; {
		case nested:
			if subtrees[name] == nil {
				subtrees[name] = map[string]*string{}
			}
			subtrees[name][rest] = text
		case text == nil && !exists:
			return plumbing.ZeroHash, 0, fmt.Errorf("cannot remove %s: there is no such file", dir+name)
		case text == nil:
			delete(entries, name)
		case old.Mode == filemode.Dir:
			return plumbing.ZeroHash, 0, fmt.Errorf("cannot write %s: it is a folder", dir+name)
		default:
			entries[name] = object.TreeEntry{Name: name, Mode: filemode.Regular, Hash: h.add(plumbing.BlobObject, []byte(*text))}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(subtrees)) {
		if old, exists := entries[name]; exists && old.Mode != filemode.Dir {
			return plumbing.ZeroHash, 0, fmt.Errorf("cannot write below %s: it is a file", dir+name)
		}
		hash, size, err := h.editTree(entries[name].Hash, dir+name+"/", subtrees[name])
		if err != nil {
			return plumbing.ZeroHash, 0, err
		}
		entries[name] = object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash}
		if size == 0 {
			delete(entries, name)
		}
	}
	tree := &object.Tree{Entries: slices.Collect(maps.Values(entries))}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	hash, err := h.encode(tree)
	return hash, len(entries), err
}

func (h hostedRepo) entriesOf(hash plumbing.Hash) (map[string]object.TreeEntry, error) {
	entries := map[string]object.TreeEntry{}
	if hash.IsZero() {
		return entries, nil
	}
	tree, err := object.GetTree(h, hash)
	if err != nil {
		return nil, err
	}
	for _, entry := range tree.Entries {
		entries[entry.Name] = entry
	}
	return entries, nil
}

func (h hostedRepo) encode(value object.Object) (plumbing.Hash, error) {
	encoded := h.NewEncodedObject()
	if err := value.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return h.SetEncodedObject(encoded)
}
