package tree

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/gitopsim/gitopsim/internal/lru"
)

const (
	maxFileSize = 100 << 20
	// maxEntries bounds a revision, because a few trees that repeat each other can spell billions of files.
	maxEntries = 2_000_000
	maxDepth   = 200
	// entryWeight is about what an Entry and its name take in memory.
	entryWeight = 96
)

// A hash names its content, so every repository and cluster can share these.
var (
	listings = lru.New[plumbing.Hash, []Entry](32 << 20)
	blobs    = lru.New[plumbing.Hash, []byte](32 << 20)
	surveys  = lru.New[plumbing.Hash, survey](8 << 20)
)

// objects decodes git objects, each once.
type objects struct{ from storer.EncodedObjectStorer }

func (o objects) list(hash plumbing.Hash) ([]Entry, error) {
	return listings.Fill(hash, func() ([]Entry, int, error) {
		decoded, err := object.GetTree(o.from, hash)
		if err != nil {
			return nil, 0, fmt.Errorf("git tree %s: %w", hash, err)
		}
		entries := make([]Entry, len(decoded.Entries))
		for i, e := range decoded.Entries {
			if e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
				return nil, 0, fmt.Errorf("git tree %s: invalid path %q", hash, e.Name)
			}
			entries[i] = Entry{Path: e.Name, Kind: kindOf(e.Mode), Hash: e.Hash}
		}
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
		return entries, (len(entries) + 1) * entryWeight, nil
	})
}

func kindOf(mode filemode.FileMode) Kind {
	switch mode {
	case filemode.Dir:
		return Dir
	case filemode.Symlink:
		return Symlink
	case filemode.Submodule:
		return Submodule
	default:
		return File
	}
}

func (o objects) blob(hash plumbing.Hash) ([]byte, error) {
	return blobs.Fill(hash, func() ([]byte, int, error) {
		encoded, err := o.from.EncodedObject(plumbing.BlobObject, hash)
		if err != nil {
			return nil, 0, fmt.Errorf("git blob %s: %w", hash, err)
		}
		if encoded.Size() > maxFileSize {
			return nil, 0, fmt.Errorf("the file is larger than %d MiB", maxFileSize>>20)
		}
		reader, err := encoded.Reader()
		if err != nil {
			return nil, 0, err
		}
		defer reader.Close()
		content, err := io.ReadAll(reader)
		return slices.Clip(content), cap(content) + entryWeight, err
	})
}

// survey sums up a directory, so that a new commit is checked only where it differs.
type survey struct {
	entries, depth int
	// climb is how far above the directory its symlinks reach, and climber the one that reaches furthest.
	climb   int
	climber string
}

// Check refuses a revision that is too large, or has a symlink that points out of it.
func (t *Tree) Check() error {
	all, err := t.objects.survey(t.root)
	if err == nil && all.climb > 0 {
		return fmt.Errorf("repository contains out-of-bounds symlinks. file: %s", all.climber)
	}
	return err
}

func (o objects) survey(dir plumbing.Hash) (survey, error) {
	return surveys.Fill(dir, func() (survey, int, error) {
		entries, err := o.list(dir)
		if err != nil {
			return survey{}, 0, err
		}
		all := survey{entries: len(entries)}
		for _, entry := range entries {
			part, err := o.surveyEntry(entry)
			if err != nil {
				return survey{}, 0, err
			}
			all.entries += part.entries
			all.depth = max(all.depth, part.depth)
			if part.climb > all.climb {
				all.climb, all.climber = part.climb, path.Join(entry.Path, part.climber)
			}
			if all.entries > maxEntries || all.depth > maxDepth {
				return survey{}, 0, fmt.Errorf("repository has more than %d files or %d levels of directories", maxEntries, maxDepth)
			}
		}
		return all, entryWeight, nil
	})
}

func (o objects) surveyEntry(entry Entry) (survey, error) {
	switch entry.Kind {
	case Dir:
		inner, err := o.survey(entry.Hash)
		inner.depth++
		inner.climb--
		return inner, err
	case Symlink:
		target, err := o.blob(entry.Hash)
		return survey{climb: climb(string(target))}, err
	default:
		return survey{}, nil
	}
}

// climb counts the levels that a symlink's target rises: 2 for "../a/../../b".
func climb(target string) int {
	if path.IsAbs(target) {
		return maxDepth + 2
	}
	levels := 0
	for step := range strings.SplitSeq(path.Clean(target), "/") {
		if step == ".." {
			levels++
		}
	}
	return levels
}
