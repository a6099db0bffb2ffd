package source

import (
	"io/fs"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
)

// Directories lists the directories at a resolved git revision, in lexical order. It leaves out the root and hidden
// directories, and those inside a submodule that could not be fetched.
func (s *Service) Directories(repoURL, revision string, credentials Credentials) ([]string, error) {
	c, err := s.checkout(api.ApplicationSource{RepoURL: repoURL}, revision, credentials)
	if err != nil {
		return nil, err
	}
	var dirs []string
	err = filetree.Walk(c.files, ".", func(entry filetree.Entry) error {
		visible := !strings.HasPrefix(entry.Name(), ".")
		if visible && (entry.Kind == filetree.Dir || entry.Kind == filetree.Submodule) {
			dirs = append(dirs, entry.Path)
		}
		if !visible {
			return fs.SkipDir
		}
		if entry.Kind == filetree.Submodule {
			if _, err := c.files.Stat(entry.Path); err != nil {
				return fs.SkipDir
			}
		}
		return nil
	})
	return dirs, err
}

// File is a file in a repository. Its content is shared and must not be modified.
type File struct {
	Path    string
	Content []byte
}

// Files reads the files whose paths match at a resolved git revision, in lexical order.
func (s *Service) Files(repoURL, revision string, credentials Credentials, match func(path string) bool) ([]File, error) {
	c, err := s.checkout(api.ApplicationSource{RepoURL: repoURL}, revision, credentials)
	if err != nil {
		return nil, err
	}
	var found []File
	size := 0
	err = filetree.Walk(c.files, ".", func(entry filetree.Entry) error {
		if entry.Kind == filetree.Submodule {
			return fs.SkipDir
		}
		if entry.Kind == filetree.Dir || !match(entry.Path) || !filetree.IsFile(c.files, entry.Path) {
			return nil
		}
		content, err := readParameterFile(c.files, entry.Path)
		if size += expandedSize(content); size > maxGeneratorSize {
			return &limit.SizeError{What: "the total of the matching files", Size: maxGeneratorSize}
		}
		found = append(found, File{entry.Path, content})
		return err
	})
	return found, err
}
