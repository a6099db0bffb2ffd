package source

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
)

// maxComposedSize limits a chart with the dependencies that are added to it, and a generated artifact.
const maxComposedSize = 100 << 20

// subchart is the files of a dependency, by their paths in it.
type subchart struct {
	metadata *chart.Metadata
	files    map[string][]byte
}

// addDependencies puts the dependencies that a chart declares but does not contain into its folder "charts". It returns
// how many there were.
func (c localChart) addDependencies(packaged map[string][]byte, dir string) (count int, err error) {
	declared, err := declaredDependencies(packaged)
	present := presentSubcharts(packaged)
	if err != nil || len(declared) == len(present) {
		return 0, err
	}
	size := 0
	for _, dependency := range declared {
		name := cmp.Or(dependency.Alias, dependency.Name)
		if slices.Contains(present, dependency.Name) {
			continue
		}
		where, load := "remote", c.downloadDependency
		if dependency.Repository == "" || strings.HasPrefix(dependency.Repository, "file://") {
			where, load = "local", func(d *chart.Dependency) (subchart, error) { return c.readDependency(d, dir) }
		}
		added, err := load(dependency)
		if err != nil {
			return 0, fmt.Errorf("failed to add %s dependency '%s': %w", where, name, err)
		}
		// A chart that is declared under several aliases lands in the same folder each time.
		folder := path.Join("charts", added.metadata.Name+"-"+added.metadata.Version)
		for file, data := range added.files {
			packaged[path.Join(folder, file)] = data
			size += len(data)
		}
		if size > maxComposedSize {
			return 0, &limit.SizeError{What: "the chart", Size: maxComposedSize}
		}
		count++
	}
	return count, nil
}

// declaredDependencies returns the dependencies in a chart's lock file or, if it has none, those that it asks for.
func declaredDependencies(packaged map[string][]byte) ([]*chart.Dependency, error) {
	for _, name := range []string{"Chart.lock", "requirements.lock", "requirements.yaml", chartFile} {
		if text, ok := packaged[name]; ok {
			var file struct {
				Dependencies []*chart.Dependency `json:"dependencies"`
			}
			if err := yamltext.Unmarshal(text, &file); err != nil {
				return nil, fmt.Errorf("cannot load %s: %w", name, err)
			}
			return slices.DeleteFunc(file.Dependencies, func(d *chart.Dependency) bool { return d == nil }), nil
		}
	}
	return nil, nil
}

// presentSubcharts returns the names of the charts in a chart's folder "charts". It passes over one that is malformed,
// which Helm then reports.
func presentSubcharts(packaged map[string][]byte) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(packaged)) {
		text := packaged[name]
		if isArchive, _ := path.Match("charts/*.tgz", name); isArchive {
			if files, err := filetree.FromArchive(text, true); err == nil {
				text, _ = files.ReadFile(chartFile)
			}
		} else if isMetadata, _ := path.Match("charts/*/"+chartFile, name); !isMetadata {
			continue
		}
		var metadata chart.Metadata
		if yamltext.Unmarshal(text, &metadata) == nil && metadata.Name != "" {
			names = append(names, metadata.Name)
		}
	}
	return names
}

// readDependency reads a dependency from the source that the chart in dir is in.
func (c localChart) readDependency(dependency *chart.Dependency, dir string) (subchart, error) {
	relative := cmp.Or(strings.TrimPrefix(dependency.Repository, "file://"), path.Join("charts", dependency.Name))
	location := confine(path.Join(dir, relative))
	if _, err := c.files.Stat(location); err != nil {
		return subchart{}, reworded(err, "no chart found at '/%s' (reference '%s')", location, dependency.Repository)
	}
	constraint, err := semver.NewConstraint(dependency.Version)
	if err != nil {
		return subchart{}, fmt.Errorf("invalid version/constraint format '%s': %w", dependency.Version, err)
	}
	loaded, err := readSubchart(c.files, location)
	if err != nil {
		return subchart{}, fmt.Errorf("failed to load chart from '/%s' (reference '%s'): %w", location, dependency.Repository, err)
	}
	if version, err := semver.NewVersion(loaded.metadata.Version); err != nil || !constraint.Check(version) {
		return subchart{}, fmt.Errorf("can't get a valid version for constraint '%s'", dependency.Version)
	}
	return loaded, nil
}

func (c localChart) downloadDependency(dependency *chart.Dependency) (subchart, error) {
	repository, err := c.openRepository(dependency.Repository)
	if err != nil {
		return subchart{}, err
	}
	version, err := repository.resolve(dependency.Name, dependency.Version)
	if err != nil {
		return subchart{}, fmt.Errorf("failed to get chart '%s' version '%s' from '%s': %w", dependency.Name, dependency.Version, dependency.Repository, err)
	}
	archive, err := repository.download(dependency.Name, version)
	if err != nil {
		return subchart{}, fmt.Errorf("chart download of version '%s' failed: %w", version, err)
	}
	files, err := content{Archive: archive, IsChart: true}.fromArchive()
	if err != nil {
		return subchart{}, fmt.Errorf("failed to load downloaded archive of version '%s': %w", version, err)
	}
	return readSubchart(files, ".")
}

func readSubchart(files filetree.FS, dir string) (loaded subchart, err error) {
	if loaded.metadata, err = readMetadata(files, dir); err == nil {
		loaded.files, err = readChartFolder(files, dir)
	}
	return loaded, err
}
