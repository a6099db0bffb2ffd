package checkout

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// stateFolder is where "gitopsim up" keeps its state. It is left out unless git tracks it.
const stateFolder = ".gitopsim"

// plainScanner lists the files of a folder that is not a git checkout.
type plainScanner struct {
	root    *os.Root
	objects *objects
	// only is the name of the one file to list, if it is not empty.
	only  string
	files entries
}

func scanPlainFolder(objects *objects, only string) (entries, error) {
	root, err := os.OpenRoot(objects.folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s := plainScanner{root: root, objects: objects, only: only, files: entries{}}
	return s.files, s.scan(".", nil)
}

func (s plainScanner) scan(dir string, ignored []gitignore.Pattern) error {
	items, err := s.readDir(dir)
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.Name() == ".gitignore" && item.Type().IsRegular() {
			text, _ := s.root.ReadFile(path.Join(dir, item.Name())) // a failure shows when the file is hashed
			ignored = slices.Concat(ignored, parseGitignore(string(text), dir))
		}
	}
	for _, item := range items {
		switch name := path.Join(dir, item.Name()); {
		case !s.includes(name, item, ignored):
		case item.IsDir():
			err = s.scan(name, ignored)
		case item.Type().IsRegular() || item.Type() == fs.ModeSymlink:
			s.files[name], err = s.objects.addFile(s.root, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readDir avoids io/fs, which refuses names that are not UTF-8.
func (s plainScanner) readDir(dir string) ([]fs.DirEntry, error) {
	folder, err := s.root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

func (s plainScanner) includes(name string, item fs.DirEntry, ignored []gitignore.Pattern) bool {
	switch {
	case s.only != "":
		return name == s.only
	case item.Name() == ".git" || name == stateFolder && item.IsDir():
		return false
	case item.IsDir():
		if _, err := s.root.Lstat(path.Join(name, ".git")); err == nil {
			return false // another repository
		}
	}
	return !gitignore.NewMatcher(ignored).Match(strings.Split(name, "/"), item.IsDir())
}

func parseGitignore(text, dir string) (patterns []gitignore.Pattern) {
	const byteOrderMark = "\ufeff"
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(strings.TrimPrefix(text, byteOrderMark)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}
