package discover

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/internal/yamltext"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsKustomization reports whether a file has one of the names that Kustomize looks for.
func IsKustomization(file string) bool { return slices.Contains(kustomizationNames, path.Base(file)) }

// EntryFile returns the kustomization or the Chart.yaml in a folder, or "".
func EntryFile(files *checkout.Revision, folder string) string {
	for _, name := range slices.Concat([]string{"Chart.yaml"}, kustomizationNames) {
		if file := path.Join(folder, name); files.Has(file) {
			return file
		}
	}
	return ""
}

// kustomization has the paths in the checkout that a kustomization names.
type kustomization struct {
	mentions []string
	// patches is the part of mentions that is used as patches.
	patches []string
}

func parseKustomization(files *checkout.Revision, name string, text []byte) kustomization {
	var content map[string]any
	_ = yamltext.Unmarshal(text, &content) // rendering reports the error
	folder := path.Dir(name)
	var k kustomization
	for _, key := range slices.Sorted(maps.Keys(content)) {
		switch paths := pathsIn(files, folder, content[key]); key {
		case "patches", "patchesStrategicMerge", "patchesJson6902":
			k.mentions, k.patches = append(k.mentions, paths...), append(k.patches, paths...)
		case "helmCharts":
			k.mentions = slices.Concat(k.mentions, paths, pathsIn(files, folder, "charts"))
		case "resources", "bases", "components", "crds", "generators", "transformers", "validators", "configurations",
			"configMapGenerator", "secretGenerator", "replacements", "helmGlobals", "openapi":
			k.mentions = append(k.mentions, paths...)
		}
	}
	return k
}

// pathsIn returns the strings in a YAML value that are paths of existing files or folders, relative to a folder.
func pathsIn(files *checkout.Revision, folder string, value any) (paths []string) {
	switch value := value.(type) {
	case string:
		// A generator's files may be written as KEY=PATH.
		if name := path.Join(folder, value[strings.Index(value, "=")+1:]); name != folder && files.Has(name) {
			return []string{name}
		}
	case []any:
		for _, item := range value {
			paths = append(paths, pathsIn(files, folder, item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains([]string{"name", "namespace", "releaseName", "target", "literals", "options", "valuesInline"}, key) {
				paths = append(paths, pathsIn(files, folder, value[key])...)
			}
		}
	}
	return paths
}

// Inputs is the set of files that a source would read, worked out from the text of its kustomizations and
// charts. It stands in for the renderer's own record when a source cannot be rendered.
type Inputs struct {
	files map[string]bool
	// folders are read whole, apart from the values files that a chart is not given.
	folders []string
}

var localDependency = regexp.MustCompile(`file://([^\s"',}]+)`)

// InputsOf returns the inputs of a kustomization, a chart, or any other folder.
func InputsOf(files *checkout.Revision, folder string) Inputs {
	inputs, seen := Inputs{files: map[string]bool{}}, map[string]bool{}
	for queue := []string{path.Clean(folder)}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		if seen[name] {
			continue
		}
		if seen[name] = true; !files.IsFolder(name) {
			inputs.files[name] = true
			continue
		}
		entry := EntryFile(files, name)
		text, _ := ReadText(files, entry) // a folder with no entry file mentions nothing
		if IsKustomization(entry) {
			inputs.files[entry] = true
			queue = append(queue, parseKustomization(files, entry, text).mentions...)
			continue
		}
		inputs.folders = append(inputs.folders, name)
		for _, match := range localDependency.FindAllSubmatch(text, -1) {
			queue = append(queue, path.Join(name, string(match[1])))
		}
	}
	return inputs
}

// Has reports whether a file is among the inputs.
func (in Inputs) Has(file string) bool {
	name := path.Base(file)
	optional := strings.HasPrefix(name, "values") && name != "values.yaml" && name != "values.schema.json" || path.Ext(name) == ".md"
	return in.files[file] || !optional && slices.ContainsFunc(in.folders, func(folder string) bool { return Within(file, folder) })
}

// Files returns the inputs that kustomizations name one by one, in order.
func (in Inputs) Files() []string { return slices.Sorted(maps.Keys(in.files)) }
