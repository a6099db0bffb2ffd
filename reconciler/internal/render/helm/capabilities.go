package helm

import (
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
)

// watchedCapabilities is .Capabilities in a template. It is Helm's own, except that it notes the API versions that
// a template asks for in vain.
type watchedCapabilities struct {
	KubeVersion common.KubeVersion
	APIVersions watchedVersions
	HelmVersion any // its type is internal to Helm
}

// watchedVersions must be a list of strings, because templates also range over it and print it. It therefore cannot
// hold its own notes, which are kept in watchers under the address of its first item.
type watchedVersions []string

var watchers sync.Map // from *string to *[]string

// Has reports whether the cluster serves an API version, such as "apps/v1" or "apps/v1/Deployment".
func (v watchedVersions) Has(apiVersion string) bool {
	has := slices.Contains(v, apiVersion)
	if has || len(v) == 0 {
		return has
	}
	if notes, watched := watchers.Load(&v[0]); watched {
		if absent := notes.(*[]string); !slices.Contains(*absent, apiVersion) {
			*absent = append(*absent, apiVersion)
		}
	}
	return false
}

// watchCapabilities makes the templates that get dot add to absent, until stop is called.
func watchCapabilities(dot common.Values, absent *[]string) (stop func()) {
	plain, ok := dot["Capabilities"].(*common.Capabilities)
	if !ok || len(plain.APIVersions) == 0 {
		return func() {}
	}
	versions := watchedVersions(slices.Clone(plain.APIVersions))
	dot["Capabilities"] = &watchedCapabilities{KubeVersion: plain.KubeVersion, APIVersions: versions, HelmVersion: plain.HelmVersion}
	watchers.Store(&versions[0], absent)
	return func() { watchers.Delete(&versions[0]) }
}

// AbsentAPIs returns the API versions that the templates have asked for so far, and that the cluster lacks.
func (t *Templater) AbsentAPIs() []string { return slices.Sorted(slices.Values(t.absentAPIs)) }
