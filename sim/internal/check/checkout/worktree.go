package checkout

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// stagingKeys are the settings that decide what "git add" stages. None of them names a program.
var stagingKeys = []string{
	"core.attributesfile", "core.autocrlf", "core.checkroundtripencoding", "core.checkstat", "core.eol", "core.excludesfile",
	"core.filemode", "core.ignorecase", "core.longpaths", "core.precomposeunicode", "core.protecthfs", "core.protectntfs",
	"core.symlinks", "core.trustctime",
}

// stager finds out what "git add --all" would stage, using a copy of the index.
//
// It does not run "git add" itself. That command runs "git status" in each submodule, with
// the submodule's filters, and updates the time of each object file that it finds to exist.
type stager struct {
	repository *repository
	scratch    *scratchRepository
	root       *os.Root
	objects    *objects
}

// stageWorkingTree returns the working tree's files, and makes their content available in objects.
func stageWorkingTree(r *repository, objects *objects) (entries, []FilteredFile, error) {
	root, err := os.OpenRoot(objects.folder)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	settings := r.config.filter(func(s setting) bool { return slices.Contains(stagingKeys, s.key) })
	scratch, err := newScratchRepository(r, append(settings, setting{key: "core.safecrlf", value: "false"}))
	if err != nil {
		return nil, nil, err
	}
	defer scratch.remove()
	err = errors.Join(scratch.copyIndex(r), scratch.copyFrom(r.commonDir, "info/exclude"), scratch.copyFrom(r.commonDir, "info/attributes"))
	if err != nil {
		return nil, nil, err
	}
	return stager{repository: r, scratch: scratch, root: root, objects: objects}.stage()
}

func (s stager) stage() (entries, []FilteredFile, error) {
	dirty, deleted, err := s.findChanges()
	if err != nil {
		return nil, nil, err
	}
	before, err := s.readIndex()
	if err != nil {
		return nil, nil, err
	}
	// This comes before any update of the index, which would erase the recorded size of a recently written file.
	filtered, err := s.applyFilters(dirty, before)
	if err != nil {
		return nil, nil, err
	}
	dirty = slices.DeleteFunc(dirty, filtered.covers)
	files := maps.Clone(before)
	if len(dirty)+len(deleted) > 0 {
		if err := errors.Join(s.updateIndex(deleted, "--force-remove"), s.updateIndex(dirty, "--info-only")); err != nil {
			return nil, nil, err
		}
		if files, err = s.readIndex(); err != nil {
			return nil, nil, err
		}
	}
	edited := slices.DeleteFunc(dirty, func(name string) bool { return files[name].hash == before[name].hash })
	if err := s.loadContent(edited, deleted, files); err != nil {
		return nil, nil, err
	}
	maps.Copy(files, filtered.staged)
	return files, filtered.unreadFiles(), s.fetchMissing(files)
}

// findChanges returns the paths that are new or may have been edited, and those that are gone. As for
// "git add", an entry that is marked skip-worktree or assume-unchanged is in neither list.
func (s stager) findChanges() (dirty, deleted []string, err error) {
	output, err := s.scratch.git.run("diff-files", "--name-status", "-z", "--ignore-submodules=dirty")
	if err != nil {
		return nil, nil, err
	}
	for record := range slices.Chunk(splitNUL(output), 2) {
		if status, name := record[0], record[len(record)-1]; status == "D" || status == "U" && !s.canStage(name) {
			deleted = append(deleted, name)
		} else {
			dirty = append(dirty, name)
		}
	}
	// The scratch repository is in the working tree if $TMPDIR is.
	output, err = s.scratch.git.run("ls-files", "-z", "--others", "--exclude-standard", "--exclude=/"+stateFolder+"/", "--exclude="+filepath.Base(s.scratch.dir)+"/")
	for _, name := range splitNUL(output) {
		if isOtherRepository := strings.HasSuffix(name, "/"); !isOtherRepository {
			dirty = append(dirty, name)
		}
	}
	slices.Sort(dirty)
	return slices.Compact(dirty), deleted, err // an unmerged path is listed twice
}

// canStage reports whether a file, a symlink or a checked-out submodule is at a path.
func (s stager) canStage(name string) bool {
	info, err := s.root.Lstat(name)
	if err == nil && info.IsDir() {
		_, err = s.root.Lstat(path.Join(name, ".git"))
	}
	return err == nil
}

func (s stager) updateIndex(paths []string, options ...string) error {
	_, err := s.scratch.git.runOnPaths(paths, slices.Concat([]string{"update-index", "--add", "--remove", "--replace"}, options, []string{"-z", "--stdin"})...)
	return err
}

// readIndex returns the index's entries. For an unmerged path it prefers our side.
func (s stager) readIndex() (entries, error) {
	output, err := s.scratch.git.run("ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	const theirSide = "3"
	all := entries{}
	for _, record := range splitNUL(output) {
		header, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header) // mode, hash and merge stage
		if len(fields) != 3 {
			return nil, fmt.Errorf("unexpected output of git ls-files: %q", record)
		}
		mode, err := filemode.New(fields[0])
		if err != nil {
			return nil, err
		}
		if _, seen := all[name]; !seen || fields[2] != theirSide {
			all[name] = entry{mode: mode, hash: plumbing.NewHash(fields[1])}
		}
	}
	return all, nil
}

// loadContent makes the blobs of edited files available, since so far git has only hashed them.
func (s stager) loadContent(edited, deleted []string, files entries) error {
	converted := map[plumbing.Hash]string{}
	for _, name := range edited {
		staged, ok := files[name]
		if !ok || staged.mode == filemode.Submodule {
			continue
		}
		onDisk, err := s.objects.addFile(s.root, name)
		if err != nil {
			return err
		}
		if onDisk.hash != staged.hash {
			converted[staged.hash] = name
		}
	}
	return s.loadConverted(converted, deleted)
}

// loadConverted keeps in memory the blobs that differ from their files in line endings, encoding
// or $Id$. Git writes those that the user's repository lacks to the scratch repository.
func (s stager) loadConverted(paths map[plumbing.Hash]string, deleted []string) error {
	missing, err := s.scratch.missing(slices.Collect(maps.Keys(paths)))
	if err != nil || len(missing) == 0 {
		return err
	}
	var names []string
	for _, hash := range missing {
		names = append(names, paths[hash])
	}
	// The index is reset, because git skips a file whose entry is up to date.
	if err := errors.Join(s.scratch.copyIndex(s.repository), s.updateIndex(deleted, "--force-remove"), s.updateIndex(names)); err != nil {
		return err
	}
	reader := &objectReader{git: s.scratch.git}
	defer reader.stop()
	for _, hash := range missing {
		blob, err := reader.read(hash)
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			return editedError(paths[hash])
		} else if err != nil {
			return err
		}
		s.objects.add(blob)
	}
	return nil
}

// fetchMissing fetches the files that a partial clone lacks because they are outside its sparse checkout.
func (s stager) fetchMissing(files entries) error {
	fetcher := s.objects.database.fetcher
	if fetcher == nil {
		return nil
	}
	stored := map[plumbing.Hash]bool{}
	for _, file := range files {
		if file.mode != filemode.Submodule && !s.objects.isAdded(file.hash) {
			stored[file.hash] = true
		}
	}
	return fetcher.fetchAll(func() ([]plumbing.Hash, error) { return s.scratch.missing(slices.Collect(maps.Keys(stored))) })
}
