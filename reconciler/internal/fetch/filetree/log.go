package filetree

import (
	"maps"
	"slices"
)

// Log records every access to a [Tree], with its outcome. Work that depends only on those accesses gives the same
// result in any tree that [Tree.Matches] the log.
type Log map[access]resolution

type access struct {
	op   operation
	path string
}

type operation int

const (
	opStat operation = iota
	opReadFile
	opReadDir
)

// Log returns a copy of the accesses so far. It may be called while another goroutine reads the tree.
func (t *Tree) Log() Log {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.log)
}

// Matches reports whether every access in a log would have the same outcome in this tree.
func (t *Tree) Matches(log Log) bool {
	for a, before := range log {
		now := t.resolve(a.path)
		if now.entry.Kind == Dir && a.op != opReadDir {
			// The content of a directory matters only if the directory was listed.
			now.entry.Hash = before.entry.Hash
		}
		if now.entry != before.entry || now.missing != before.missing || !slices.Equal(now.links, before.links) {
			return false
		}
	}
	return true
}

// Paths lists what was accessed in a tree. Each list is sorted. Paths are relative to the root with symlinks resolved,
// so they can be compared with the paths in a git diff.
type Paths struct {
	// Files has the files that were read, the symlinks that were followed and the submodules that were needed.
	Files []string
	// Dirs has the directories that were listed. A subdirectory is included only if it was listed too.
	Dirs []string
	// Missing has the paths that were looked for and do not exist. Each may stand for a file or a directory.
	Missing []string
}

// Paths summarises the log.
func (l Log) Paths() Paths {
	var p Paths
	for a, resolved := range l {
		p.Files = append(p.Files, resolved.links...)
		switch {
		case resolved.missing != "":
			p.Missing = append(p.Missing, resolved.missing)
		case a.op == opReadFile && resolved.entry.Kind == File:
			p.Files = append(p.Files, resolved.entry.Path)
		case a.op == opReadDir && resolved.entry.Kind == Dir:
			p.Dirs = append(p.Dirs, resolved.entry.Path)
		}
	}
	return p.Union(Paths{})
}

// Union returns the paths that are in either set, sorted and without duplicates. It modifies neither.
func (p Paths) Union(other Paths) Paths {
	union := func(a, b []string) []string {
		all := slices.Concat(a, b)
		slices.Sort(all)
		return slices.Compact(all)
	}
	return Paths{Files: union(p.Files, other.Files), Dirs: union(p.Dirs, other.Dirs), Missing: union(p.Missing, other.Missing)}
}
