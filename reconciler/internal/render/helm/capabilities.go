package helm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// watchedCapabilities is .Capabilities in a template. It is Helm's own, except that it notes how the templates use the
// API versions.
type watchedCapabilities struct {
	KubeVersion common.KubeVersion
	APIVersions watchedVersions
	HelmVersion any // its type is internal to Helm
}

// watchedVersions must be a list of strings, because templates also range over it and print it. It therefore cannot
// point to its templater, which is kept in watchers under the address of its first item.
type watchedVersions []string

var watchers sync.Map // from *string to *Templater

func (v watchedVersions) note(edit func(*Templater)) {
	if len(v) > 0 {
		if t, watched := watchers.Load(&v[0]); watched {
			edit(t.(*Templater))
		}
	}
}

// Has reports whether the cluster serves an API version, such as "apps/v1" or "apps/v1/Deployment".
func (v watchedVersions) Has(apiVersion string) bool {
	has := slices.Contains(v, apiVersion)
	v.note(func(t *Templater) {
		if !slices.Contains(t.apiUse.Asked, apiVersion) {
			t.apiUse.Asked = append(t.apiUse.Asked, apiVersion)
		}
		if !has && !slices.Contains(t.absentAPIs, apiVersion) {
			t.absentAPIs = append(t.absentAPIs, apiVersion)
		}
	})
	return has
}

// The next three methods notice a template that prints the list without naming it, as "toYaml $" does.

func (v watchedVersions) MarshalJSON() ([]byte, error) { return json.Marshal(v.whole()) }

func (v watchedVersions) MarshalYAML() (any, error) { return v.whole(), nil }

func (v watchedVersions) Format(to fmt.State, verb rune) {
	fmt.Fprintf(to, fmt.FormatString(to, verb), v.whole())
}

func (v watchedVersions) whole() []string {
	v.note(func(t *Templater) { t.apiUse.Whole = true })
	return v
}

// watchCapabilities notes what a chart's templates do with the capabilities in dot, until stop is called.
func (t *Templater) watchCapabilities(loaded *chart.Chart, dot common.Values) (stop func()) {
	plain, ok := dot["Capabilities"].(*common.Capabilities)
	if !ok || len(plain.APIVersions) == 0 {
		t.apiUse.Whole = true
		return func() {}
	}
	t.apiUse.Whole = t.apiUse.Whole || mayListAPIVersions(loaded, dot["Values"])
	versions := watchedVersions(slices.Clone(plain.APIVersions))
	dot["Capabilities"] = &watchedCapabilities{KubeVersion: plain.KubeVersion, APIVersions: versions, HelmVersion: plain.HelmVersion}
	watchers.Store(&versions[0], t)
	return func() { watchers.Delete(&versions[0]) }
}

// mayListAPIVersions reports whether any text that can run as a template uses the API versions in a way that no
// method of the list would notice.
func mayListAPIVersions(root *chart.Chart, values any) bool {
	mayList := func(text []byte) bool {
		return bytes.Count(text, []byte(".APIVersions")) > bytes.Count(text, []byte(".APIVersions.Has")) || bytes.Contains(text, []byte("oToml"))
	}
	for _, loaded := range withSubcharts(root) {
		if slices.ContainsFunc(slices.Concat(loaded.Templates, loaded.Files), func(file *common.File) bool { return file != nil && mayList(file.Data) }) {
			return true
		}
	}
	text, err := json.Marshal(values)
	return err != nil || mayList(text)
}

// AbsentAPIs returns the API versions that the templates have asked for so far, and that the cluster lacks.
func (t *Templater) AbsentAPIs() []string { return slices.Sorted(slices.Values(t.absentAPIs)) }
