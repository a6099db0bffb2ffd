package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
)

// readMetadata reads and validates the Chart.yaml in a folder.
func readMetadata(files filetree.FS, dir string) (*chart.Metadata, error) {
	text, err := files.ReadFile(path.Join(dir, chartFile))
	if err != nil {
		return nil, err
	}
	metadata := &chart.Metadata{}
	if err := yaml.Unmarshal(text, metadata); err != nil {
		return nil, fmt.Errorf("cannot load '%s': %w", chartFile, err)
	}
	if metadata.APIVersion == "" {
		metadata.APIVersion = chart.APIVersionV1
	}
	return metadata, metadata.Validate()
}

func withBuildMetadata(version, metadata string) (string, error) {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return "", fmt.Errorf("failed to parse version from chart metadata as SemVer: %w", err)
	}
	patched, err := parsed.SetMetadata(metadata)
	return patched.String(), err
}

// overrides returns the files that replace those of the chart in a folder: a Chart.yaml with the built version, and a
// values.yaml that is merged from spec.valuesFiles. It notes in the build which of those files it has used.
func (c chartRequest) overrides(built *builtChart, files filetree.FS, dir string, readValues func(string) ([]byte, error)) (map[string][]byte, *failure) {
	overrides := map[string][]byte{}
	if c.buildMetadata() != "" {
		metadata, err := readMetadata(files, dir)
		if err == nil {
			metadata.Version = built.version
			overrides[chartFile], err = yaml.Marshal(metadata)
		}
		if err != nil {
			return nil, metadataPatchError.of(err)
		}
	}
	if len(c.valuesFiles()) == 0 {
		return overrides, nil
	}
	var err error
	if overrides[valuesFile], built.valuesFiles, err = c.mergeValuesFiles(readValues); err != nil {
		return nil, valuesFilesError.of(err)
	}
	if !filetree.IsFile(files, path.Join(dir, valuesFile)) {
		return nil, valuesFilesError.of(errors.New("failed to locate values file: " + valuesFile))
	}
	return overrides, nil
}

// mergeValuesFiles merges the files in order, and also returns the names of those that exist.
func (c chartRequest) mergeValuesFiles(read func(string) ([]byte, error)) (merged []byte, used []string, err error) {
	all := map[string]any{}
	for _, name := range c.valuesFiles() {
		text, err := read(name)
		if errors.Is(err, fs.ErrNotExist) && c.Spec.IgnoreMissingValuesFiles {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		var values map[string]any
		if err := yaml.Unmarshal(text, &values); err != nil {
			return nil, nil, fmt.Errorf("unmarshaling values from '%s' failed: %w", name, err)
		}
		all, used = loader.MergeMaps(all, values), append(used, name)
	}
	merged, err = yaml.Marshal(all)
	return merged, used, err
}
