package api

import "k8s.io/apimachinery/pkg/api/equality"

// Normalized returns the spec as the controllers store it: empty blocks are removed, and an empty project
// becomes "default". Pointers to blocks that need no change are kept, so callers can compare them by address.
func (s *ApplicationSpec) Normalized() ApplicationSpec {
	spec := *s
	spec.Project, spec.SyncPolicy = s.ProjectName(), nilIfEmpty(s.SyncPolicy)
	if s.Source != nil && len(s.Sources) == 0 {
		source := *s.Source
		source.Helm, source.Kustomize, source.Directory = nilIfEmpty(source.Helm), nilIfEmpty(source.Kustomize), nilIfEmpty(source.Directory)
		if source.Helm != s.Source.Helm || source.Kustomize != s.Source.Kustomize || source.Directory != s.Source.Directory {
			spec.Source = &source
		}
	}
	return spec
}

func nilIfEmpty[T any](block *T) *T {
	if block != nil && equality.Semantic.DeepEqual(block, new(T)) {
		return nil
	}
	return block
}
