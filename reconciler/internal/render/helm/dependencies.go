package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

func missingDependencies(loaded *chart.Chart) []string {
	var missing []string
	for _, dependency := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(c *chart.Chart) bool { return c.Name() == dependency.Name }) {
			missing = append(missing, dependency.Name)
		}
	}
	return missing
}

// checkNoLockedHTTPRepository returns Helm's error for a lock file that names a repository which was never added.
func (c *Chart) checkNoLockedHTTPRepository() error {
	var unknown []string
	for _, dependency := range c.root.Metadata.Dependencies {
		if strings.HasPrefix(dependency.Repository, "http://") {
			unknown = append(unknown, fetch.Redact(dependency.Repository))
		}
	}
	if c.root.Lock == nil || len(unknown) == 0 || len(missingDependencies(c.root)) == 0 {
		return nil
	}
	return fmt.Errorf("no repository definition for %s. Please add the missing repos via 'helm repo add'", strings.Join(unknown, ", "))
}

// BuildDependencies does nothing if the chart includes every subchart that it declares. Otherwise it does the work of
// helm dependency build: it adds the missing subcharts, and replaces the packaged ones. It uses the versions in
// Chart.lock, if there is one.
func (c *Chart) BuildDependencies(fetcher render.Fetcher) error {
	loaded := c.root
	if len(missingDependencies(loaded)) == 0 {
		return nil
	}
	dependencies := loaded.Metadata.Dependencies
	if loaded.Lock != nil {
		if isLockStale(loaded) {
			return errors.New("the lock file (Chart.lock) is out of sync with the dependencies file (Chart.yaml). Please update the dependencies with 'helm dependency update'")
		}
		dependencies = loaded.Lock.Dependencies
	}
	dependencies = slices.DeleteFunc(slices.Clone(dependencies), func(d *chart.Dependency) bool { return d == nil })
	for _, dependency := range dependencies {
		if _, err := semver.NewConstraint(dependency.Version); err != nil {
			return fmt.Errorf("dependency %q has an invalid version/constraint format: %w", dependency.Name, err)
		}
	}
	c.removePackagedSubcharts()
	missing, added := missingDependencies(loaded), map[string]bool{}
	for _, dependency := range dependencies {
		if !slices.Contains(missing, dependency.Name) {
			if err := checkLocalVersion(loaded, dependency); err != nil {
				return err
			}
			continue
		}
		subchart, err := loadDependency(dependency, c.files, c.dir, fetcher)
		if err != nil {
			return err
		}
		// The same chart may be declared several times, under different aliases.
		if id := subchart.root.Name() + " " + subchart.root.Metadata.Version; !added[id] {
			added[id] = true
			loaded.AddDependency(subchart.root)
			if subchart.files == c.files {
				c.folders = append(c.folders, subchart.folders...)
			}
		}
	}
	return nil
}

func (c *Chart) removePackagedSubcharts() {
	isPackaged := func(subchart *chart.Chart) bool {
		return !slices.ContainsFunc(c.folders, func(folder chartFolder) bool { return folder.chart == subchart })
	}
	c.root.SetDependencies(slices.DeleteFunc(slices.Clone(c.root.Dependencies()), isPackaged)...)
}

// checkLocalVersion checks that a dependency without a repository is met by the subchart of its name.
func checkLocalVersion(loaded *chart.Chart, dependency *chart.Dependency) error {
	i := slices.IndexFunc(loaded.Dependencies(), func(c *chart.Chart) bool { return c.Name() == dependency.Name })
	if i < 0 || dependency.Repository != "" {
		return nil
	}
	if version := loaded.Dependencies()[i].Metadata.Version; !chartutil.IsCompatibleRange(dependency.Version, version) {
		return fmt.Errorf("dependency %s at version %s does not satisfy the constraint %s", dependency.Name, version, dependency.Version)
	}
	return nil
}

// isLockStale compares the digest in Chart.lock with the one that Helm would compute now. It returns false where the
// digest cannot be reproduced: for Helm 2 charts, and for repository aliases.
func isLockStale(loaded *chart.Chart) bool {
	aliased := func(d *chart.Dependency) bool { _, ok := RepositoryAlias(d.Repository); return ok }
	if loaded.Metadata.APIVersion == chart.APIVersionV1 || slices.ContainsFunc(loaded.Metadata.Dependencies, aliased) {
		return false
	}
	text, err := json.Marshal([][]*chart.Dependency{loaded.Metadata.Dependencies, loaded.Lock.Dependencies})
	return err != nil || loaded.Lock.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// RepositoryAlias returns the name in a repository that is written as "@name" or "alias:name".
func RepositoryAlias(repository string) (string, bool) {
	if name, ok := strings.CutPrefix(repository, "@"); ok {
		return name, true
	}
	return strings.CutPrefix(repository, "alias:")
}

func loadDependency(dependency *chart.Dependency, files filetree.FS, dir string, fetcher render.Fetcher) (*Chart, error) {
	if dependency.Repository == "" {
		return nil, fmt.Errorf("directory %s not found", path.Join("charts", dependency.Name))
	}
	if _, aliased := RepositoryAlias(dependency.Repository); !aliased && !strings.Contains(dependency.Repository, "://") {
		return nil, fmt.Errorf("no repository definition for %s. Please add them via 'helm repo add'", dependency.Repository)
	}
	relative, local := strings.CutPrefix(dependency.Repository, "file://")
	if !local {
		pulled, err := fetcher.Chart(dependency.Repository, dependency.Name, dependency.Version)
		if err != nil {
			return nil, fmt.Errorf("could not download %s: %w", dependency.Name, err)
		}
		return Load(pulled, ".")
	}
	location := path.Join(dir, relative)
	if path.IsAbs(relative) || filetree.Escapes(location) {
		return nil, fmt.Errorf("dependency %s at %s is %w", dependency.Name, dependency.Repository, filetree.ErrOutside)
	}
	subchart, err := Load(files, location)
	if err != nil {
		return nil, fmt.Errorf("dependency %s at %s: %w", dependency.Name, dependency.Repository, err)
	}
	if !chartutil.IsCompatibleRange(dependency.Version, subchart.root.Metadata.Version) {
		return nil, fmt.Errorf("can't get a valid version for dependency %s: %s does not meet %q", dependency.Name, subchart.root.Metadata.Version, dependency.Version)
	}
	return subchart, nil
}
