package api

import (
	"path"
	"slices"
	"strings"
)

// GeneratePaths lists the files, folders and globs in a repository whose changes make Argo CD render a source
// again. Each starts with a slash. An empty list stands for the whole repository.
type GeneratePaths []string

// GeneratePaths returns the paths of the annotation manifest-generate-paths for one of the Application's sources.
func (a *Application) GeneratePaths(source ApplicationSource) (paths GeneratePaths) {
	annotation := a.Annotations[AnnotationManifestGeneratePaths]
	if annotation != "" && a.Spec.SourceHydrator != nil {
		annotation = "." // the annotation is about the dry source
	}
	for item := range strings.SplitSeq(annotation, ";") {
		switch item = strings.TrimSpace(item); {
		case path.IsAbs(item):
			paths = append(paths, path.Clean(item))
		case item != "":
			paths = append(paths, path.Join("/", source.Path, item))
		}
	}
	return paths
}

// Match reports whether a change to a file, relative to the repository's root, calls for a new render. A glob must
// match the file itself: it does not cover the files inside a folder that it matches.
func (p GeneratePaths) Match(file string) bool {
	file = "/" + file
	return len(p) == 0 || slices.ContainsFunc(p, func(item string) bool {
		matched, _ := path.Match(item, file) // a malformed glob matches nothing
		return matched || file == item || strings.HasPrefix(file, strings.TrimSuffix(item, "/")+"/")
	})
}
