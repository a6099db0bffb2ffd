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

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/limit"
)

const (
	maxChartSize = 100 << 20
	// fileOverhead makes a great many empty files count too.
	fileOverhead = 512
)

// Load reads the chart in a directory, with the subcharts that it has there.
func Load(files *tree.Tree, dir string) (*chart.Chart, error) {
	reader := chartReader{files: files, dir: dir, rules: ignore.Empty()}
	if text, err := files.ReadFile(path.Join(dir, ignore.HelmIgnore)); err == nil {
		if reader.rules, err = ignore.Parse(bytes.NewReader(text)); err != nil {
			return nil, err
		}
	}
	reader.rules.AddDefaults()
	if err := reader.read("."); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(reader.found)
	if err != nil {
		return nil, err
	}
	sortSubcharts(loaded)
	return loaded, nil
}

// sortSubcharts undoes the map order that Helm loads them in.
func sortSubcharts(parent *chart.Chart) {
	slices.SortFunc(parent.Dependencies(), func(a, b *chart.Chart) int {
		return strings.Compare(a.Name()+" "+a.Metadata.Version, b.Name()+" "+b.Metadata.Version)
	})
	for _, subchart := range parent.Dependencies() {
		sortSubcharts(subchart)
	}
}

// chartReader gathers a chart's files. Unlike [tree.Tree.Walk], it follows symlinks, as Helm does.
type chartReader struct {
	files *tree.Tree
	dir   string
	rules *ignore.Rules
	found []*archive.BufferedFile
	size  int
}

func (r *chartReader) read(within string) error {
	entries, err := r.files.ReadDir(path.Join(r.dir, within))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(within, entry.Name())
		target, err := r.files.Stat(entry.Path)
		if r.rules.Ignore(name, fileInfo{dir: target.Kind == tree.Dir || entry.Kind == tree.Submodule}) {
			continue
		}
		if err != nil {
			return fmt.Errorf("error reading %s: %w", name, err)
		}
		if r.size += fileOverhead; r.size > maxChartSize {
			return &limit.SizeError{What: "the chart", Size: maxChartSize}
		}
		if target.Kind == tree.Dir {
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

func (r *chartReader) add(name, location string) error {
	content, err := r.files.ReadFile(location)
	r.size += len(content)
	r.found = append(r.found, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(content, []byte("\ufeff"))})
	return err
}

// fileInfo answers the one question that .helmignore rules ask.
type fileInfo struct {
	fs.FileInfo
	dir bool
}

func (f fileInfo) IsDir() bool { return f.dir }
