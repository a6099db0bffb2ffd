package argocd

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gitopsim/gitopsim/reconciler"
	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/check/discover"
	"github.com/gitopsim/gitopsim/sim/internal/check/origin"
)

// This file works out, from an app's manifest alone, which parts of the checkout the app points at.

// filesRead returns the files of the checkout that a render read.
func filesRead(view *origin.View, reads []reconciler.FilesRead) map[string]bool {
	read := map[string]bool{}
	for _, repository := range reads {
		if view.IsOwn(repository.URL) {
			for _, file := range repository.Files {
				read[file] = true
			}
		}
	}
	return read
}

// sourceInputs returns a test for the files that an Application would read if it could be rendered.
func sourceInputs(view *origin.View, files *checkout.Revision, spec api.ApplicationSpec) func(string) bool {
	tests := sync.OnceValue(func() (tests []func(string) bool) {
		sources := spec.AllSources()
		follows := func(s api.ApplicationSource) bool { return view.IsOwn(s.RepoURL) && view.Follows(s.TargetRevision) }
		for _, source := range sources {
			if follows(source) && source.Path != "" {
				tests = append(tests, folderInputs(files, source))
			}
			for _, name := range helmFiles(source) {
				holder, pattern := source, path.Join(source.Path, name)
				if ref, rest, _ := strings.Cut(name, "/"); strings.HasPrefix(ref, "$") || ref == "" {
					pattern = path.Clean(rest)
					if i := slices.IndexFunc(sources, func(s api.ApplicationSource) bool { return "$"+s.Ref == ref }); i >= 0 {
						holder = sources[i]
					}
				}
				if follows(holder) {
					tests = append(tests, func(file string) bool { return file == pattern || doublestar.MatchUnvalidated(pattern, file) })
				}
			}
		}
		return tests
	})
	return func(file string) bool {
		return slices.ContainsFunc(tests(), func(test func(string) bool) bool { return test(file) })
	}
}

func folderInputs(files *checkout.Revision, source api.ApplicationSource) func(string) bool {
	folder := path.Clean(source.Path)
	if source.Plugin != nil {
		inputs := discover.InputsOf(files, folder)
		return func(file string) bool {
			return inputs.Has(file) || discover.Within(file, folder) && path.Ext(file) != ".md"
		}
	}
	if source.Directory == nil && discover.EntryFile(files, folder) != "" {
		return discover.InputsOf(files, folder).Has
	}
	recurse := source.Directory != nil && source.Directory.Recurse
	return func(file string) bool {
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet", ".libsonnet"}, path.Ext(file))
		return isManifest && (path.Dir(file) == folder || recurse && discover.Within(file, folder))
	}
}

func helmFiles(source api.ApplicationSource) (names []string) {
	if source.Helm != nil {
		names = slices.Clone(source.Helm.ValueFiles)
		for _, parameter := range source.Helm.FileParameters {
			names = append(names, parameter.Path)
		}
	}
	return names
}

// setInputs returns a test for the files that an ApplicationSet's git generators read. If the set generates
// nothing, the test also covers the folders that its apps would deploy.
func setInputs(view *origin.View, set *unstructured.Unstructured, generatesNothing bool) func(string) bool {
	patterns := gitPatternsOf(view, set).files
	var targets []discover.Target
	if generatesNothing {
		targets = targetsOf(view, set)
	}
	return func(file string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return matchesGeneratorFile(pattern, file) }) ||
			path.Ext(file) != ".md" && slices.ContainsFunc(targets, func(t discover.Target) bool {
				t.Recursive = true
				return t.Matches(path.Dir(file))
			})
	}
}

// matchesGeneratorFile lets a star match slashes too, as git's pathspecs and the default file generator do.
func matchesGeneratorFile(pattern, file string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matched, _ := path.Match(flat.Replace(pattern), flat.Replace(file)) // a malformed glob matches nothing
	return matched || doublestar.MatchUnvalidated(pattern, file)
}

// gitPatterns has the globs of an ApplicationSet's git generators that read the checkout.
type gitPatterns struct {
	directories, excluded, files []string
}

func gitPatternsOf(view *origin.View, set *unstructured.Unstructured) (found gitPatterns) {
	generators, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "generators")
	walk(generators, func(fields map[string]any) {
		url, _ := fields["repoURL"].(string)
		revision, _ := fields["revision"].(string)
		if !view.IsOwn(url) || !view.Follows(revision) {
			return
		}
		for _, key := range []string{"directories", "files"} {
			walk(fields[key], func(item map[string]any) {
				pattern, _ := item["path"].(string)
				switch pattern = withoutTemplates(pattern); {
				case item["exclude"] == true:
					found.excluded = append(found.excluded, pattern)
				case key == "files":
					found.files = append(found.files, pattern)
				default:
					found.directories = append(found.directories, pattern)
				}
			})
		}
	})
	return found
}

var template = regexp.MustCompile(`\{\{.*?\}\}`)

func withoutTemplates(text string) string { return path.Clean(template.ReplaceAllString(text, "*")) }

// targetsOf returns the folders of the checkout that an Application or an ApplicationSet appears to deploy.
func targetsOf(view *origin.View, app *unstructured.Unstructured) (targets []discover.Target) {
	spec, generated := app.Object["spec"], gitPatterns{}
	if app.GetKind() == api.ApplicationSetKind.Kind {
		spec, _, _ = unstructured.NestedFieldNoCopy(app.Object, "spec", "template", "spec")
		generated = gitPatternsOf(view, app)
	}
	walk(spec, func(source map[string]any) {
		url, _ := source["repoURL"].(string)
		folder, _ := source["path"].(string)
		recurse, _, _ := unstructured.NestedBool(source, "directory", "recurse")
		switch {
		case folder == "" || !view.IsOwn(url) && !template.MatchString(url):
		case !strings.HasPrefix(folder, "{{"):
			targets = append(targets, discover.Target{Pattern: withoutTemplates(folder), Except: generated.excluded, Recursive: recurse})
		default:
			for _, pattern := range generated.directories {
				targets = append(targets, discover.Target{Pattern: pattern, Except: generated.excluded, Recursive: recurse})
			}
		}
	})
	return targets
}

// considerURLs offers the URL of each source and git generator in a spec as a name of the checkout.
func considerURLs(view *origin.View, spec any, files *checkout.Revision) {
	walk(spec, func(fields map[string]any) {
		url, isSource := fields["repoURL"].(string)
		if !isSource {
			return
		}
		consider := func(holder map[string]any) {
			if pattern, ok := holder["path"].(string); ok {
				view.Consider(url, fixedFolder(pattern), files)
			}
		}
		consider(fields)
		walk(fields["directories"], consider)
		walk(fields["files"], consider)
	})
}

// fixedFolder returns the part of a path that comes before any glob or template.
func fixedFolder(pattern string) string {
	if i := strings.IndexAny(pattern, "*?[{"); i >= 0 {
		return path.Dir(pattern[:i] + "x")
	}
	return pattern
}

// walk calls visit for every map in a value, parents first. It leaves out Helm values, which can hold anything.
func walk(value any, visit func(map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(item, visit)
		}
	case map[string]any:
		visit(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "valuesObject" {
				walk(value[key], visit)
			}
		}
	}
}
