package filetree

import (
	"fmt"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/gitopsim/gitopsim/internal/lru"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

const (
	// maxEntries limits the size of a revision. A few git trees that each list the next many times can describe
	// billions of files.
	maxEntries = 2_000_000
	maxDepth   = 200
)

// dirStats summarises a directory and everything under it.
type dirStats struct {
	entries, depth, submodules int
	// levelsUp is how many levels above the directory its symlinks reach, and symlink is the one that reaches highest.
	levelsUp int
	symlink  string
}

// statsCache is keyed by tree hash, so only the directories that a new commit changes are examined again.
var statsCache = lru.New[plumbing.Hash, dirStats](8 << 20)

// Validate returns an error if the tree is too large, or has a symlink that points out of it.
func (t *Tree) Validate() error {
	stats, err := t.objects.dirStats(t.root)
	if err == nil && stats.levelsUp > 0 {
		return &fetch.Error{Failure: fetch.SymlinkOutside, Subject: stats.symlink}
	}
	return err
}

func (o objectReader) dirStats(dir plumbing.Hash) (dirStats, error) {
	return statsCache.Fill(dir, func() (dirStats, int, error) {
		entries, err := o.list(dir)
		if err != nil {
			return dirStats{}, 0, err
		}
		total := dirStats{entries: len(entries)}
		for _, entry := range entries {
			stats, err := o.entryStats(entry)
			if err != nil {
				return dirStats{}, 0, err
			}
			total.entries += stats.entries
			total.submodules += stats.submodules
			total.depth = max(total.depth, stats.depth)
			if stats.levelsUp > total.levelsUp {
				total.levelsUp, total.symlink = stats.levelsUp, path.Join(entry.Path, stats.symlink)
			}
			if total.entries > maxEntries || total.depth > maxDepth {
				return dirStats{}, 0, fmt.Errorf("repository has more than %d files or %d levels of directories", maxEntries, maxDepth)
			}
		}
		return total, entryWeight, nil
	})
}

// entryStats returns what an entry adds to the stats of its parent directory.
func (o objectReader) entryStats(entry Entry) (dirStats, error) {
	switch entry.Kind {
	case Dir:
		stats, err := o.dirStats(entry.Hash)
		stats.depth++
		stats.levelsUp--
		return stats, err
	case Symlink:
		target, err := o.blob(entry.Hash)
		return dirStats{levelsUp: levelsUp(string(target))}, err
	case Submodule:
		return dirStats{submodules: 1}, nil
	default:
		return dirStats{}, nil
	}
}

// levelsUp counts how many levels a symlink's target goes up: 2 for "../a/../../b". An absolute target counts as
// more levels than any tree has.
func levelsUp(target string) int {
	if path.IsAbs(target) {
		return maxDepth + 2
	}
	levels := 0
	for element := range strings.SplitSeq(path.Clean(target), "/") {
		if element == ".." {
			levels++
		}
	}
	return levels
}
