package source

import (
	"os"
	"slices"

	"github.com/gitopsim/gitopsim/reconciler/api"
)

// expandEnv substitutes the variables of Argo CD's build environment. It never reads the process's environment.
func (j *job) expandEnv(text string) string {
	revision := func(length int) string {
		j.used.revisions = true
		return j.revision[:min(length, len(j.revision))]
	}
	return os.Expand(text, func(name string) string {
		switch name {
		case "$":
			return "$"
		case "ARGOCD_APP_NAME":
			return j.instanceName()
		case "ARGOCD_APP_NAMESPACE":
			return j.Namespace
		case "ARGOCD_APP_PROJECT_NAME":
			return j.Project
		case "ARGOCD_APP_REVISION":
			return revision(len(j.revision))
		case "ARGOCD_APP_REVISION_SHORT":
			return revision(7)
		case "ARGOCD_APP_REVISION_SHORT_8":
			return revision(8)
		case "ARGOCD_APP_SOURCE_REPO_URL":
			return j.src.RepoURL
		case "ARGOCD_APP_SOURCE_PATH":
			return j.src.Path
		case "ARGOCD_APP_SOURCE_TARGET_REVISION":
			return j.src.TargetRevision
		default:
			return ""
		}
	})
}

// expandSource returns a copy of a source, with variables expanded in the fields that allow them. The paths of Helm's
// files are expanded later, because they may begin with a $ref.
func expandSource(src api.ApplicationSource, expand func(string) string) api.ApplicationSource {
	if src.Helm != nil {
		h := *src.Helm
		h.Parameters = mapCopy(h.Parameters, func(p *api.HelmParameter) { p.Value = expand(p.Value) })
		src.Helm = &h
	}
	if src.Directory != nil {
		d, variable := *src.Directory, func(v *api.JsonnetVar) { v.Value = expand(v.Value) }
		d.Jsonnet.ExtVars, d.Jsonnet.TLAs = mapCopy(d.Jsonnet.ExtVars, variable), mapCopy(d.Jsonnet.TLAs, variable)
		src.Directory = &d
	}
	if src.Kustomize != nil {
		k := *src.Kustomize
		k.Images = mapCopy(k.Images, func(image *string) { *image = expand(*image) })
		k.CommonLabels = expandValues(k.CommonLabels, expand)
		if k.CommonAnnotationsEnvsubst {
			k.CommonAnnotations = expandValues(k.CommonAnnotations, expand)
		}
		src.Kustomize = &k
	}
	return src
}

// mapCopy returns a copy of a slice in which change has been applied to each item.
func mapCopy[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}

func expandValues(pairs map[string]string, expand func(string) string) map[string]string {
	expanded := make(map[string]string, len(pairs))
	for key, value := range pairs {
		expanded[key] = expand(value)
	}
	return expanded
}
