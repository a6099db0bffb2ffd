package guard

import (
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/worker"
)

// fileClient implements [render.Fetcher] in a worker, by asking the parent.
type fileClient struct{ parent *worker.Parent }

func (c fileClient) ask(q question) answer { return c.askMany([]question{q})[0] }

// askMany may leave the last questions unanswered.
func (c fileClient) askMany(questions []question) (answers []answer) {
	c.parent.Ask(questions, &answers)
	return answers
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
	t.learn([]question{q})
	return t.answers[q]
}

// learn asks the questions that are new, in one message.
func (t *parentTree) learn(questions []question) {
	questions = slices.DeleteFunc(questions, func(q question) bool { _, known := t.answers[q]; return known })
	if len(questions) == 0 {
		return
	}
	for i, a := range t.client.askMany(questions) {
		if a.Content != nil {
			var err error
			a.Content, err = filetree.CheckYAML(questions[i].Name, a.Content)
			a.Err = copyError(err)
		}
		t.answers[questions[i]] = a
	}
}

// Preload implements [render.Preloader].
func (t *parentTree) Preload(files []render.FileToRead) {
	var questions []question
	for _, file := range files {
		read := opReadFile
		if file.Unlogged {
			read = opReadUnlogged
		}
		questions = append(questions, question{Op: opStat, Tree: t.ref.Index, Name: file.Name}, question{Op: read, Tree: t.ref.Index, Name: file.Name})
	}
	t.learn(questions)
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
