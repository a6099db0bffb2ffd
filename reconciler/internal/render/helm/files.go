package helm

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
)

// This file relates a loaded chart to the files of its tree: where each template is, and which files it uses.

// chartFolder is a chart or a subchart, and the directory that it was loaded from.
type chartFolder struct {
	chart *chart.Chart
	dir   string
}

// foldersOf returns a chart's folder and those of its subcharts. A subchart's folder may have any name, so it is
// recognised by its Chart.yaml.
func foldersOf(loaded *chart.Chart, dir string) []chartFolder {
	folders := []chartFolder{{loaded, dir}}
	for _, file := range loaded.Raw {
		if matched, _ := path.Match("charts/[^_.]*/Chart.yaml", file.Name); !matched {
			continue
		}
		isSame := func(other *common.File) bool { return other.Name == "Chart.yaml" && bytes.Equal(other.Data, file.Data) }
		for _, subchart := range loaded.Dependencies() {
			if slices.ContainsFunc(subchart.Raw, isSame) {
				folders = append(folders, foldersOf(subchart, path.Join(dir, path.Dir(file.Name)))...)
			}
		}
	}
	return folders
}

// filePaths maps Helm's names for files, such as "shop/charts/db/templates/web.yaml", to their paths in the tree. A
// downloaded or packaged subchart has no paths. The names have a subchart's alias once the chart has been rendered.
func (c *Chart) filePaths() map[string]string {
	dirs := map[*common.File]string{} // an aliased chart is a copy that shares its files
	for _, folder := range c.folders {
		for _, file := range slices.Concat(folder.chart.Templates, folder.chart.Files) {
			dirs[file] = folder.dir
		}
	}
	paths := map[string]string{}
	for _, loaded := range withSubcharts(c.root) {
		for _, file := range slices.Concat(loaded.Templates, loaded.Files) {
			if dir, ok := dirs[file]; ok && isAlwaysUsed(file.Name) {
				paths[path.Join(loaded.ChartFullPath(), file.Name)] = resolvedPath(c.files, path.Join(dir, file.Name))
			}
		}
	}
	return paths
}

// resolvedPath returns a path without symlinks, or "" if it leads nowhere.
func resolvedPath(files filetree.FS, name string) string {
	entry, _ := files.Stat(name)
	return entry.Path
}

func withSubcharts(parent *chart.Chart) []*chart.Chart {
	all := []*chart.Chart{parent}
	for _, subchart := range parent.Dependencies() {
		all = append(all, withSubcharts(subchart)...)
	}
	return all
}

// isAlwaysUsed reports whether Helm itself uses a file, given its path in a chart. Only .Files reaches the others.
func isAlwaysUsed(name string) bool {
	switch first, rest, _ := strings.Cut(name, "/"); first {
	case "Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", "values.yaml", "values.schema.json", "templates":
		return true
	case "crds":
		return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
	case "charts":
		subchart, inside, isFolder := strings.Cut(rest, "/")
		ignored := strings.IndexAny(subchart, "_.") == 0 || path.Ext(name) == ".prov"
		return !ignored && (!isFolder || isAlwaysUsed(inside))
	}
	return false
}

var (
	// filesUse matches a use of .Files at the start of a text, up to the end of its action.
	filesUse = regexp.MustCompile(`^(\.Files\b|"Files")[^}]*`)
	// valuesFileName matches the usual names of values files: values-dev.yaml, prod.values.yaml, ci/minimal.yaml.
	valuesFileName = regexp.MustCompile(`(values[^/]*|^(values|ci)/.*)\.ya?ml$`)
)

// logFilesUsed logs as read the files that templates may reach through .Files. A values file counts only if the use of
// .Files mentions values.
func (c *Chart) logFilesUsed(values Values) {
	for _, folder := range c.folders {
		if len(folder.chart.Files) == 0 {
			continue
		}
		uses := filesUses(folder.chart, values)
		readsValues := slices.ContainsFunc(uses, func(use []byte) bool { return bytes.Contains(use, []byte("values")) })
		for _, file := range folder.chart.Files {
			if len(uses) > 0 && (readsValues || !valuesFileName.MatchString(file.Name)) {
				_, _ = c.files.ReadFile(path.Join(folder.dir, file.Name)) // Load has read it before
			}
		}
	}
}

// filesUses returns the uses of .Files in whatever runs with a chart's context: its templates, those of its library
// charts, and values that are passed to tpl.
func filesUses(loaded *chart.Chart, values Values) [][]byte {
	text, _ := json.Marshal([]any{values, loaded.Values}) // values come from YAML
	uses := findFilesUses(text)
	for _, source := range withSubcharts(loaded) {
		if source == loaded || source.Metadata.Type == "library" {
			for _, template := range source.Templates {
				uses = append(uses, findFilesUses(template.Data)...)
			}
		}
	}
	return uses
}

// findFilesUses starts the pattern, which is slow, only where it can match.
func findFilesUses(text []byte) (uses [][]byte) {
	for {
		at := bytes.Index(text, []byte("Files"))
		if at < 0 {
			return uses
		}
		if use := filesUse.Find(text[max(at-1, 0):]); use != nil {
			uses, at = append(uses, use), max(at-1, 0)+len(use)-1
		}
		text = text[at+1:]
	}
}
