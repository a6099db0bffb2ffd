package helm

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

const (
	maxChartSize = 100 << 20
	// fileOverhead is added to the size of each file, so that a huge number of empty files also reaches the limit.
	fileOverhead = 512
)

// Chart is a loaded chart, with its subcharts.
type Chart struct {
	root  *chart.Chart
	files filetree.FS
	dir   string
	// folders has the root chart and each subchart that is a folder in files.
	folders []chartFolder
}

// Load reads the chart in a directory, with the subcharts that it includes.
//
// Helm loads every file in the directory, but most charts never look at files such as a README. Those files are
// logged as read only when the chart is rendered, and only if it uses .Files.
func Load(files filetree.FS, dir string) (*Chart, error) {
	found, err := ReadFiles(files, dir)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(found)
	if err != nil {
		return nil, err
	}
	sortSubcharts(loaded)
	return &Chart{root: loaded, files: files, dir: dir, folders: foldersOf(loaded, dir)}, nil
}

// ReadFiles returns the files of the chart in a directory, without those that its .helmignore names.
func ReadFiles(files filetree.FS, dir string) ([]*archive.BufferedFile, error) {
	reader := chartReader{files: files, dir: dir, rules: ignore.Empty()}
	if text, err := files.ReadFile(path.Join(dir, ignore.HelmIgnore)); err == nil {
		if reader.rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
			return nil, err
		}
	}
	reader.rules.AddDefaults()
	err := reader.read(".")
	return reader.found, err
}

// sortSubcharts makes the order of subcharts deterministic: Helm loads them in map order.
func sortSubcharts(parent *chart.Chart) {
	slices.SortFunc(parent.Dependencies(), func(a, b *chart.Chart) int {
		return strings.Compare(a.Name()+" "+a.Metadata.Version, b.Name()+" "+b.Metadata.Version)
	})
	for _, subchart := range parent.Dependencies() {
		sortSubcharts(subchart)
	}
}

// chartReader collects a chart's files. Unlike [filetree.Walk], it follows symlinks, as Helm does.
type chartReader struct {
	files filetree.FS
	dir   string
	rules *ignore.Rules
	found []*archive.BufferedFile
	size  int
}

func (r *chartReader) read(relative string) error {
	entries, err := r.files.ReadDir(path.Join(r.dir, relative))
	if err != nil {
		return err
	}
	r.preload(relative, entries)
	for _, entry := range entries {
		name := path.Join(relative, entry.Name())
		target, err := r.files.Stat(entry.Path)
		if r.rules.Ignore(name, fileInfo{dir: target.Kind == filetree.Dir || entry.Kind == filetree.Submodule}) {
			continue
		}
		if err != nil {
			return fmt.Errorf("error reading %s: %w", name, err)
		}
		if r.size += fileOverhead; r.size > maxChartSize {
			return &limit.SizeError{What: "the chart", Size: maxChartSize}
		}
		if target.Kind == filetree.Dir {
			err = r.read(name)
		} else {
			err = r.add(name, entry.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// preload announces the files of a directory that will be read.
func (r *chartReader) preload(relative string, entries []filetree.Entry) {
	preloader, ok := r.files.(render.Preloader)
	if !ok {
		return
	}
	var files []render.FileToRead
	for _, entry := range entries {
		if name := path.Join(relative, entry.Name()); entry.Kind == filetree.File && !r.rules.Ignore(name, fileInfo{}) {
			files = append(files, render.FileToRead{Name: entry.Path, Unlogged: !isAlwaysUsed(name)})
		}
	}
	preloader.Preload(files)
}

func (r *chartReader) add(name, location string) error {
	read := r.files.ReadFile
	if !isAlwaysUsed(name) {
		read = r.readUnlogged
	}
	content, err := read(location)
	if int64(len(content)) > archive.MaxDecompressedFileSize {
		return fmt.Errorf("chart file %q is larger than the maximum file size %d", path.Base(name), archive.MaxDecompressedFileSize)
	}
	r.size += len(content)
	r.found = append(r.found, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(content, []byte("\ufeff"))})
	return err
}

// readUnlogged reads a file without logging that, unless it fails. The log still has the file's hash, from Stat.
func (r *chartReader) readUnlogged(location string) ([]byte, error) {
	if tree, ok := r.files.(render.UnloggedReader); ok {
		if content, err := tree.ReadUnlogged(location); err == nil {
			return content, nil
		}
	}
	return r.files.ReadFile(location)
}

// fileInfo implements only IsDir, the one method that .helmignore rules call.
type fileInfo struct {
	fs.FileInfo
	dir bool
}

func (f fileInfo) IsDir() bool { return f.dir }
