package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/flux/controller"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// localChart builds a HelmChart from a folder or an archive in another source's artifact.
type localChart struct {
	chartRequest
	files          *filetree.Tree
	origin         controller.Origin
	openRepository func(url string) (chartRepository, error)
}

func (c localChart) build() (builtChart, *failure) {
	stored, files, dir, err := c.locate()
	if err != nil {
		return builtChart{}, referenceError.of(err)
	}
	metadata, err := readMetadata(files, dir)
	if err != nil {
		return builtChart{}, referenceError.of(c.inWorkDir("open", err))
	}
	isFolder := stored.Archive == nil
	built, current, failed := c.start(metadata.Name, metadata.Version, isFolder)
	if current || failed != nil {
		return built, failed
	}
	overrides, failed := c.overrides(&built, files, dir, c.readValuesFile)
	if failed != nil {
		return built, failed
	}
	if isFolder {
		if stored.Files, err = readChartFolder(files, dir); err != nil {
			return built, packageError.of(err)
		}
		if built.dependencies, err = c.addDependencies(stored.Files, dir); err != nil {
			return built, dependencyError.of(err)
		}
	}
	maps.Copy(stored.Files, overrides)
	for _, name := range built.valuesFiles {
		stored.Origin.ValuesFiles = append(stored.Origin.ValuesFiles, confine(name))
	}
	return built.finish(stored)
}

// locate finds spec.chart. It returns the start of the artifact's content, and the tree and folder that have Chart.yaml.
func (c localChart) locate() (stored content, files *filetree.Tree, dir string, err error) {
	stored = content{Origin: c.origin, Files: map[string][]byte{}}
	stored.Origin.Dir = confine(c.Spec.Chart)
	if path.IsAbs(c.Spec.Chart) {
		return stored, nil, "", errors.New("local chart reference path is expected to be relative")
	}
	entry, err := c.files.Stat(stored.Origin.Dir)
	if err != nil || entry.Kind == filetree.Dir {
		return stored, c.files, entry.Path, c.inWorkDir("stat", err)
	}
	stored.IsChart = true
	if stored.Archive, err = c.files.ReadUnchecked(entry.Path); err == nil {
		files, err = stored.fromArchive()
	}
	return stored, files, ".", err
}

// inWorkDir words an error about a path as the real controller does, which unpacks the source into a temporary folder.
func (c localChart) inWorkDir(operation string, err error) error {
	if located, ok := errors.AsType[*fs.PathError](err); ok {
		return reworded(err, "%s /tmp/helmchart-%s-%s/source/%s: %s", operation, c.Namespace, c.Name, located.Path, located.Err)
	}
	return err
}

// readValuesFile reads a file by its path from the root of the source.
func (c localChart) readValuesFile(name string) ([]byte, error) {
	if !filetree.IsFile(c.files, confine(name)) {
		return nil, reworded(fs.ErrNotExist, "no values file found at path '/%s' (reference '%s')", confine(name), name)
	}
	return c.files.ReadFile(confine(name))
}

// readChartFolder returns the files that "helm package" takes from a folder.
func readChartFolder(files filetree.FS, dir string) (map[string][]byte, error) {
	found, err := helm.ReadFiles(files, dir)
	if err != nil {
		return nil, err
	}
	packaged := map[string][]byte{}
	for _, file := range found {
		packaged[file.Name] = file.Data
	}
	delete(packaged, ignore.HelmIgnore) // it has been applied, and must not hide the dependencies
	if _, err := loader.LoadValues(bytes.NewReader(packaged[valuesFile])); err != nil {
		err = fmt.Errorf("cannot load %s: %w", valuesFile, err)
		return nil, render.NewError(render.InvalidValues, err).At(path.Join(dir, valuesFile), 0)
	}
	return packaged, nil
}
