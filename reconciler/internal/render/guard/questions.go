package guard

import (
	"errors"
	"io/fs"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// operation is a method of [filetree.FS] or of [render.Fetcher].
type operation int

const (
	opStat operation = iota
	opReadDir
	opReadFile
	opReadUnlogged
	opGet
	opChart
	opCheckout
)

// maxBatchSize bounds the content in one reply. A worker sends a list of questions, and gets the answers to the first
// of them, and to as many more as fit.
const maxBatchSize = 4 << 20

// question is a call that a worker asks its parent to make.
type question struct {
	Op   operation
	Tree int
	// Name is a path or a chart's name. Version is a chart's constraint or a git ref.
	URL, Name, Version string
}

// answer has what the call returned.
type answer struct {
	Entry   filetree.Entry
	Entries []filetree.Entry
	Content []byte
	Tree    treeRef
	Err     *copiedError
}

// treeRef identifies a tree that the parent has opened for one task. The zero value is the source's own. A worker is
// not told the hash of that tree, or of any directory, so its outcome cannot depend on a file that it never saw.
type treeRef struct {
	Index int
	Hash  plumbing.Hash
}

// sentinels are the errors that renderers test for with [errors.Is].
var sentinels = []error{fs.ErrNotExist, filetree.ErrOutside, filetree.ErrIsDir, fetch.ErrSubmodule}

// copiedError is an error as plain data, with all that a renderer can learn from it.
type copiedError struct {
	// Op and Path are set for an [*fs.PathError]. The other fields then describe its cause.
	Op, Path string
	Message  string
	// Sentinels has the indexes of the sentinels that the error wraps.
	Sentinels     []int
	MissingReason fetch.MissingReason
	MissingInput  string
}

func copyError(err error) *copiedError {
	if err == nil {
		return nil
	}
	copied := &copiedError{Message: err.Error()}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Error() == copied.Message {
		copied.Op, copied.Path, copied.Message = pathErr.Op, pathErr.Path, pathErr.Err.Error()
	}
	for i, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			copied.Sentinels = append(copied.Sentinels, i)
		}
	}
	if missing := fetch.AsMissing(err); missing != nil {
		copied.MissingReason, copied.MissingInput = missing.Reason, missing.Input
	}
	return copied
}

// restore returns an error like the one that was copied.
func (e *copiedError) restore() error {
	switch {
	case e == nil:
		return nil
	case e.Op != "":
		return &fs.PathError{Op: e.Op, Path: e.Path, Err: e}
	}
	return e
}

func (e *copiedError) Error() string { return e.Message }

func (e *copiedError) Unwrap() (causes []error) {
	for _, i := range e.Sentinels {
		causes = append(causes, sentinels[i])
	}
	if e.MissingReason != "" {
		causes = append(causes, fetch.Missingf(e.MissingReason, e.MissingInput, "%s", e.Message))
	}
	return causes
}
