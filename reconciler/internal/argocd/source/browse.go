package source

import (
	"io/fs"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

// Directories lists every directory at a resolved git revision, in lexical
// order, but for the root and those that are hidden.
func (s *Service) Directories(repoURL, revision string, credentials Credentials) ([]string, error) {
	files, _, err := s.checkout(api.ApplicationSource{RepoURL: repoURL}, revision, credentials)
	if err != nil {
		return nil, err
	}
	var dirs []string
	err = files.Walk(".", func(entry tree.Entry) error {
		visible := !strings.HasPrefix(entry.Name(), ".")
		if visible && (entry.Kind == tree.Dir || entry.Kind == tree.Submodule) {
			dirs = append(dirs, entry.Path)
		}
		if !visible || entry.Kind == tree.Submodule {
			return fs.SkipDir
		}
		return nil
	})
	return dirs, err
}

// File is a file of a repository. Its content is shared and must not be changed.
type File struct {
	Path    string
	Content []byte
}

// Files reads the files at a resolved git revision whose paths are wanted, in lexical order.
func (s *Service) Files(repoURL, revision string, credentials Credentials, wanted func(path string) bool) ([]File, error) {
	files, _, err := s.checkout(api.ApplicationSource{RepoURL: repoURL}, revision, credentials)
	if err != nil {
		return nil, err
	}
	var found []File
	err = files.Walk(".", func(entry tree.Entry) error {
		if entry.Kind == tree.Submodule {
			return fs.SkipDir
		}
		if entry.Kind == tree.Dir || !wanted(entry.Path) || !files.IsFile(entry.Path) {
			return nil
		}
		content, err := files.ReadFile(entry.Path)
		found = append(found, File{entry.Path, content})
		return err
	})
	return found, err
}
