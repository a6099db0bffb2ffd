package guard

import (
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// fileServer answers the questions of one task, in the parent.
type fileServer struct {
	fetcher render.Fetcher
	trees   []filetree.FS
	// charts keeps a chart that is listed many times from being held in memory as many times.
	charts map[question]answer
}

func (s Source) newFileServer() *fileServer {
	return &fileServer{fetcher: s.Fetcher, trees: []filetree.FS{s.Files}, charts: map[question]answer{}}
}

func (s *fileServer) add(files filetree.FS) treeRef {
	s.trees = append(s.trees, files)
	return treeRef{len(s.trees) - 1, files.Hash()}
}

// answer passes a download to wait, which must call it.
func (s *fileServer) answer(q question, wait func(download func())) answer {
	if q.Op < opGet {
		return read(s.trees[q.Tree], q)
	}
	a, known := s.charts[q]
	if !known {
		wait(func() { a = s.download(q) })
	}
	if q.Op == opChart {
		s.charts[q] = a
	}
	return a
}

// read leaves it to the worker to check a file's YAML.
func read(files filetree.FS, q question) (a answer) {
	readFile := files.ReadFile
	if tree, ok := files.(*filetree.Tree); ok {
		if q.Op == opReadUnlogged {
			tree = tree.WithEmptyLog()
		}
		readFile = tree.ReadUnchecked
	}
	var err error
	switch q.Op {
	case opStat:
		a.Entry, err = files.Stat(q.Name)
		hideDirHash(&a.Entry)
	case opReadDir:
		a.Entries, err = files.ReadDir(q.Name)
		for i := range a.Entries {
			hideDirHash(&a.Entries[i])
		}
	default:
		a.Content, err = readFile(q.Name)
	}
	a.Err = copyError(err)
	return a
}

func hideDirHash(entry *filetree.Entry) {
	if entry.Kind == filetree.Dir {
		entry.Hash = plumbing.ZeroHash
	}
}

func (s *fileServer) download(q question) (a answer) {
	var files filetree.FS
	var err error
	switch q.Op {
	case opGet:
		a.Content, err = s.fetcher.Get(q.URL)
	case opChart:
		files, err = s.fetcher.Chart(q.URL, q.Name, q.Version)
	default:
		files, err = s.fetcher.Checkout(q.URL, q.Version)
	}
	if a.Err = copyError(err); err == nil && files != nil {
		a.Tree = s.add(files)
	}
	return a
}
