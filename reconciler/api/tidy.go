package api

import "k8s.io/apimachinery/pkg/api/equality"

// Tidied returns the spec as the controllers store it: without empty blocks,
// and with the default project named. What needs no tidying keeps its address.
func (s *ApplicationSpec) Tidied() ApplicationSpec {
	spec := *s
	spec.Project, spec.SyncPolicy = s.ProjectName(), unlessEmpty(s.SyncPolicy)
	if s.Source != nil && len(s.Sources) == 0 {
		source := *s.Source
		source.Helm, source.Kustomize, source.Directory = unlessEmpty(source.Helm), unlessEmpty(source.Kustomize), unlessEmpty(source.Directory)
		if source.Helm != s.Source.Helm || source.Kustomize != s.Source.Kustomize || source.Directory != s.Source.Directory {
			spec.Source = &source
		}
	}
	return spec
}

func unlessEmpty[T any](block *T) *T {
	if block != nil && equality.Semantic.DeepEqual(block, new(T)) {
		return nil
	}
	return block
}
