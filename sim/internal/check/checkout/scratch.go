package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// scratchRepository is a temporary .git folder that borrows the working tree and the objects
// of the user's repository. Git writes only there. It has no hooks and only the settings that
// it is given, so there is no filter, fsmonitor or other program for git to run.
type scratchRepository struct {
	git git
	dir string
}

func newScratchRepository(r *repository, settings config) (*scratchRepository, error) {
	dir, err := os.MkdirTemp("", "gitopsim-git-")
	if err != nil {
		return nil, err
	}
	s := &scratchRepository{dir: dir}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	s.git = r.git.without("GIT_CONFIG_PARAMETERS", "GIT_INDEX_FILE").
		with("GIT_DIR="+s.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull).
		with(settings.environment()...)
	err = errors.Join(
		os.Mkdir(filepath.Join(s.dir, "refs"), 0o700),
		s.write("HEAD", []byte("ref: refs/heads/main\n")),
		s.write("objects/info/alternates", []byte(r.objectsDir()+"\n")),
	)
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *scratchRepository) remove() { _ = os.RemoveAll(s.dir) } // a leftover temporary folder is no reason to fail

func (s *scratchRepository) write(name string, content []byte) error {
	name = filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o600)
}

// copyFrom copies a file of a .git folder, if it exists. The copy keeps the modification
// time, because git compares the index's time with that of each file to notice recent edits.
func (s *scratchRepository) copyFrom(gitDir, name string) error {
	info, err := os.Stat(filepath.Join(gitDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(filepath.Join(gitDir, name))
	if err != nil {
		return err
	}
	if err := s.write(name, content); err != nil {
		return err
	}
	return os.Chtimes(filepath.Join(s.dir, name), info.ModTime(), info.ModTime())
}

// copyIndex replaces the index with the user's, including the shared part of a split index.
func (s *scratchRepository) copyIndex(r *repository) error {
	if err := os.RemoveAll(filepath.Join(s.dir, "index")); err != nil {
		return err
	}
	files, err := os.ReadDir(r.gitDir)
	for _, file := range files {
		if file.Name() == "index" || strings.HasPrefix(file.Name(), "sharedindex.") {
			err = errors.Join(err, s.copyFrom(r.gitDir, file.Name()))
		}
	}
	return err
}

// missing returns those of the objects that are not on disk.
func (s *scratchRepository) missing(hashes []plumbing.Hash) (missing []plumbing.Hash, err error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	output, err := s.git.pipe(context.Background(), hashLines(hashes), "cat-file", "--batch-check=%(objectname)", "--buffer")
	for line := range strings.Lines(output) {
		if hash, ok := strings.CutSuffix(line, " missing\n"); ok {
			missing = append(missing, plumbing.NewHash(hash))
		}
	}
	return missing, err
}

func hashLines(hashes []plumbing.Hash) string {
	var lines strings.Builder
	for _, hash := range hashes {
		fmt.Fprintln(&lines, hash)
	}
	return lines.String()
}
