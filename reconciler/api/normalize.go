package api

import "k8s.io/apimachinery/pkg/api/equality"

// Normalized returns the spec as the controllers store it: empty blocks are removed, and an empty project
// becomes "default". Pointers to blocks that need no change are kept, so callers can compare them by address.
func (s *ApplicationSpec) Normalized() ApplicationSpec {
	spec := *s
	spec.Project, spec.SyncPolicy = s.ProjectName(), nilIfEmpty(s.SyncPolicy)
	if s.Source != nil && len(s.Sources) == 0 {
		source := *s.Source
		source.Helm, source.Kustomize, source.Directory = nilIfEmpty(source.Helm), source.Kustomize.nilIfNoEdits(), nilIfEmpty(source.Directory)
		if source.Helm != s.Source.Helm || source.Kustomize != s.Source.Kustomize || source.Directory != s.Source.Directory {
			spec.Source = &source
		}
	}
	return spec
}

// nilIfNoEdits returns nil for a block that has at most the options that modify commonLabels and
// commonAnnotations.
func (k *ApplicationSourceKustomize) nilIfNoEdits() *ApplicationSourceKustomize {
	if k == nil {
		return nil
	}
	edits := *k
	edits.ForceCommonLabels, edits.LabelWithoutSelector, edits.LabelIncludeTemplates = false, false, false
	edits.ForceCommonAnnotations, edits.CommonAnnotationsEnvsubst = false, false
	if nilIfEmpty(&edits) == nil {
		return nil
	}
	return k
}

func nilIfEmpty[T any](block *T) *T {
	if block != nil && equality.Semantic.DeepEqual(block, new(T)) {
		return nil
	}
	return block
}
