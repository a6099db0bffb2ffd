package source

import (
	"errors"
	"maps"
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// ChangedFiles lists the files, symlinks and submodules that differ between two resolved revisions of a git source.
func (s *Service) ChangedFiles(src api.ApplicationSource, from, to string, credentials Credentials) ([]string, error) {
	if repoTypeOf(src) != gitRepo {
		return nil, errors.New("only the revisions of a git repository can be compared")
	}
	before, err := s.checkout(src, from, credentials)
	if err != nil {
		return nil, err
	}
	after, err := s.checkout(src, to, credentials)
	if err != nil {
		return nil, err
	}
	return changedIn([2]filetree.FS{before.files, after.files}, ".")
}

// changedIn compares one directory of two trees. A tree is nil if it lacks the directory.
func changedIn(trees [2]filetree.FS, dir string) (changed []string, err error) {
	pairs := map[string][2]filetree.Entry{}
	for side, tree := range trees {
		if tree == nil {
			continue
		}
		entries, err := tree.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			pair := pairs[entry.Path]
			pair[side] = entry
			pairs[entry.Path] = pair
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		pair := pairs[name]
		if pair[0] == pair[1] {
			continue
		}
		var withDir [2]filetree.FS
		isLeaf := false
		for side, entry := range pair {
			if entry.Kind == filetree.Dir {
				withDir[side] = trees[side]
			} else if entry.Kind != 0 {
				isLeaf = true
			}
		}
		if isLeaf {
			changed = append(changed, name)
		}
		inside, err := changedIn(withDir, name)
		if err != nil {
			return nil, err
		}
		changed = append(changed, inside...)
	}
	return changed, nil
}
