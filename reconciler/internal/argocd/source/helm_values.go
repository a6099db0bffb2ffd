package source

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/filetree"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch/limit"
	"github.com/gitopsim/gitopsim/reconciler/internal/render/helm"
)

// fileRef is the path of a file in a checkout or, if files is nil, a URL.
type fileRef struct {
	files *filetree.Tree
	name  string
}

func (p fileRef) isGlob() bool { return p.files != nil && strings.ContainsAny(p.name, "*?[") }

// resolveFile resolves an entry of valueFiles or fileParameters.
func (j *job) resolveFile(dir, name string) (fileRef, error) {
	files := j.files
	if ref, rest, _ := strings.Cut(name, "/"); j.refSources[ref].files != nil {
		files, name = j.refSources[ref].files, "/"+rest
	}
	name = j.expandEnv(name)
	if address, err := url.Parse(name); err == nil && address.Scheme != "" {
		allowed := j.Settings.ValuesFileSchemes
		if allowed == nil {
			allowed = []string{"https", "http"}
		}
		if !slices.ContainsFunc(allowed, func(scheme string) bool { return strings.EqualFold(scheme, address.Scheme) }) {
			return fileRef{}, fmt.Errorf("the URL scheme '%s' is not allowed", address.Scheme)
		}
		if !fetch.IsHTTP(name) {
			return fileRef{}, fetch.Missingf(fetch.Plugin, address.Scheme, "the Helm plugin for %s:// files is never run by gitopsim", address.Scheme)
		}
		return fileRef{name: name}, nil
	}
	name, err := resolvePath(dir, name)
	return fileRef{files, name}, err
}

// valueFiles lists the value files in the order in which they are merged. Each appears once. A file that is listed
// explicitly keeps its position, even if a glob matches it too.
func (j *job) valueFiles(dir string, spec api.ApplicationSourceHelm) ([]fileRef, error) {
	listed := make([]fileRef, len(spec.ValueFiles))
	for i, name := range spec.ValueFiles {
		var err error
		if listed[i], err = j.resolveFile(dir, name); err != nil {
			return nil, fmt.Errorf("error resolving value file path: %w", err)
		}
	}
	var all []fileRef
	for i, p := range listed {
		matches := []fileRef{p}
		if p.isGlob() {
			var err error
			if matches, err = p.glob(); err != nil {
				return nil, fmt.Errorf("error expanding glob pattern %q: %w", spec.ValueFiles[i], err)
			}
			if len(matches) == 0 && !spec.IgnoreMissingValueFiles {
				return nil, fmt.Errorf("values file glob %q matched no files", spec.ValueFiles[i])
			}
			matches = slices.DeleteFunc(matches, func(match fileRef) bool { return slices.Contains(listed, match) })
		}
		for _, match := range matches {
			if !slices.Contains(all, match) && (!spec.IgnoreMissingValueFiles || !match.isMissing()) {
				all = append(all, match)
			}
		}
	}
	return all, nil
}

func (p fileRef) isMissing() bool {
	if p.files == nil {
		return false
	}
	_, err := p.files.Stat(p.name)
	return errors.Is(err, fs.ErrNotExist)
}

