package kustomize

import (
	"path"
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/internal/render"
)

// locateError guesses where a build failed. That is the line of a kustomization that refers to the missing path, or
// otherwise the last file that was read.
func (f *fileSystem) locateError(err error) (file string, line int) {
	for _, name := range slices.Backward(f.filesRead) {
		if f.lastMissing == "" || !isKustomization(name) {
			continue
		}
		content, _ := f.mounts[Root].ReadFile(name) // the build has already read it
		for i, text := range strings.Split(string(content), "\n") {
			text, _, _ = strings.Cut(text, "#")
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r[]{},='\"", r) }) {
				if path.Join(Root, path.Dir(name), word) == f.lastMissing {
					return name, i + 1
				}
			}
		}
	}
	return f.lastRead, render.YAMLErrorLine(err)
}

// locateManifests sets each object's File and Line to where it most likely came from. Prefixes and suffixes may have
// changed its name, so the best match is the object of the same kind with the longest name that is part of the new
// name. The first such object wins a tie.
func (f *fileSystem) locateManifests(built []render.Manifest) {
	type kindAndName struct{ kind, name string }
	first, names := map[kindAndName]render.Manifest{}, map[string][]string{}
	add := func(m render.Manifest) {
		key := kindAndName{m.Kind(), m.Name()}
		if _, known := first[key]; !known && key.name != "" {
			first[key], names[key.kind] = m, append(names[key.kind], key.name)
		}
	}
	for _, m := range f.generated {
		add(m)
	}
	seen := map[string]bool{}
	for _, name := range f.filesRead {
		content, err := f.mounts[Root].ReadFile(name)
		if extension := path.Ext(name); err != nil || seen[name] || isKustomization(name) || extension != ".yaml" && extension != ".yml" {
			continue
		}
		seen[name] = true
		found, _ := render.Split(content) // a patch or a values file need not be a manifest
		for _, m := range found {
			m.File = name
			add(m)
		}
	}
	for i, m := range built {
		best, exact := first[kindAndName{m.Kind(), m.Name()}]
		if !exact {
			best = first[kindAndName{m.Kind(), longestPartOf(m.Name(), names[m.Kind()])}]
		}
		built[i].File, built[i].Line = best.File, best.Line
	}
}

// longestPartOf returns the first of the longest parts that a name contains, or "".
func longestPartOf(name string, parts []string) (longest string) {
	for _, part := range parts {
		if len(part) > len(longest) && strings.Contains(name, part) {
			longest = part
		}
	}
	return longest
}
