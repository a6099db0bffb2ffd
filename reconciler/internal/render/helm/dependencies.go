package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/tree"
)

func missingDependencies(loaded *chart.Chart) []string {
	var missing []string
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(c *chart.Chart) bool { return c.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	return missing
}

// BuildDependencies adds to the chart from dir the subcharts that it names but
// does not have, at the versions of its lock file if it has one.
func BuildDependencies(loaded *chart.Chart, files *tree.Tree, dir string, outside Outside) error {
	missing := missingDependencies(loaded)
	if len(missing) == 0 {
		return nil
	}
	dependencies := loaded.Metadata.Dependencies
	if loaded.Lock != nil {
		if staleLock(loaded) {
			return errors.New("the lock file (Chart.lock) is out of sync with the dependencies file (Chart.yaml). Please update the dependencies with 'helm dependency update'")
		}
		dependencies = loaded.Lock.Dependencies
	}
	added := map[string]bool{}
	for _, wanted := range dependencies {
		if wanted == nil || !slices.Contains(missing, wanted.Name) {
			continue
		}
		subchart, err := dependency(wanted, files, dir, outside)
		if err != nil {
			return err
		}
		// One chart may be named several times, under different aliases.
		if id := subchart.Name() + " " + subchart.Metadata.Version; !added[id] {
			added[id] = true
			loaded.AddDependency(subchart)
		}
	}
	return nil
}

// staleLock compares the lock's digest with the one that Helm would write now. It
// gives the benefit of the doubt where that depends on Helm 2 or on a repository's alias.
func staleLock(loaded *chart.Chart) bool {
	aliased := func(d *chart.Dependency) bool { _, ok := Alias(d.Repository); return ok }
	if loaded.Metadata.APIVersion == chart.APIVersionV1 || slices.ContainsFunc(loaded.Metadata.Dependencies, aliased) {
		return false
	}
	text, err := json.Marshal([][]*chart.Dependency{loaded.Metadata.Dependencies, loaded.Lock.Dependencies})
	return err != nil || loaded.Lock.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// Alias returns the name in a repository written as "@name" or "alias:name".
func Alias(repository string) (string, bool) {
	if name, ok := strings.CutPrefix(repository, "@"); ok {
		return name, true
	}
	return strings.CutPrefix(repository, "alias:")
}

func dependency(wanted *chart.Dependency, files *tree.Tree, dir string, outside Outside) (*chart.Chart, error) {
	if wanted.Repository == "" {
		return nil, fmt.Errorf("directory %s not found", path.Join("charts", wanted.Name))
	}
	relative, local := strings.CutPrefix(wanted.Repository, "file://")
	if !local {
		pulled, err := outside.Chart(wanted.Repository, wanted.Name, wanted.Version)
		if err != nil {
			return nil, fmt.Errorf("could not download %s: %w", wanted.Name, err)
		}
		return Load(pulled, ".")
	}
	location := path.Join(dir, relative)
	if path.IsAbs(relative) || tree.Escapes(location) {
		return nil, fmt.Errorf("dependency %s at %s is %w", wanted.Name, wanted.Repository, tree.ErrOutside)
	}
	subchart, err := Load(files, location)
	if err != nil {
		return nil, fmt.Errorf("dependency %s at %s: %w", wanted.Name, wanted.Repository, err)
	}
	if wanted.Version != "" && !chartutil.IsCompatibleRange(wanted.Version, subchart.Metadata.Version) {
		return nil, fmt.Errorf("can't get a valid version for dependency %s: %s does not meet %q", wanted.Name, subchart.Metadata.Version, wanted.Version)
	}
	return subchart, nil
}
