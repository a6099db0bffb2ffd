package guard

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// fileClient implements [render.Fetcher] in a worker, by asking the parent.
type fileClient struct{ parent *worker.Parent }

func (c fileClient) ask(q question) (a answer) {
	c.parent.Ask(q, &a)
	return a
}

func (c fileClient) Get(url string) ([]byte, error) {
	a := c.ask(question{Op: opGet, URL: url})
	if a.Err != nil {
		return nil, a.Err.restore()
	}
	return a.Content, yamltext.Check(a.Content)
}

func (c fileClient) Chart(repository, name, constraint string) (filetree.FS, error) {
	return c.downloadTree(question{Op: opChart, URL: repository, Name: name, Version: constraint})
}

func (c fileClient) Checkout(url, ref string) (filetree.FS, error) {
	return c.downloadTree(question{Op: opCheckout, URL: url, Version: ref})
}

func (c fileClient) downloadTree(q question) (filetree.FS, error) {
	a := c.ask(q)
	if a.Err != nil {
		return nil, a.Err.restore()
	}
	return c.open(a.Tree), nil
}

func (c fileClient) open(ref treeRef) *parentTree {
	return &parentTree{client: c, ref: ref, answers: map[question]answer{}}
}

// parentTree implements [filetree.FS] in a worker. A tree never changes, so each question is asked only once.
type parentTree struct {
	client  fileClient
	ref     treeRef
	answers map[question]answer
}

func (t *parentTree) ask(op operation, name string) answer {
	q := question{Op: op, Tree: t.ref.Index, Name: name}
	a, known := t.answers[q]
	if !known {
		if a = t.client.ask(q); a.Content != nil {
			var err error
			a.Content, err = filetree.CheckYAML(name, a.Content)
			a.Err = copyError(err)
		}
		t.answers[q] = a
	}
	return a
}

func (t *parentTree) Hash() plumbing.Hash { return t.ref.Hash }

func (t *parentTree) Stat(name string) (filetree.Entry, error) {
	a := t.ask(opStat, name)
	return a.Entry, a.Err.restore()
}

func (t *parentTree) ReadDir(name string) ([]filetree.Entry, error) {
	a := t.ask(opReadDir, name)
	return slices.Clone(a.Entries), a.Err.restore()
}

func (t *parentTree) ReadFile(name string) ([]byte, error) {
	a := t.ask(opReadFile, name)
	return a.Content, a.Err.restore()
}

// ReadUnlogged implements [render.UnloggedReader].
func (t *parentTree) ReadUnlogged(name string) ([]byte, error) {
	a := t.ask(opReadUnlogged, name)
	return a.Content, a.Err.restore()
}