// glob returns the paths that match. A directory's own files come before those in its subdirectories. As in Argo CD,
// a directory can match too, and then fails to be read as a values file.
func (p fileRef) glob() ([]fileRef, error) {
	if !doublestar.ValidatePattern(p.name) {
		return nil, doublestar.ErrBadPattern
	}
	if err := checkAlternatives(p.name); err != nil {
		return nil, err
	}
	root, _ := doublestar.SplitPattern(p.name)
	var matches []fileRef
	if self := (fileRef{p.files, root}); p.name == path.Join(root, "**") && !self.isMissing() {
		matches = append(matches, self)
	}
	err := filetree.Walk(p.files, root, func(entry filetree.Entry) error {
		// A submodule may be unavailable, so it is entered only if the pattern reaches deeper than its path.
		if entry.Kind == filetree.Submodule && !strings.Contains(p.name, "**") && strings.Count(p.name, "/") <= strings.Count(entry.Path, "/") {
			return fs.SkipDir
		}
		if doublestar.MatchUnvalidated(p.name, entry.Path) {
			matches = append(matches, fileRef{p.files, entry.Path})
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	dirs := func(p fileRef) []string { elements := strings.Split(p.name, "/"); return elements[:len(elements)-1] }
	slices.SortStableFunc(matches, func(a, b fileRef) int { return slices.Compare(dirs(a), dirs(b)) })
	return matches, err
}

// readFile does not check the limits on YAML. The renderer does that when it parses the content.
func (j *job) readFile(p fileRef) ([]byte, error) {
	if p.files == nil {
		return j.Get(p.name)
	}
	content, err := p.files.ReadUnchecked(p.name)
	if err != nil {
		return nil, fmt.Errorf("open %s/%s: %w", cachedSource, p.name, errors.Unwrap(err))
	}
	return content, nil
}

// valueFlags lists the values in rising precedence: value files, then valuesObject (or values, if there is no
// valuesObject), then parameters, then file parameters.
func (j *job) valueFlags(dir string, files []fileRef, spec api.ApplicationSourceHelm) (helm.ValueFlags, error) {
	var flags helm.ValueFlags
	size := 0
	addFile := func(kind helm.FlagKind, name string, file fileRef) error {
		content, err := j.readFile(file)
		if size += len(content); size > maxValuesSize {
			return &limit.SizeError{What: "the total of the values files", Size: maxValuesSize}
		}
		flags = append(flags, helm.ValueFlag{Kind: kind, Name: name, Content: content})
		return err
	}
	for _, file := range files {
		if err := addFile(helm.ValuesFile, file.name, file); err != nil {
			return nil, err
		}
	}
	flags = append(flags, helm.ValueFlag{Kind: helm.InlineValues, Name: "source.helm.values", Content: inlineValues(spec)})
	flags = append(flags, parameterFlags(spec.Parameters)...)
	for _, parameter := range spec.FileParameters {
		file, err := j.resolveFile(dir, parameter.Path)
		if err != nil {
			return nil, fmt.Errorf("error resolving helm value file path: %w", err)
		}
		if err := addFile(helm.SetFile, parameter.Name, file); err != nil {
			return nil, fmt.Errorf("failed parsing --set-file data: %w", err)
		}
	}
	return flags, nil
}

func inlineValues(spec api.ApplicationSourceHelm) []byte {
	if spec.ValuesObject != nil && spec.ValuesObject.Raw != nil {
		return spec.ValuesObject.Raw
	}
	return []byte(spec.Values)
}

// parameterFlags puts every --set before any --set-string, as Helm does.
func parameterFlags(parameters []api.HelmParameter) helm.ValueFlags {
	var typed, texts helm.ValueFlags
	for _, p := range parameters {
		if value := []byte(escapeCommas(p.Value)); p.ForceString {
			texts = append(texts, helm.ValueFlag{Kind: helm.SetString, Name: p.Name, Content: value})
		} else {
			typed = append(typed, helm.ValueFlag{Kind: helm.Set, Name: p.Name, Content: value})
		}
	}
	return append(typed, texts...)
}

var comma = regexp.MustCompile(`\\?,`)

// escapeCommas stops a comma in a parameter from starting another assignment. It leaves a list such as {a,b} as it is.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return comma.ReplaceAllLiteralString(value, `\,`)
}

// resolvePath returns the path from the repository's root of a name that is relative to dir. As in Argo CD, an
// absolute name starts at the repository's root.
func resolvePath(dir, name string) (string, error) {
	if path.IsAbs(name) {
		dir = "."
	}
	resolved := path.Join(dir, name)
	if filetree.Escapes(resolved) {
		return "", outsideRootError(name)
	}
	return resolved, nil
}

func outsideRootError(name string) error {
	return fmt.Errorf("file '%s' resolved to outside repository root", name)
}
