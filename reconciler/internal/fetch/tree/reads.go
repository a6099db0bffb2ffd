package tree

import "github.com/go-git/go-git/v5/plumbing"

// Reads is what was seen at each path that was asked for. Work that depends on
// nothing else gives the same result in any tree that [Tree.Agrees] with it.
type Reads map[question]Entry

type question struct {
	path   string
	listed bool
}

func (r Reads) note(path string, entry Entry, listed bool) {
	q := question{path, listed}
	r[q] = q.answer(entry)
}

// answer leaves out the content of a directory that was only passed through.
func (q question) answer(entry Entry) Entry {
	if entry.Kind == Dir && !q.listed {
		entry.Hash = plumbing.ZeroHash
	}
	return entry
}

// Fresh returns the same files with nothing noted as read.
func (t *Tree) Fresh() *Tree { return New(t.objects.from, t.root) }

// Reads returns what has been read so far.
func (t *Tree) Reads() Reads { return t.reads }

// Agrees reports whether the same reads would see the same in this tree.
func (t *Tree) Agrees(reads Reads) bool {
	for q, seen := range reads {
		if entry, _ := t.find(q.path); q.answer(entry) != seen {
			return false
		}
	}
	return true
}
