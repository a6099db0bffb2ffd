package kustomize

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// ValuesFile is a file that gives values to one chart.
type ValuesFile struct {
	// Name is the path in the tree.
	Name string
	// Inline is true for valuesInline. The file is then the kustomization.
	Inline bool
	// UnknownKeys has the keys that the chart does not know.
	UnknownKeys []string
}

// CheckValues examines the values of the helmCharts in a kustomization that builds, and in its local bases and
// components. It renders nothing.
func CheckValues(files filetree.FS, dir string, fetcher render.Fetcher) ([]ValuesFile, error) {
	b := &build{Options: Options{Flags: Flags{NoLoadRestrictions: true}}, fetcher: fetcher}
	b.fs = newFileSystem(files, func(_ string, text []byte) ([]byte, error) { return text, nil })
	var checked []ValuesFile
	seen := map[string]bool{}
	for queue := []string{path.Join(Root, dir)}; len(queue) > 0; queue = queue[1:] {
		entry, err := b.fs.stat(queue[0])
		if err != nil || entry.Kind != filetree.Dir || seen[entry.Path] {
			continue // it is a file, a remote base, or done
		}
		seen[entry.Path] = true
		name, k := b.readKustomization(entry.Path)
		for _, included := range slices.Concat(k.Resources, k.Components) {
			queue = append(queue, path.Join(entry.Path, included))
		}
		for _, chart := range k.HelmCharts {
			more, err := b.checkChartValues(entry.Path, name, chartConfig{*cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), chart})
			if err != nil {
				return nil, err
			}
			checked = append(checked, more...)
		}
	}
	return checked, nil
}

// readKustomization returns the file name and the content of a directory's kustomization, which is empty if there is
// no valid one.
func (b *build) readKustomization(dir string) (name string, k types.Kustomization) {
	for _, name = range konfig.RecognizedKustomizationFileNames() {
		if text, err := b.fs.readOriginal(path.Join(dir, name)); err == nil && k.Unmarshal(text) == nil {
			k.FixKustomization()
			break
		}
	}
	return name, k
}

func (b *build) checkChartValues(dir, kustomization string, config chartConfig) ([]ValuesFile, error) {
	loaded, values, _, err := b.loadChart(dir, config)
	if err != nil {
		return nil, err
	}
	known := loaded.KnownValues(values)
	inline, err := json.Marshal(config.ValuesInline)
	if err != nil {
		return nil, err
	}
	checked := []ValuesFile{{b.fs.treePath(path.Join(dir, kustomization)), true, known.UnknownKeys(inline)}}
	for _, name := range append([]string{config.ValuesFile}, config.AdditionalValuesFiles...) {
		// No name, or a URL, leads to no file.
		if text, err := b.fs.readOriginal(path.Join(dir, name)); err == nil {
			checked = append(checked, ValuesFile{b.fs.treePath(path.Join(dir, name)), false, known.UnknownKeys(text)})
		}
	}
	return checked, nil
}
