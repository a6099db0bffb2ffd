// Package discover reads a repository to find its roots, which are what a person would apply by hand, and
// sorts them into environments. It does not predict what the roots deploy: the rehearsal shows that.
package discover

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gitopsim/gitopsim/sim/internal/check/checkout"
	"github.com/gitopsim/gitopsim/sim/internal/facts"
)

var (
	apiVersionKey = regexp.MustCompile(`(?m)(^|[{,]\s*)["']?apiVersion["']?\s*:`)
	kindKey       = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(\w+)`)
	// schemaOfKind matches the JSON schema of a kind, in which apiVersion is the name of a property.
	schemaOfKind = regexp.MustCompile(`"properties"\s*:\s*\{\s*"apiVersion"\s*:\s*\{`)
	// undeployedFolder matches the folders in which repositories keep manifests that nobody deploys.
	undeployedFolder = regexp.MustCompile(`^(tests|docs)/|(^|/)(testdata|node_modules|vendor|disabled|archived?|deprecated|\.github)/`)
)

// Layout is what the names and the text of a revision's files say, before anything is rendered.
type Layout struct {
	Files *checkout.Revision
	// Scope is the folder in which roots are looked for.
	Scope string
	// Charts has the folders that hold a Chart.yaml.
	Charts []string
	// Manifests has the files outside charts that hold Kubernetes objects.
	Manifests []string

	isChart        map[string]bool          // the set of Charts
	kustomizations map[string]kustomization // by folder
	kinds          map[string][]string      // the files of Manifests that mention each kind
}

// Document is a YAML or JSON file, or a Helm template.
type Document struct {
	Path string
	Text []byte
	// Chart is the outermost chart that the file is a part of, or "".
	Chart string
}

// ReadLayout reads the files in a folder of a revision, and shows each document to visit.
func ReadLayout(files *checkout.Revision, scope string, visit func(Document)) (*Layout, error) {
	l := &Layout{Files: files, Scope: scope, isChart: map[string]bool{}, kustomizations: map[string]kustomization{}, kinds: map[string][]string{}}
	names := slices.DeleteFunc(files.Files(), func(name string) bool { return !Within(name, scope) })
	for _, name := range names {
		if path.Base(name) == "Chart.yaml" {
			l.Charts, l.isChart[path.Dir(name)] = append(l.Charts, path.Dir(name)), true
		}
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !IsDocument(name) }) {
		text, err := ReadText(files, name)
		if err != nil {
			return nil, err
		}
		document := Document{Path: name, Text: text, Chart: l.ChartOf(name)}
		switch {
		case facts.Recognize(text), path.Ext(name) == ".json" && schemaOfKind.Match(text) && !bytes.Contains(text, []byte("openAPIV3Schema")):
			continue
		case document.Chart != "":
		case IsKustomization(name):
			l.kustomizations[path.Dir(name)] = parseKustomization(files, name, text)
			continue
		case holdsObjects(name, text):
			l.addManifest(name, text)
		}
		visit(document)
	}
	return l, nil
}

func (l *Layout) addManifest(name string, text []byte) {
	l.Manifests = append(l.Manifests, name)
	for _, match := range kindKey.FindAllSubmatch(text, -1) {
		if files := l.kinds[string(match[1])]; len(files) == 0 || files[len(files)-1] != name {
			l.kinds[string(match[1])] = append(files, name)
		}
	}
}

// ReadText returns a file as UTF-8.
func ReadText(files *checkout.Revision, name string) ([]byte, error) {
	text, err := files.Read(name)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// IsDocument reports whether a file's name is that of a YAML or JSON file, a kustomization or a Helm template.
func IsDocument(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, path.Ext(name)) || IsKustomization(name)
}

func holdsObjects(name string, text []byte) bool {
	return path.Ext(name) != ".tpl" && apiVersionKey.Match(text) && !IsScenario(text)
}

// IsScenario reports whether a file is one of gitopsim's scenarios, whose manifests nobody deploys.
func IsScenario(text []byte) bool { return bytes.Contains(text, []byte("kind: Scenario")) }

// IsManifest reports whether a file holds Kubernetes objects, a kustomization, or a part of a chart.
func (l *Layout) IsManifest(name string) bool {
	_, found := slices.BinarySearch(l.Manifests, name)
	return l.Files.Has(name) && (found || IsKustomization(name) || l.ChartOf(name) != "" && IsDocument(name))
}

// UndeployedFolder returns the folder above a path whose name says that nobody deploys it, such as "docs/", or "".
func (l *Layout) UndeployedFolder(name string) string {
	relative := strings.TrimPrefix(name, l.Scope+"/")
	if at := undeployedFolder.FindStringIndex(relative); at != nil {
		return strings.TrimSuffix(name, relative[at[1]:])
	}
	return ""
}

// ChartOf returns the outermost chart that a file is a part of, or "".
func (l *Layout) ChartOf(name string) (outermost string) {
	for chart := name; chart != path.Dir(chart); {
		if chart = path.Dir(chart); !l.isChart[chart] {
			continue
		}
		inside := func(folder string) bool { return Within(name, path.Join(chart, folder)) }
		if inside("templates") || inside("charts") || inside("crds") || path.Dir(name) == chart && IsChartFile(name) {
			outermost = chart
		}
	}
	return outermost
}

// IsChartFile reports whether a file beside a Chart.yaml is that file itself or a values file.
func IsChartFile(name string) bool {
	return path.Base(name) == "Chart.yaml" || strings.HasPrefix(path.Base(name), "values")
}

// OutermostKustomizations returns the folders of the kustomizations that no other kustomization uses.
func (l *Layout) OutermostKustomizations() []string {
	used := map[string]bool{}
	for _, k := range l.kustomizations {
		for _, name := range k.mentions {
			used[name] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.kustomizations)), func(folder string) bool { return used[folder] })
}

// HasKustomization reports whether a folder in the scope holds a kustomization.
func (l *Layout) HasKustomization(folder string) bool {
	_, found := l.kustomizations[folder]
	return found
}

// IsPatch reports whether a kustomization uses a file as a patch, so that it holds only a part of an object.
func (l *Layout) IsPatch(name string) bool {
	for _, k := range l.kustomizations {
		if slices.Contains(k.patches, name) {
			return true
		}
	}
	return false
}

// FilesThatDefine returns the plain manifests that may define an object, going by their text. It leaves out
// patches, and files that the kustomization beside them does not list.
func (l *Layout) FilesThatDefine(kind, name string) (files []string) {
	for _, file := range l.kinds[kind] {
		k, kustomized := l.kustomizations[path.Dir(file)]
		if kustomized && !slices.Contains(k.mentions, file) || l.UndeployedFolder(file) != "" {
			continue
		}
		if text, err := ReadText(l.Files, file); err == nil && bytes.Contains(text, []byte(name)) && !l.IsPatch(file) {
			files = append(files, file)
		}
	}
	return files
}

// Within reports whether a path is a folder, or is below it.
func Within(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}
