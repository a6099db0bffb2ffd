package source

import (
	"slices"
	"strings"

	"github.com/gitopsim/gitopsim/reconciler/api"
	"github.com/gitopsim/gitopsim/reconciler/internal/fetch"
)

// UnknownValue is a key that a chart does not know. URL and File are empty for an Application's inline values.
type UnknownValue struct{ URL, File, Key string }

// checkedValues is a values file that was given to one chart, with the keys in it that the chart does not know.
type checkedValues struct {
	url, file string
	// inline is true if the values are written in an Application or a kustomization, for this chart alone.
	inline  bool
	unknown []string
}

// UnknownValues returns the Helm values that a request sets and that its charts do not know. rendered is the result of
// rendering the request. A key in a file that several charts share is unknown only if none of them knows it.
func (s *Service) UnknownValues(request Request, rendered []Rendered) []UnknownValue {
	request.Credentials, request.checksValues = request.Credentials.ForProject(request.Project), true
	var all []checkedValues
	for i := range rendered {
		if rendered[i].usedHelm {
			result, _ := s.renderSource(&request, i) // the source has just been rendered, so only a limit is left to fail
			all = append(all, result.checkedValues...)
		}
	}
	var found []UnknownValue
	for _, checked := range all {
		for _, key := range checked.unknown {
			knowsKey := func(other checkedValues) bool {
				sameFile := !other.inline && other.file == checked.file && normalizeURL(other.url) == normalizeURL(checked.url)
				return sameFile && !slices.ContainsFunc(other.unknown, func(outer string) bool { return strings.HasPrefix(key+".", outer+".") })
			}
			if value := (UnknownValue{checked.url, checked.file, key}); !slices.ContainsFunc(all, knowsKey) && !slices.Contains(found, value) {
				found = append(found, value)
			}
		}
	}
	return found
}

func (j *job) checkValues(sourceType api.SourceType, dir string) ([]checkedValues, error) {
	if sourceType == api.SourceHelm {
		return j.checkHelmValues(dir)
	}
	files, err := j.guarded(dir).CheckKustomizeValues()
	checked := make([]checkedValues, len(files))
	for i, file := range files {
		checked[i] = checkedValues{fetch.Redact(j.repoURL), file.Name, file.Inline, file.UnknownKeys}
	}
	return checked, err
}

func (j *job) checkHelmValues(dir string) ([]checkedValues, error) {
	spec := orZero(j.src.Helm)
	valueFiles, err := j.valueFiles(dir, spec)
	if err != nil {
		return nil, err
	}
	flags, err := j.valueFlags(dir, valueFiles, spec)
	if err != nil {
		return nil, err
	}
	unknown, err := j.guarded(dir).CheckHelmValues(flags)
	if err != nil {
		return nil, err
	}
	var checked []checkedValues
	for n, file := range valueFiles {
		i := slices.IndexFunc(j.opened, func(c checkout) bool { return c.files == file.files })
		if i < 0 {
			continue // it was downloaded from a URL
		}
		entry, _ := file.files.Stat(file.name) // it has just been read
		checked = append(checked, checkedValues{fetch.Redact(j.opened[i].repoURL), entry.Path, false, unknown[n]})
	}
	return append(checked, checkedValues{inline: true, unknown: unknown[len(valueFiles)]}), nil
}
