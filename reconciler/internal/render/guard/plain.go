package guard

import (
	"bytes"
	"errors"
	"path"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// maxPlainSize is the total size of the files that are decoded without a worker.
const maxPlainSize = 1 << 20

// plainTree gives a render only files whose cost is proportional to their size: YAML without aliases, and JSON.
type plainTree struct {
	*filetree.Tree
	size int
	// refused is set once the render has asked for any other file, or for too much.
	refused bool
}

func (t *plainTree) ReadFile(name string) ([]byte, error) {
	content, err := t.ReadUnchecked(name)
	if err != nil {
		return nil, err
	}
	mayHaveAliases := bytes.IndexByte(content, '&') >= 0 && bytes.IndexByte(content, '*') >= 0
	if t.size += len(content); t.size > maxPlainSize || mayHaveAliases || path.Ext(name) == ".jsonnet" {
		t.refused = true
		return nil, errors.New("the file needs a worker")
	}
	return filetree.CheckYAML(name, content)
}
